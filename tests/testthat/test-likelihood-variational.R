reference_likelihood <- function(own) {
  switch(
    own$family,
    gaussian = gaussian_likelihood(own$variance),
    student_t = student_t_likelihood(own$scale, own$df),
    poisson = poisson_likelihood(),
    bernoulli = bernoulli_likelihood(own$link)
  )
}

every_family <- function() {
  switched_likelihood(
    g = gaussian_likelihood(),
    t = student_t_likelihood(),
    logit = bernoulli_likelihood(),
    probit = bernoulli_likelihood("probit"),
    p = poisson_likelihood(),
    nb = negative_binomial_likelihood()
  )
}

mixed_data <- function(n = 50) {
  x <- sort(runif(n, 0, 10))
  f <- sin(x)
  data <- data.frame(
    x,
    exposure = runif(n, 1, 3),
    g = f + rnorm(n, sd = 0.3),
    t = f + 0.2 * rt(n, 2),
    logit = runif(n) < plogis(2 * f),
    probit = factor(ifelse(runif(n) < pnorm(f), "yes", "no")),
    nb = rnbinom(n, 3, mu = exp(2 - f))
  )
  data$p <- rpois(n, data$exposure * exp(1 + f))
  data$low <- data$g < -0.5
  data$high <- ifelse(data$t > 1, "right", "none")
  data$g <- pmax(data$g, -0.5)
  data$t <- pmin(data$t, 1)
  data
}

# nolint start: object_usage_linter.
mixed_fit <- function(data, ...) {
  plug_in_fit(
    cbind(g, t, logit, probit, p, nb) ~ x,
    data,
    rank = 1,
    likelihood = every_family(),
    mean = list(p = ~ offset(log(exposure))),
    censored = c(g = "low", t = "high"),
    ...
  )
}
# nolint end

test_that("ELBOs and predictions agree with GPflow", {
  for (case in reference_cases("variational.json")) {
    likelihood <- switched_likelihood(lapply(case$likelihoods, reference_likelihood))
    for (solver in c("dense", "state_space")) {
      fit <- reference_fit(case, likelihood, solver)
      predicted <- predict(fit, case$new_x, type = "latent")
      expect_digits(
        c(logLik(fit), predicted$mean, predicted$sd^2),
        c(case$elbo, case$latent_mean, case$latent_variance),
        3
      )
    }
  }
})

test_that("on Gaussian data the variational approximation finds the exact posterior", {
  # Student-t noise of so many degrees of freedom is normal, but takes pseudo-observations.
  normal <- student_t_likelihood(sqrt(c(0.01, 0.04)), 1e9)
  fit <- gp_fit(f_x, f_y, f_kernel(), normal, optimize = FALSE)
  expect_close(sort(fit$state$site_precision), 1 / c(0.04, 0.01, 0.01), 1e-5)
  expect_digits(logLik(fit), -3.806871)
  new <- cbind(c(0.5, 2), 1:2)
  exact <- f_matrix_fit()
  expect_close(predict(fit, new)$mean, predict(exact, new)$mean, 1e-6)
  expect_close(predict_covariance(fit, new), predict_covariance(exact, new), 1e-6)
})

test_that("`inference` labels a Gaussian fit, and cannot make another one exact", {
  fit <- f_matrix_fit(inference = "variational")
  expect_identical(c(fit$inference, f_matrix_fit()$inference), c("variational", "exact"))
  expect_digits(logLik(fit), -3.806871)
  expect_output(print(fit), "lower bound")
  expect_refusal(
    gp_fit(1:3, 1:3, rbf_kernel(), poisson_likelihood(), inference = "exact"),
    "Gaussian"
  )
})

test_that("the gradient is right for every family, and both solvers agree", {
  withr::local_seed(1)
  data <- mixed_data(25)
  fits <- lapply(c("dense", "state_space"), function(solver) {
    mixed_fit(data, optimize = FALSE, solver = solver)
  })
  expect_true(any(fits[[1]]$state$site_precision < 0))
  objective <- gp_objective(fits[[2]])
  expect_close(
    attr(objective$fn(objective$par), "gradient"),
    finite_differences(objective$fn, objective$par, 1e-3),
    1e-4
  )
  results <- lapply(fits, function(fit) {
    objective <- gp_objective(fit)
    list(
      logLik(fit),
      attr(objective$fn(objective$par), "gradient"),
      predict_covariance(fit, data[1:3, ], type = "latent"),
      cross_validate(fit, "site")$predictions$log_density,
      simulate(fit, seed = 1, newdata = data[5, ], type = "latent")
    )
  })
  for (k in 1:5) {
    expect_close(results[[2]][[k]], unlist(results[[1]][[k]]), 1e-4)
  }
})

test_that("predictions on the response scale agree with integration and with draws", {
  withr::local_seed(2)
  fit <- mixed_fit(mixed_data())
  expect_true(fit$converged)
  new <- data.frame(x = c(4, 30), exposure = 20)
  latent <- predict(fit, new, type = "latent")
  values <- coef(fit)
  densities <- list(
    function(f) dnorm(0.2, f, sqrt(values[["noise[g]"]])),
    function(f) dt((0.2 - f) / values[["scale[t]"]], values[["df[t]"]]) / values[["scale[t]"]],
    plogis,
    function(f) pnorm(-f),
    function(f) dpois(30, exp(f)),
    function(f) dnbinom(30, values[["size[nb]"]], mu = exp(f))
  )
  expected <- vapply(
    1:12,
    function(i) {
      z <- seq(-9, 9, by = 1e-3)
      log(sum(densities[[(i + 1) %/% 2]](latent$mean[i] + latent$sd[i] * z) * dnorm(z)) * 1e-3)
    },
    1
  )
  expect_digits(
    log_predictive_density(fit, new, rep(c(0.2, 0.2, 1, 0, 30, 30), each = 2)),
    expected,
    5
  )

  for (type in c("response", "expected")) {
    predicted <- predict(
      fit,
      new,
      type = type,
      level = 0.8,
      threshold = c(0.2, 0.2, 0.5, 0.5, 30, 8)
    )
    draws <- as.matrix(simulate(fit, 20000, seed = 1, newdata = new, type = type))
    expect_close((rowMeans(draws) - predicted$mean) / predicted$sd, numeric(12), 0.04, scale = 1)
    expect_close((apply(draws, 1, sd) / predicted$sd)[-(3:4)], rep(1, 10), 0.08)
    expect_close(
      rowMeans(draws > rep(c(0.2, 0.2, 0.5, 0.5, 30, 8), each = 2)),
      predicted$exceedance,
      0.015,
      scale = 1
    )
    expect_true(all(
      rowMeans(draws <= predicted$upper) > 0.89 & rowMeans(draws < predicted$upper) < 0.91
    ))
    expect_true(all(
      rowMeans(draws <= predicted$lower) > 0.09 & rowMeans(draws < predicted$lower) < 0.11
    ))
    scale <- outer(predicted$sd, predicted$sd)[-(3:4), -(3:4)]
    expect_close(
      cov(t(draws))[-(3:4), -(3:4)] / scale,
      predict_covariance(fit, new, type = type)[-(3:4), -(3:4)] / scale,
      0.15
    )
  }
  expect_true(with(output_correlation(fit), all(lower <= estimate & estimate <= upper)))
  expect_s3_class(ggplot2::ggplot_build(plot(fit, type = "expected")), "ggplot_built")
})

test_that("with no process left, the fit is that of glm() or a Tobit model", {
  withr::local_seed(3)
  data <- mixed_data(200)
  faint <- function(formula, ...) {
    plug_in_fit(
      formula,
      data,
      start = c(kappa = 1e-9, length_scale = 1),
      fixed = c("kappa", "length_scale"),
      ...
    )
  }
  pairs <- list(
    list(
      faint(p ~ x, likelihood = poisson_likelihood(), mean = ~ x + offset(log(exposure))),
      glm(p ~ x + offset(log(exposure)), poisson, data)
    ),
    list(
      faint(probit ~ x, likelihood = bernoulli_likelihood("probit"), mean = ~x),
      glm(probit ~ x, binomial("probit"), data)
    )
  )
  for (pair in pairs) {
    expect_digits(
      c(logLik(pair[[1]]), utils::tail(coef(pair[[1]]), 2)),
      c(logLik(pair[[2]]), coef(pair[[2]])),
      4
    )
  }
  # glm() estimates a gamma's shape by moments, so the likelihood is maximized over it here.
  data$amount <- rgamma(200, 3, 3 / (data$exposure * exp(0.2 * data$x)))
  fit <- faint(amount ~ x, likelihood = gamma_likelihood(), mean = ~ x + offset(log(exposure)))
  plain <- glm(amount ~ x + offset(log(exposure)), Gamma("log"), data, epsilon = 1e-12)
  profile <- function(shape) sum(dgamma(data$amount, shape, shape / fitted(plain), log = TRUE))
  best <- optimize(profile, c(1, 10), maximum = TRUE, tol = 1e-8)
  expect_digits(c(logLik(fit), utils::tail(coef(fit), 2)), c(best$objective, coef(plain)), 4)
  expect_close(coef(fit)[["shape[amount]"]], best$maximum, 1e-3)

  data$e <- exp(data$g)
  tobit <- optim(
    c(0, 0),
    function(par) {
      -sum(ifelse(
        data$low,
        plnorm(data$e, par[1], exp(par[2]), log.p = TRUE),
        dlnorm(data$e, par[1], exp(par[2]), TRUE)
      ))
    },
    method = "BFGS"
  )
  expect_digits(logLik(faint(log(e) ~ x, censored = "low")), -tobit$value, 4)
})

test_that("Student-t noise resists outliers", {
  withr::local_seed(4)
  dirty <- sines()
  hit <- sample(150, 8)
  dirty$y[hit] <- dirty$y[hit] + sample(c(-3, 3), 8, TRUE)
  error <- function(data, ...) {
    predicted <- predict(plug_in_fit(y ~ x, data, "output", ...), type = "latent")
    sqrt(mean((predicted$mean - sin(6 * data$x + 0.7 * (data$output == "y2")))^2))
  }
  expect_lt(error(dirty, likelihood = student_t_likelihood()), 1.5 * error(sines()))
})

test_that("a yes/no output and a measured one help each other", {
  skip_if_not_installed("sp")
  meuse <- get(utils::data("meuse", package = "sp", envir = environment()))
  fit <- plug_in_fit(
    cbind(log(zinc), lime) ~ x + y,
    meuse,
    likelihood = list(gaussian_likelihood(), bernoulli_likelihood())
  )
  scores <- cross_validate(fit, independent = TRUE)$scores
  expect_true(all(scores$nlpd < scores$nlpd_independent))
})

test_that("impossible responses are named, and degenerate ones stay finite", {
  data <- data.frame(x = 1:30, count = 0, yes = 1:30 > 15)
  counts <- function(data) plug_in_fit(count ~ x, data, likelihood = poisson_likelihood())
  classes <- function(data, ...) {
    plug_in_fit(yes ~ x, data, likelihood = bernoulli_likelihood(), ...)
  }
  expect_refusal(counts(`[<-`(data, 4, "count", -1)), "\"count\" has the value -1 in row 4")
  expect_refusal(counts(`[<-`(data, 4, "count", 1.5)), "1.5 in row 4")
  expect_refusal(classes(`[<-`(data, 4, "yes", 2)), "\"yes\" has the value 2 in row 4")
  expect_refusal(
    classes(transform(data, yes = factor(rep(c("a", "b", "c"), 10)))),
    "third class, \"c\", in row 3"
  )
  expect_refusal(
    plug_in_fit(count ~ x, transform(data, flag = "below"), censored = "flag"),
    "\"below\" in row 1"
  )

  expect_warning(zeros <- counts(data), "weak prior")
  expect_true(all(predict(zeros)$mean < 0.1))
  expect_warning(sloped <- classes(data, mean = ~x), "weak prior")
  for (fit in list(classes(data), sloped)) {
    expect_identical(predict(fit, type = "expected")$mean > 0.5, data$yes)
    expect_true(all(is.finite(c(
      logLik(fit),
      coef(fit),
      vcov(fit),
      predict(fit, type = "latent")$sd
    ))))
  }
})

# What every family in `families` must do. A new one is tested here with no edit.

# R's own density and cdf of y at the latent value f, for the families that R has.
r_distribution <- function(name, arguments) {
  lapply(c(density = "d", cdf = "p"), function(prefix) {
    function(y, f, values) do.call(paste0(prefix, name), c(list(y), arguments(f, values)))
  })
}

reference_distributions <- list(
  gaussian = r_distribution("norm", function(f, values) list(f, sqrt(values$variance))),
  student_t = list(
    density = function(y, f, values) dt((y - f) / values$scale, values$df) / values$scale,
    cdf = function(y, f, values) pt((y - f) / values$scale, values$df)
  ),
  bernoulli_logit = r_distribution("binom", function(f, values) list(1, plogis(f))),
  bernoulli_probit = r_distribution("binom", function(f, values) list(1, pnorm(f))),
  poisson = r_distribution("pois", function(f, values) list(exp(f))),
  negative_binomial = r_distribution("nbinom", function(f, values) list(values$size, mu = exp(f))),
  gamma = r_distribution("gamma", function(f, values) list(values$shape, values$shape / exp(f))),
  beta = r_distribution("beta", function(f, values) as.list(values$precision * plogis(c(f, -f)))),
  binomial_logit = r_distribution("binom", function(f, values) list(1, plogis(f))),
  binomial_probit = r_distribution("binom", function(f, values) list(1, pnorm(f)))
)

# A likelihood of the family at its own starting values, and its functions of a normal f.
family_case <- function(name, noise_share = 0.3) {
  values <- lapply(families[[name]]$parameters, function(own) own$start(1, noise_share, 0.5))
  likelihood <- new_likelihood(name, values)
  core <- core_likelihood(likelihood)
  normal <- function(f, variance) new_mixture(list(list(mean = f, variance = variance + 0 * f)))
  list(
    likelihood = likelihood,
    family = families[[name]],
    density = function(y, f, variance = 0) {
      exp(cpp_response_density(core, normal(f + 0 * y, variance), core_data(y + 0 * f, list())))
    },
    cdf = function(y, f, variance = 0) cpp_response_cdf(core, normal(f, variance), y),
    quantile = function(p, f, variance = 0) {
      c(cpp_response_quantiles(core, normal(f, variance), qnorm(p), core_settings()))
    },
    moments = function(f, variance = 0) cpp_response_moments(core, f, variance + 0 * f),
    draw = function(f) cpp_draw_measurements(core, f)
  )
}

# E g(f) for a normal f, by the trapezoid rule.
normal_mean <- function(g, mean, variance) {
  z <- seq(-9, 9, by = 0.02)
  sum(g(mean + sqrt(variance) * z) * dnorm(z)) * 0.02
}

# The sum or integral of g(y) p(y | f) over y up to `limit`.
over_support <- function(case, g, f, limit = Inf) {
  term <- function(y) ifelse(case$family$support$contains(y), g(y) * case$density(y, f), 0)
  if (case$family$is_discrete) {
    return(sum(term(0:min(limit, 2000))))
  }
  lowest <- if (case$family$support$contains(-1)) -Inf else 0
  highest <- if (case$family$support$contains(2)) limit else min(limit, 1)
  at_zero <- if (has_zeros(case)) term(0) else 0
  at_zero + if (highest == lowest) 0 else integrate(term, lowest, highest, rel.tol = 1e-9)$value
}

# Whether a continuous family has a probability of exactly 0.
has_zeros <- function(case) {
  !case$family$is_discrete && identical(case$family$support$contains(c(-1, 0)), c(FALSE, TRUE))
}

# Whether each quantile is at a jump of the cdf: at an exact 0, or as near to 1 as a double can be.
is_at_jump <- function(case, y) (has_zeros(case) & y == 0) | y == 1 - 2^-53

contract_probabilities <- c(0.01, 0.4, 0.975)

for (name in names(families)) {
  case <- family_case(name)

  test_that(paste(name, "has a density, cdf, quantile and moments that agree"), {
    for (f in c(-1, 2)) {
      y <- case$quantile(contract_probabilities, f)
      expect_true(all(case$family$support$contains(y)))
      below <- vapply(y, function(limit) over_support(case, function(y) 1, f, limit), 1)
      expect_close(vapply(y, case$cdf, 1, f), below)
      mean <- over_support(case, identity, f)
      expect_close(case$moments(f), c(mean, over_support(case, function(y) (y - mean)^2, f)), 1e-6)
      expect_close(mean, make.link(case$family$link)$linkinv(f), 1e-6)
      reference <- reference_distributions[[name]]
      if (!is.null(reference)) {
        expect_close(case$density(y, f), reference$density(y, f, case$likelihood$values), 1e-12)
        expect_close(below, reference$cdf(y, f, case$likelihood$values))
      }
    }
  })

  test_that(paste(name, "draws from its own distribution"), {
    withr::local_seed(5)
    for (f in c(-1, 2)) {
      draws <- case$draw(rep(f, 40000))
      expect_true(all(case$family$support$contains(draws)))
      y <- case$quantile(c(0.05, 0.3, 0.6, 0.95), f)
      # Four standard errors.
      expect_digits(ecdf(draws)(y), vapply(y, case$cdf, 1, f), 2)
    }
  })

  test_that(paste(name, "integrates over a normal latent value"), {
    for (own in lapply(c(0.02, 0.3, 4), family_case, name = name)) {
      for (variance in c(0, 0.05, 0.5, 2)) {
        over_f <- function(g) normal_mean(g, 1, variance)
        y <- own$quantile(contract_probabilities, 1, variance)
        cdf <- function(y) vapply(y, function(limit) over_f(function(f) own$cdf(limit, f)), 1)
        expect_digits(vapply(y, own$cdf, 1, 1, variance), cdf(y))
        if (own$family$is_discrete) {
          expect_true(all(cdf(y - 1) < contract_probabilities & cdf(y) >= contract_probabilities))
        } else {
          jumps <- is_at_jump(own, y)
          expect_digits(cdf(y[!jumps]), contract_probabilities[!jumps])
          expect_true(all((cdf(y) >= contract_probabilities)[y == 0]))
        }
        density <- vapply(y, function(y) over_f(function(f) own$density(y, f)), 1)
        expect_digits(log(own$density(y, 1, variance)), log(density), 5)
        mean <- over_f(function(f) own$moments(f)$mean)
        second <- over_f(function(f) with(own$moments(f), variance + mean^2))
        expect_close(own$moments(1, variance), c(mean, second - mean^2), 1e-6)
      }
    }
  })

  test_that(paste(name, "has quantiles for a wide mixture, although components are merged"), {
    withr::local_seed(3)
    varied <- function(rows) matrix(rnorm(rows * 24, sd = 0.5), rows, 24)
    core <- core_likelihood(case$likelihood)
    core$values <- c(core$values) * exp(varied(length(core$values)))
    bounds <- vapply(case$family$parameters, function(own) own$bounds, numeric(2))
    core$values[] <- pmin(pmax(core$values, 1.2 * bounds[1, ]), 0.9 * bounds[2, ])
    variance <- c(0.02, 0.3, 3, 1, 100)
    latent <- list(
      mean = c(3, 0, 6, -3, 40) + sqrt(variance) * varied(5),
      variance = variance * exp(varied(5)),
      weight = matrix(1 / 24, 5, 24)
    )
    for (p in c(0.025, 0.5, 0.9995)) {
      y <- cpp_response_quantiles(core, latent, qnorm(p), core_settings())
      expect_true(all(case$family$support$contains(pmin(y, 1e15))))
      # The last row's counts are too large to be searched.
      score <- function(y) {
        qnorm(vapply(1:4, function(i) cpp_response_cdf(core, take(latent, i), y[i]), 1))
      }
      jumps <- is_at_jump(case, y[1:4])
      expect_true(all((score(y) > qnorm(p) - 0.05)[!jumps | y[1:4] == 0]))
      expect_true(all((score(y - case$family$is_discrete) < qnorm(p) + 0.05)[!jumps]))
    }
  })

  test_that(paste(name, "has the ELBO that quadrature gives, at its maximum"), {
    withr::local_seed(1)
    x <- c(0, 0.7, 1.5, 4)
    y <- case$draw(1 + sin(x))
    kernel <- matern32_kernel(0.8, 1.3)
    prior <- oracle_kernel(kernel, cbind(x))
    elbo <- function(mean, covariance) {
      expected <- function(y, m, v) normal_mean(function(f) log(case$density(y, f)), m, v)
      ratio <- solve(prior, covariance)
      divergence <- sum(diag(ratio)) + sum(mean * solve(prior, mean)) - 4 - log(det(ratio))
      sum(mapply(expected, y, mean, diag(covariance))) - divergence / 2
    }
    fit <- gp_fit(x, y, kernel, case$likelihood, optimize = FALSE)
    mean <- predict(fit, type = "latent")$mean
    covariance <- predict_covariance(fit, type = "latent")
    expect_digits(logLik(fit), elbo(mean, covariance), 5)
    moved <- function(by) elbo(mean + by[1:4], covariance * tcrossprod(exp(by[5:8])))
    expect_digits(finite_differences(moved, numeric(8), 1e-4), numeric(8), 4)
  })

  test_that(paste(name, "has an exact ELBO where f is nearly known, and few nodes are used"), {
    y <- case$quantile(0.7, 0.5)
    for (prior in c(0.002, 0.045, 0.15, 0.27)) {
      fit <- gp_fit(0, y, matern32_kernel(prior, 1), case$likelihood, optimize = FALSE)
      f <- predict(fit, type = "latent")
      divergence <- ((f$sd^2 + f$mean^2) / prior - 1 - log(f$sd^2 / prior)) / 2
      expected <- normal_mean(function(f) log(case$density(y, f)), f$mean, f$sd^2)
      expect_digits(logLik(fit), expected - divergence, if (prior < 0.01) 8 else 6)
    }
  })

  test_that(paste(name, "fits on each solver, with offsets, averages and draws"), {
    withr::local_seed(2)
    data <- data.frame(x = seq(0, 12, length.out = 100), known = runif(100, -0.5, 0.5))
    truth <- 0.5 + 1.5 * sin(data$x) + data$known
    data$y <- case$draw(truth)
    fits <- lapply(c("dense", "state_space"), function(solver) {
      plug_in_fit(
        y ~ x,
        data,
        kernel = matern32_kernel(),
        mean = ~ offset(known),
        likelihood = new_likelihood(name, lapply(case$likelihood$values, function(value) NULL)),
        method = "ML",
        solver = solver
      )
    })
    fit <- fits[[2]]
    expect_true(fit$converged)
    expect_digits(logLik(fits[[1]]), logLik(fit), 3)
    latent <- predict(fit, type = "latent")
    expect_gt(mean(latent$lower < truth & truth < latent$upper), 0.8)
    objective <- gp_objective(update(fit, likelihood = case$likelihood, optimize = FALSE))
    expect_close(
      attr(objective$fn(objective$par), "gradient"),
      finite_differences(objective$fn, objective$par, 1e-3),
      1e-4
    )

    new <- data.frame(x = c(2, 2, 4.5, 7, 11), known = c(0, 1, 0, 0, 0), all = 1)
    expect_close(diff(predict(fit, new[1:2, ], type = "latent")$mean), 1)
    for (type in c("response", "expected")) {
      draws <- colMeans(simulate(fit, 5000, 1, new, type = type))
      limit <- quantile(draws, 0.8, type = 1)[[1]]
      average <- predict(fit, new, type = type, threshold = limit, average_by = "all")
      expect_close(c(average$mean, average$sd), c(mean(draws), sd(draws)), 0.06, average$sd)
      expect_close(average$exceedance, mean(draws > limit + 1e-9), 0.03, scale = 1)
    }
  })
}

test_that("a datum of several trials is binomial", {
  y <- c(0, 3, 40, 200)
  trials <- c(5, 3, 100, 1000)
  for (link in c("logit", "probit")) {
    latent <- new_mixture(list(list(mean = rep(-0.5, 4), variance = rep(0.7, 4))))
    core <- core_likelihood(bernoulli_likelihood(link))
    expected <- function(y, n) {
      normal_mean(function(f) dbinom(y, n, make.link(link)$linkinv(f)), -0.5, 0.7)
    }
    expect_digits(
      cpp_response_density(core, latent, core_data(y, list(trials = trials))),
      log(mapply(expected, y, trials))
    )
  }
})

test_that("a value outside the support gets the name of a likelihood that would do", {
  fit <- function(y, likelihood) gp_fit(1:3, y, rbf_kernel(), likelihood)
  expect_refusal(fit(c(1, 0, 2), bernoulli_likelihood()), "poisson_likelihood")
  expect_refusal(fit(c(1, 0, 2), gamma_likelihood()), "value 0 in row 2, but it must be above 0")
  expect_refusal(fit(c(1, 0, 1), gamma_likelihood()), "use .bernoulli_likelihood... for")
  expect_refusal(fit(c(1, 2.5, 2), poisson_likelihood()), "use .gamma_likelihood... for")
  expect_refusal(fit(c(1, -2, 2), gamma_likelihood()), "use .gaussian_likelihood... or .student_t")
  expect_refusal(gamma_likelihood(0), "`shape`")
  expect_refusal(
    plug_in_fit(log(Temp) ~ day, air(), likelihood = gamma_likelihood()),
    "A transform does not apply"
  )
})

test_that("a gamma fit does not depend on the units", {
  data <- air()[1:60, ]
  predictions <- lapply(c(1, 1e-9, 1e15), function(unit) {
    data$Wind <- unit * data$Wind
    fit <- plug_in_fit(Wind ~ day, data, likelihood = gamma_likelihood())
    predict(fit, data.frame(day = c(9.5, 70)))[c("mean", "sd", "lower", "upper")] / unit
  })
  expect_close(predictions[[2]], predictions[[1]], 1e-3, scale = 10)
  expect_close(predictions[[3]], predictions[[1]], 1e-3, scale = 10)
})

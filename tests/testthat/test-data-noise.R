spreading <- function(n) {
  x <- runif(n)
  data.frame(x, y = sin(6 * x) + rnorm(n, sd = 0.03 * exp(3 * x)))
}

test_that("varying noise gives the naive results, and its gradient finite differences", {
  withr::local_seed(1)
  x <- rep(runif(14), 4)
  data <- data.frame(x, z = rnorm(56), a = sin(5 * x) + rnorm(56), b = rnorm(56))
  new <- data.frame(x = c(0.2, 0.7), z = c(-1, 2))
  start <- c(noise = 0.3, log_noise = 0.6, length_scale = 0.4, kappa = 0.5, W = 0.7)
  truth <- function(nugget) {
    both <- function(a, b) {
      r <- sqrt(3) * abs(outer(a, b, "-")) / 0.4
      (0.49 + diag(0.5, 2)) %x% ((1 + r) * exp(-r))
    }
    noise <- function(z) c(0.3 * exp(0.6 * (z - mean(data$z))), rep(0.3, length(z)))
    errors <- function(z) diag(noise(z)) + nugget * matrix(0.49, 2, 2) %x% diag(length(z))
    intercepts <- function(n) diag(2) %x% rep(1, n)
    s <- both(x, x) + errors(data$z)
    prior <- both(new$x, new$x) + errors(new$z)
    oracle_kriging(s, c(data$a, data$b), both(new$x, x), prior, intercepts(56), intercepts(2))
  }
  for (nugget in c(FALSE, TRUE)) {
    for (solver in c("dense", "state_space", "vecchia")) {
      fit <- coregp(
        cbind(a, b) ~ x,
        data,
        kernel = matern32_kernel(),
        nugget = nugget,
        noise = list(a = ~z),
        start = c(start[-4], term1.kappa = 0.5),
        optimize = FALSE,
        solver = solver,
        control = coregp_control(neighbours = 112)
      )
      expected <- truth(nugget)
      expect_close(logLik(fit), expected$reml, 1e-8)
      expect_close(predict(fit, new)$mean, expected$mean)
      expect_close(
        predict(fit, new)$upper,
        expected$mean + qnorm(0.975) * sqrt(diag(expected$covariance))
      )
      expect_close(predict_covariance(fit, new), expected$covariance)
      total <- predict(fit, new, "a", total = TRUE)
      expect_close(total$sd^2, sum(expected$covariance[1:2, 1:2]))
      objective <- gp_objective(fit)
      gradient <- attr(objective$fn(objective$par), "gradient")
      expect_close(gradient, finite_differences(objective$fn, objective$par), 1e-6)
    }
  }
  expect_close(apply(simulate(fit, 4000, 1, new), 1, var), diag(expected$covariance), 0.08)
  normal <- dnorm(1, expected$mean, sqrt(diag(expected$covariance)), log = TRUE)
  expect_close(log_predictive_density(fit, new, rep(1, 4)), normal)
})

test_that("intervals cover where the noise is small and where it is large", {
  withr::local_seed(2)
  for (data in list(spreading(300), transform(spreading(30)[rep(1:30, 10), ], y = NA))) {
    data$y <- sin(6 * data$x) + rnorm(300, sd = 0.03 * exp(3 * data$x))
    fit <- coregp(y ~ x, data, noise = ~x)
    new <- spreading(2000)
    p <- predict(fit, new)
    coverage <- tapply(p$lower < new$y & new$y < p$upper, new$x > 0.5, mean)
    expect_close(coverage, c(0.95, 0.95), 0.04)
    expect_lt(
      cross_validate(fit)$scores$nlpd,
      cross_validate(coregp(y ~ x, data))$scores$nlpd - 0.2
    )
  }
  more <- add_observations(fit, new[1:3, ])
  expect_identical(names(coef(more)), names(coef(fit)))
})

test_that("noise by a factor equals nlme's", {
  skip_if_not_installed("nlme")
  withr::local_seed(3)
  data <- data.frame(x = runif(90), lab = sample(c("a", "b", "c"), 90, TRUE), id = rep(1:15, 6))
  data$y <- rnorm(15)[data$id] + rnorm(90, sd = c(a = 0.2, b = 0.6, c = 1.5)[data$lab])
  fit <- coregp(y ~ x, data, kernel = NULL, mean = ~ (1 | id), noise = ~lab, method = "REML")
  theirs <- nlme::lme(y ~ 1, data, ~ 1 | id, weights = nlme::varIdent(form = ~ 1 | lab))
  expect_close(logLik(fit), c(logLik(theirs)), 1e-6)
})

test_that("noise that cannot vary is refused", {
  withr::local_seed(4)
  data <- transform(spreading(30), n = rpois(30, 3), lab = c("a", "b"), flag = y < 0, one = 1)
  fit_with <- function(...) coregp(y ~ x, data, ..., method = "REML")
  expect_refusal(fit_with(noise = "x"), "`noise` must be a one-sided formula")
  expect_refusal(fit_with(noise = ~ 0 + x), "must keep its intercept")
  expect_refusal(fit_with(noise = ~x, deterministic = TRUE), "has no noise")
  expect_refusal(fit_with(noise = ~x, censored = "flag"), "has censored values")
  expect_refusal(fit_with(noise = ~ factor(one)), "in `noise` has only one level")
  expect_refusal(fit_with(noise = list(z = ~x)), "`noise` names an unknown output")
  expect_refusal(coregp(n ~ x, data, likelihood = poisson_likelihood(), noise = ~x), "not Gaussian")
  fit <- fit_with(noise = ~lab)
  expect_refusal(predict(fit, data.frame(x = 1, lab = "c")), "level .c. of .lab.")
  expect_refusal(predict(fit, data.frame(x = 1)), "lab")
  expect_identical(is.na(predict(fit, data.frame(x = 1, lab = c(NA, "a")))$mean), c(TRUE, FALSE))
})

# The Tweedie, beta and binomial likelihoods against other software. test-likelihood-contract.R has
# what they share with every family.

# nolint start: object_usage_linter.
without_process <- function(data, ...) {
  plug_in_fit(
    y ~ x,
    data,
    mean = ~ x + offset(known),
    start = c(kappa = 1e-9, length_scale = 1),
    fixed = c("kappa", "length_scale"),
    ...
  )
}
# nolint end

trend_data <- function(n = 200) {
  data <- data.frame(x = seq(0, 4, length.out = n), known = runif(n, -0.5, 0.5))
  data$eta <- 0.6 * data$x - 1 + data$known
  data
}

test_that("with no process left, a Tweedie fit is mgcv's", {
  skip_if_not_installed("mgcv")
  withr::local_seed(1)
  data <- trend_data()
  data$y <- mgcv::rTweedie(exp(data$eta), 1.4, 2)
  fit <- without_process(data, likelihood = tweedie_likelihood())
  values <- unname(coef(fit)[c("power[y]", "dispersion[y]")])
  plain <- glm(y ~ x + offset(known), mgcv::Tweedie(values[1]), data, epsilon = 1e-12)
  profile <- function(at) sum(mgcv::ldTweedie(data$y, fitted(plain), at[1], at[2])[, 1])
  expect_digits(c(logLik(fit), utils::tail(coef(fit), 2)), c(profile(values), coef(plain)), 4)
  expect_digits(optim(values, profile, control = list(fnscale = -1))$par, values, 2)
})

test_that("the Tweedie density and cdf hold with few lumps and with thousands", {
  skip_if_not_installed("mgcv")
  at_one <- function(n) new_mixture(list(list(mean = numeric(n), variance = numeric(n))))
  for (power in c(1.05, 1.5, 1.97)) {
    for (dispersion in c(2e-4, 0.1, 20)) {
      core <- core_likelihood(tweedie_likelihood(power, dispersion))
      y <- c(0, 0.98, 1, 1.03)
      expect_digits(
        cpp_response_density(core, at_one(4), core_data(y, list())),
        mgcv::ldTweedie(y, 1, power, dispersion)[, 1],
        5
      )
      lumps <- 1 / (dispersion * (2 - power))
      j <- seq_len(2 * lumps + 100)
      sums <- pgamma(1.01, j * (2 - power) / (power - 1), scale = dispersion * (power - 1))
      expect_digits(
        cpp_response_cdf(core, at_one(1), 1.01),
        exp(-lumps) + sum(dpois(j, lumps) * sums),
        9
      )
    }
  }
})

test_that("a Tweedie fit hardly depends on the units", {
  withr::local_seed(2)
  data <- data.frame(x = 1:120)
  data$y <- rgamma(120, 2 * rpois(120, exp(sin(data$x / 10))))
  predictions <- lapply(c(1, 1e-6, 1e6), function(unit) {
    fit <- coregp(y ~ x, transform(data, y = unit * y), likelihood = tweedie_likelihood())
    predict(fit, data.frame(x = c(15, 47)))[c("mean", "sd", "upper")] / unit
  })
  expect_close(predictions[[2]], predictions[[1]], 0.03)
  expect_close(predictions[[3]], predictions[[1]], 0.03)
})

test_that("with no process left, a beta fit has the likelihood's maximum", {
  withr::local_seed(3)
  data <- trend_data()
  data$y <- rbeta(200, 9 * plogis(data$eta), 9 * plogis(-data$eta))
  fit <- without_process(data, likelihood = beta_likelihood())
  objective <- function(at) {
    mean <- plogis(at[2] + at[3] * data$x + data$known)
    -sum(dbeta(data$y, at[1] * mean, at[1] * (1 - mean), log = TRUE))
  }
  best <- nlminb(c(9, -1, 0.6), objective)
  expect_digits(c(logLik(fit), utils::tail(coef(fit), 2)), c(-best$objective, best$par[-1]), 3)
  expect_close(coef(fit)[["precision[y]"]], best$par[1], 1e-3)
})

test_that("values that a family cannot take point to one that can", {
  fit <- function(y, likelihood, ...) {
    coregp(y ~ x, data.frame(x = 1:3, y), likelihood = likelihood, ...)
  }
  expect_refusal(fit(c(0, 0.5, 7), gamma_likelihood()), "tweedie_likelihood")
  expect_refusal(fit(c(0.2, 0.5, 0.7), poisson_likelihood()), "beta_likelihood")
  expect_refusal(fit(c(20.5, 50, 70), beta_likelihood()), "Divide.percentages")
  expect_refusal(fit(c(-1, 0, 7), tweedie_likelihood()), "must be 0 or above")
  expect_refusal(
    fit(c(0, 0.5, 7), gaussian_likelihood(), transform = "log"),
    "tweedie_likelihood.*hurdle_likelihood.*log1p.*censored"
  )
  expect_refusal(tweedie_likelihood(2), "between 1 and 2")
  expect_refusal(fit(c(0, 1, 7), tweedie_likelihood(), start = c(power = 3)), "between 1 and 2")
})

trial_data <- function(n = 80) {
  data <- trend_data(n)
  data$tested <- sample(0:40, n, replace = TRUE)
  data$y <- rbinom(n, data$tested, plogis(data$eta + sin(2 * data$x)))
  data
}

test_that("with no process left, a binomial fit is glm()'s", {
  withr::local_seed(4)
  data <- trial_data()
  for (link in c("logit", "probit")) {
    fit <- without_process(data, likelihood = binomial_likelihood(link), trials = "tested")
    plain <- glm(cbind(y, tested - y) ~ x + offset(known), binomial(link), data)
    expect_digits(c(logLik(fit), utils::tail(coef(fit), 2)), c(logLik(plain), coef(plain)), 4)
  }
})

test_that("binomial predictions take their trials from the new rows", {
  withr::local_seed(5)
  data <- trial_data()
  fit <- plug_in_fit(y ~ x, data, likelihood = binomial_likelihood(), trials = "tested")
  new <- data.frame(x = c(1, 2, 4.3, 3), tested = c(1, 30, 500, 0), y = c(1, 20, 400, 0))
  latent <- predict(fit, new, type = "latent")
  predicted <- predict(fit, new, threshold = 17)
  z <- seq(-8, 8, by = 0.005)
  for (i in 1:4) {
    k <- 0:new$tested[i]
    chance <- plogis(latent$mean[i] + latent$sd[i] * z)
    mass <- vapply(k, function(y) sum(dbinom(y, max(k), chance) * dnorm(z)) * 0.005, 1)
    mean <- sum(k * mass)
    limits <- c(sum(cumsum(mass) < 0.025), sum(cumsum(mass) < 0.975))
    expect_digits(
      predicted[i, c("mean", "sd", "lower", "upper", "exceedance")],
      c(mean, sqrt(sum((k - mean)^2 * mass)), limits, sum(mass[k > 17])),
      4
    )
    expect_digits(log_predictive_density(fit, new)[i], log(mass[new$y[i] + 1]), 4)
  }
  chance <- predict(fit, new["x"], type = "expected", threshold = 0.6)
  expected <- predict(fit, new, type = "expected", threshold = 18)
  columns <- c("mean", "sd", "lower", "upper")
  expect_close(expected[columns], chance[columns] * new$tested, 1e-5)
  expect_digits(expected$exceedance, c(0, chance$exceedance[2], 1, 0), 4)
  expect_true(is.na(predict(fit, data.frame(x = 1, tested = NA))$mean))

  for (type in c("response", "expected")) {
    draws <- colSums(simulate(fit, 5000, 1, new, type = type))
    total <- predict(fit, new, type = type, total = TRUE)
    expect_close(total[c("mean", "sd")], c(mean(draws), sd(draws)), 0.05, total$sd)
    expect_close(total[c("lower", "upper")], quantile(draws, c(0.025, 0.975)), 0.4, total$sd)
  }
  held <- cross_validate(fit)$predictions
  expect_true(all(held$upper <= data$tested))
  without <- update(fit, data = data[-9, ], start = fit, optimize = FALSE)
  expect_close(held[9, c("mean", "sd")], predict(without, data[9, ])[c("mean", "sd")], 0.01)
  expect_close(fitted(fit), predict(fit)$mean)
  expect_identical(nobs(add_observations(fit, new)), 84L)
})

test_that("trials go with the binomial outputs of a mix, wide or long", {
  withr::local_seed(6)
  data <- transform(trial_data(40), z = eta + rnorm(40, sd = 0.3))
  long <- data.frame(
    x = data$x,
    kind = rep(c("y", "z"), each = 40),
    value = c(data$y, data$z),
    tested = c(data$tested, rep(NA, 40))
  )
  likelihood <- list(binomial_likelihood(), gaussian_likelihood())
  wide <- coregp(cbind(y, z) ~ x, data, likelihood = likelihood, trials = "tested")
  other <- coregp(value ~ x, long, "kind", likelihood = likelihood, trials = "tested")
  expect_close(fitted(other), fitted(wide), 1e-3)
  expect_refusal(update(wide, trials = c(z = "tested")), "does not apply to output .z")
  expect_refusal(update(wide, trials = NULL), "but only 1 trial")
  expect_refusal(update(wide, data = transform(data, tested = tested + 0.5)), "`trials` is")
  expect_refusal(update(wide, data = transform(data, tested = NA)), "`trials` is missing")
  expect_refusal(update(wide, data = transform(data, y = y / 50)), "successes")
})

hurdle_data <- function(n = 90) {
  data <- data.frame(x = seq(0, 12, length.out = n))
  shared <- sin(data$x)
  data$y <- rbinom(n, 1, plogis(0.5 + 2 * shared)) * rgamma(n, 3, 3 / exp(1 + shared))
  data
}

# The same model, with its two parts as outputs that the user made.
# nolint start: object_usage_linter.
fit_by_hand <- function(data, ...) {
  parts <- data.frame(x = data$x, y = replace(data$y, data$y == 0, NA), y_present = data$y > 0)
  likelihood <- list(gamma_likelihood(), bernoulli_likelihood())
  plug_in_fit(cbind(y, y_present) ~ x, parts, likelihood = likelihood, ...)
}
# nolint end

test_that("with no process left, a hurdle is two glm() fits", {
  withr::local_seed(1)
  data <- hurdle_data()
  fit <- plug_in_fit(
    y ~ x,
    data,
    mean = ~ sin(x),
    rank = 0,
    likelihood = hurdle_likelihood(),
    start = c(kappa = 1e-9, length_scale = 1),
    fixed = c("kappa", "length_scale")
  )
  amount <- glm(y ~ sin(x), Gamma("log"), data[data$y > 0, ], epsilon = 1e-12)
  gate <- glm(y > 0 ~ sin(x), binomial, data)
  expect_digits(utils::tail(coef(fit), 4), c(coef(amount), coef(gate)), 4)
})

test_that("a hurdle predicts the product of its parts, as quadrature over both does", {
  withr::local_seed(2)
  data <- hurdle_data()
  fit <- plug_in_fit(y ~ x, data, likelihood = hurdle_likelihood())
  parts <- fit_by_hand(data)
  expect_close(coef(fit), coef(parts))
  expect_close(
    predict(fit, data[1:2, ], terms = "term1")$sd,
    predict(parts, data[1:2, ], "y", terms = "term1")$sd
  )
  shape <- coef(fit)[["shape[y]"]]
  z <- expand.grid(seq(-7, 7, by = 0.004), seq(-6, 6, by = 0.3))
  weight <- proportions(dnorm(z[[1]]) * dnorm(z[[2]]))
  for (x in c(1.5, 4.7, 14)) {
    new <- data.frame(x = x)
    latent <- as.matrix(z) %*% chol(predict_covariance(parts, new, type = "latent"))
    centre <- predict(parts, new, type = "latent")$mean
    amount <- exp(centre[1] + latent[, 1])
    chance <- plogis(centre[2] + latent[, 2])
    mean <- sum(weight * chance * amount)
    above <- function(y) sum(weight * chance * pgamma(y, shape, shape / amount, lower.tail = FALSE))

    response <- predict(fit, new, threshold = 2)
    second <- sum(weight * chance * amount^2) * (1 + 1 / shape)
    expect_close(response[c("mean", "sd")], c(mean, sqrt(second - mean^2)), 1e-4)
    # Given presence, the amount's process is slightly skewed, which its normal leaves out.
    expect_digits(c(above(response$upper), response$exceedance), c(0.025, above(2)), 2)
    expect_identical(response$median == 0, above(0) < 0.5)
    density <- c(1 - above(0), sum(weight * chance * dgamma(2, shape, shape / amount)))
    expect_digits(log_predictive_density(fit, data.frame(x, y = c(0, 2))), log(density), 1.5)

    expected <- predict(fit, new, type = "expected", threshold = mean)
    sd <- sqrt(sum(weight * (chance * amount - mean)^2))
    expect_close(expected[c("mean", "sd")], c(mean, sd), 1e-4)
    below <- function(y) sum(weight[chance * amount <= y])
    expect_digits(
      c(below(expected$lower), below(expected$upper), expected$exceedance),
      c(0.025, 0.975, 1 - below(mean)),
      2.5
    )
    expect_digits(predict(fit, new, "y_present")$mean, above(0), 5)
  }
})

test_that("a hurdle's draws, averages and covariances agree", {
  withr::local_seed(3)
  data <- transform(hurdle_data(), z = sin(x) + rnorm(90, sd = 0.3))
  fit <- coregp(
    cbind(y, z) ~ x,
    data,
    likelihood = list(hurdle_likelihood(), gaussian_likelihood())
  )
  new <- data.frame(x = c(1, 1.4, 5, 8), area = 1:4)
  expect_identical(levels(predict(fit, new)$output), c("y", "z"))
  for (type in c("response", "expected")) {
    draws <- as.matrix(simulate(fit, 8000, 2, new, "y", type))
    each <- predict(fit, new, "y", type)
    expect_close(rowMeans(draws) / each$mean, rep(1, 4), 0.15)
    seed <- .Random.seed
    total <- predict(fit, new, "y", type, total = TRUE, weights = "area")
    expect_identical(.Random.seed, seed)
    expect_close(total$mean, sum(each$mean * new$area))
    covariance <- predict_covariance(fit, new, "y", type)
    expect_close(total$sd^2, sum(covariance * tcrossprod(new$area)), 0.1)
    expect_close(predict(fit, new, "y", type, average_by = "x")$sd, each$sd)
    expect_close(total$upper, quantile(new$area %*% draws, 0.975), 0.05)
  }
  expect_identical(c(nobs(fit), length(residuals(fit))), c(180L, 180L))
  expect_close(residuals(fit) + fitted(fit), c(data$y, data$z))
  expect_close(augment(fit)$.observed, c(data$y, data$z))
  expect_identical(nobs(add_observations(fit, data.frame(x = 13:14, y = 0:1, z = NA))), 182L)
  expect_output(print(summary(fit)), "y_present")
})

test_that("leaving out a hurdle's value in closed form is like fitting without it", {
  withr::local_seed(4)
  data <- hurdle_data(50)
  fit <- plug_in_fit(y ~ x, data, likelihood = hurdle_likelihood())
  quick <- cross_validate(fit)
  slow <- cross_validate(fit, folds = 1:50)
  expect_identical(quick$predictions$observed, data$y)
  expect_identical(quick$scores$n, 50L)
  last <- cross_validate(fit, by = "time", folds = 1)$predictions
  expect_close(last[c("observed", "mean")], slow$predictions[50, c("observed", "mean")], 1e-3)
  expect_close(quick$predictions$mean / slow$predictions$mean, rep(1, 50), 0.05)
  expect_close(quick$predictions$log_density, slow$predictions$log_density, 0.1, scale = 1)
})

test_that("the values above a hurdle may be lognormal", {
  withr::local_seed(5)
  data <- hurdle_data()
  likelihood <- hurdle_likelihood(gaussian_likelihood())
  fit <- coregp(log10(y) ~ x, data, likelihood = likelihood)
  new <- data.frame(x = c(1.5, 3))
  draws <- as.matrix(simulate(fit, 20000, 1, new))
  predicted <- predict(fit, new, threshold = 3)
  expect_close(predicted$mean / rowMeans(draws), c(1, 1), 0.04)
  expect_digits(predicted$exceedance, rowMeans(draws > 3), 1.8)
  expected <- as.matrix(simulate(fit, 20000, 1, new, type = "expected"))
  expect_close(
    predict(fit, new, type = "expected")$median / apply(expected, 1, median),
    c(1, 1),
    0.02
  )
  expect_true(all(is.finite(log_predictive_density(fit))))
  expect_refusal(coregp(y ~ x, data, likelihood = likelihood), "needs a log transform")
})

test_that("both parts of a hurdle have its random effects, in long data too", {
  withr::local_seed(6)
  data <- transform(hurdle_data(60), vessel = rep(letters[1:6], 10), kind = "cod")
  fit <- coregp(y ~ x, data, "kind", mean = ~ (1 | vessel), likelihood = hurdle_likelihood())
  expect_close(fitted(fit), predict(fit)$mean)
  expect_identical(cross_validate(fit, folds = rep(1:3, 20))$predictions$observed, data$y)
  expect_identical(nobs(add_observations(fit, transform(data[1:2, ], x = 13:14))), 62L)
  expect_s3_class(ggplot2::ggplot_build(plot(fit, type = "response")), "ggplot_built")
})

test_that("a hurdle and a binomial have standard normal quantile residuals", {
  withr::local_seed(7)
  data <- transform(hurdle_data(300), tested = sample(20, 300, replace = TRUE))
  data$found <- rbinom(300, data$tested, plogis(sin(data$x)))
  likelihood <- list(hurdle_likelihood(), binomial_likelihood())
  fit <- plug_in_fit(cbind(y, found) ~ x, data, likelihood = likelihood, trials = "tested")
  scores <- matrix(residuals(fit, "quantile"), 300)
  expect_close(c(colMeans(scores), apply(scores, 2, sd)), c(0, 0, 1, 1), 0.12)
})

test_that("a hurdle refuses what it cannot do", {
  expect_refusal(hurdle_likelihood(poisson_likelihood()), "`positive` must be")
  expect_refusal(gp_fit(1:3, 0:2, rbf_kernel(), hurdle_likelihood()), "needs .coregp")
  data <- data.frame(x = 1:4, y = c(0, 1, -2, 3))
  expect_refusal(coregp(y ~ x, data, likelihood = hurdle_likelihood()), "-2 in row 3")
  expect_output(print(hurdle_likelihood(gamma_likelihood(2))), "hurdle.gamma")
})

# nolint start: object_usage_linter.
positive_wave <- function() withr::with_seed(1, transform(wave(25, 0.3), y = 5 * exp(y)))

# The scales differ, so the optima agree only as far as the search goes.
expect_same_results <- function(fit, expected, shift = 0) {
  new <- data.frame(x = c(1.5, 2, 11), y = c(9, 12, 3))
  moved <- transform(new, y = y + shift)
  for (type in c("response", "expected")) {
    for (average_by in list(NULL, c(1, 1, 1))) {
      ask <- function(fit, limit) predict(fit, new, NULL, type, 0.9, limit, average_by)[-(1:2)]
      result <- ask(fit, 8)
      result[c("mean", "median", "lower", "upper")] <- result[c(
        "mean",
        "median",
        "lower",
        "upper"
      )] +
        shift
      expect_equal(result, ask(expected, 8 + shift), tolerance = 1e-4)
    }
  }
  expect_close(log_predictive_density(fit, new), log_predictive_density(expected, moved), 1e-4)
  expect_close(logLik(fit), logLik(expected), 1e-6)
}
# nolint end

test_that("every logarithm gives what log() does", {
  data <- positive_wave()
  fit_to <- function(...) coregp(..., kernel = matern32_kernel(), method = "ML")
  for (formula in c(log10(y) ~ x, log2(y) ~ x, base::log2(y) ~ x)) {
    expect_same_results(fit_to(formula, data), fit_to(log(y) ~ x, data))
  }
  data$y[1] <- 0
  expected <- fit_to(log(y) ~ x, transform(data, y = y + 1))
  expect_same_results(fit_to(log1p(y) ~ x, data), expected, 1)
  expect_same_results(fit_to(y ~ x, data, transform = "log1p"), expected, 1)
  expect_refusal(fit_to(log10(y) ~ x, data), "row 1, which has no log.*\n.*log1p")
})

test_that("a logit is undone, in moments, quantiles and densities", {
  data <- transform(positive_wave(), y = y / (y + 5))
  fit <- plug_in_fit(qlogis(y) ~ x, data)
  plain <- plug_in_fit(z ~ x, transform(data, z = qlogis(y)))
  new <- data.frame(x = 1.5, y = 0.7, z = qlogis(0.7))
  normal <- predict(plain, new, threshold = new$z)
  predicted <- predict(fit, new, threshold = 0.7)
  quantiles <- c("median", "lower", "upper")
  expect_close(predicted[quantiles], plogis(unlist(normal[quantiles])))
  expect_close(predicted$exceedance, normal$exceedance)
  expect_close(log_predictive_density(fit, new), log_predictive_density(plain, new) - log(0.21))
  expect_equal(predict(update(fit, y ~ ., transform = "logit"), new), predict(fit, new))
  grid <- data.frame(x = 1:8)
  average <- predict(fit, grid, average_by = rep(1, 8))
  draws <- colMeans(as.matrix(simulate(fit, 4000, 1, grid)))
  expect_close(
    average[c("mean", "lower", "upper")],
    c(mean(draws), quantile(draws, c(0.025, 0.975))),
    0.005
  )
  expect_refusal(plug_in_fit(qlogis(y) ~ x, transform(data, y = 100 * y)), "no logit.*\n.*by 100")
})

test_that("the moments of a logit-normal are those of quadrature", {
  cases <- expand.grid(mean = c(-9, -1, 0, 3), sd = c(0.01, 0.7, 1.5, 1.6, 5, 40))
  expected <- mapply(
    function(mean, sd) {
      z <- seq(-12, 12, by = 0.002)
      weights <- proportions(dnorm(z))
      p <- plogis(mean + sd * z)
      c(sum(weights * p), sqrt(sum(weights * (p - sum(weights * p))^2)))
    },
    cases$mean,
    cases$sd
  )
  moments <- logit_normal_moments(cases$mean, cases$sd)
  expect_close(do.call(rbind, moments) / expected, rep(1, length(expected)), 1e-6)
})

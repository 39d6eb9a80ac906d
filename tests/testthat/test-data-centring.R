test_that("a polynomial trend far from the origin is the one in local coordinates", {
  withr::local_seed(1)
  local <- data.frame(e = sample(0:200, 50, TRUE), n = sample(0:200, 50, TRUE), side = c("a", "b"))
  local$v <- (local$n - 100)^2 / 1000 + local$e * local$n / 5000 + rnorm(50, sd = 0.2)
  far <- function(data) transform(data, e = e + 512000L, n = n + 7840000L)
  new <- data.frame(e = c(100L, 20L), n = c(260L, 5L), side = "b")
  means <- c(
    ~ n + I(n^2),
    ~ e * n + I(e^2) + I(n^2),
    ~ e + n + I(e * n),
    ~ poly(n, 4, raw = TRUE),
    ~ poly(e, n, degree = 2),
    ~ side * (n + I(n^2)) + offset(e / 1e5)
  )
  for (mean in means) {
    fit_to <- function(data) plug_in_fit(v ~ e + n, data, mean = mean, optimize = FALSE)
    fit <- expect_silent(fit_to(far(local)))
    expected <- predict(fit_to(local), new)[c("mean", "sd")]
    expect_close(predict(fit, far(new))[c("mean", "sd")], expected, 1e-7)
    expect_close(predict(fit, far(new[1, ]))$mean, expected$mean[1], 1e-7)
    expect_close(logLik(fit), logLik(fit_to(local)), 1e-7)
  }
  grown <- add_observations(fit_to(far(local[1:40, ])), far(local[41:50, ]))
  expect_close(mean_at(grown, far(new)), mean_at(refit_at(grown, data = local), new), 1e-7)
})

test_that("time stamps may be raised to powers", {
  withr::local_seed(1)
  data <- transform(wave(30), y = y + x^3 / 50)
  data$time <- as.POSIXct("2024-01-01", tz = "UTC") + 60 * data$x
  mean <- ~ time + I(as.numeric(time)^2) + I(as.numeric(time)^3)
  fit <- plug_in_fit(y ~ x, data, mean = mean, optimize = FALSE)
  expect_close(fitted(fit), fitted(refit_at(fit, mean = ~ poly(x, 3))), 1e-6)
})

test_that("coefficients are those of the formula as written", {
  withr::local_seed(1)
  data <- transform(wave(40), u = x + 1000, w = runif(40) + 100)
  for (mean in c(~ u + I(u^2), ~ u * w, ~ I(u^2), ~ 0 + u + I(u^2), ~ u + I(u^2) + I(1 / w))) {
    # With noise alone, the trend is that of least squares.
    start <- c(kappa = 1e-12, noise = 1)
    fit <- plug_in_fit(y ~ x, data, mean = mean, start = start, optimize = FALSE)
    expected <- stats::lm(stats::update(mean, y ~ .), data, tol = 1e-12)
    own <- startsWith(names(coef(fit)), "mean[")
    expect_close(coef(fit)[own] / coef(expected), rep(1, sum(own)), 1e-6)
    expect_close(vcov(fit)[own, own] / summary(expected)$cov.unscaled, rep(1, sum(own)^2), 1e-6)
  }
})

test_that("df counts what the data can tell apart", {
  df <- function(...) {
    attr(
      logLik(plug_in_fit(
        cbind(Ozone, Solar.R, Wind, Temp) ~ day,
        air(),
        mean = ~0,
        optimize = FALSE,
        ...
      )),
      "df"
    )
  }
  # A length scale and four noise variances, plus B.
  expect_identical(vapply(0:3, function(rank) df(rank = rank), 1), 5 + c(4, 8, 10, 10))
  expect_identical(df(rank = 1, fixed = c("W", "length_scale")), 8)
  expect_identical(
    df(kernel = list(matern32_kernel(), white_noise_kernel()), rank = c(0, 3)),
    9 + 6
  )
})

test_that("progress is shown only when asked for", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  expect_silent(plug_in_fit(y ~ x, sines(), "output"))
  expect_output(
    plug_in_fit(y ~ x, sines(), "output", control = coregp_control(progress = TRUE)),
    "cli-"
  )
})

test_that("Pearson residuals allow for known variances", {
  fit <- f_frame_fit(transform(f_long, v = c(0, 0.24, 0)), known_variance = "v")
  expect_digits(residuals(fit, "pearson")[2], residuals(fit)[2] / sqrt(0.184138 + 0.01 + 0.24), 5)
})

test_that("na.exclude keeps a place for every value of the data", {
  data <- air()[1:30, ]
  data$day[2] <- NA
  fit <- suppressWarnings(
    plug_in_fit(cbind(Temp, Ozone) ~ day, data, na.action = na.exclude, optimize = FALSE)
  )
  observed <- c(data$Temp, data$Ozone) + 0 * data$day
  expect_equal(fitted(fit) + residuals(fit), observed)
  long <- f_frame_fit(rbind(transform(f_long[1, ], y = NA), f_long), na.action = na.exclude)
  expect_equal(fitted(long), c(NA, fitted(f_frame_fit())))
})

test_that("the density of zeros under a square root rests on no one value", {
  y <- c(rep(0, 10), 1:21)
  at <- function(y, unit = 1) {
    fit <- plug_in_fit(
      sqrt(y) ~ x,
      data.frame(x = 1e3 * seq_along(y), y = y * unit),
      mean = ~0,
      start = c(length_scale = 1, kappa = unit, noise = 3 * unit),
      optimize = FALSE
    )
    log_predictive_density(fit, data.frame(x = -1e3, y = 0))
  }
  # The lowest decile of the positive values is 3.
  expected <- stats::dnorm(0, sd = 2, log = TRUE) - log(3 / 2) / 2
  expect_close(c(at(y), at(replace(y, 11, 1e-8)), at(y, 1e3) + log(1e3)), rep(expected, 3))
})

# The names of the default terms for values at these times.
terms_for <- function(x, ...) {
  data <- data.frame(t = x, y = sin(seq_along(x)^2))
  control <- coregp_control(max_iterations = 1, starts = 1, evaluations = 0)
  fit <- suppressWarnings(coregp(y ~ t, data, control = control, ...), "coregp_convergence_warning")
  unname(term_names(fit))
}

cycles_for <- function(...) terms_for(...)[-(1:4)]

test_that("a series carries on its trend and its cycle", {
  withr::local_seed(1)
  truth <- function(t) 0.8 * t + sin(2 * pi * t) + 0.5 * cos(6 * pi * t)
  series <- ts(truth(0:119 / 12) + rnorm(120, sd = 0.1), start = 0, frequency = 12)
  fit <- coregp(y ~ time, series)
  expect_identical(fit$solver, "state_space")
  expect_output(print(fit), "level.*trend.*yearly\\s+cycle")
  ahead <- predict(fit, data.frame(time = 120:155 / 12), type = "latent")
  expect_lt(max(abs(ahead$mean - truth(ahead$time))), 0.25)
  expect_true(all(ahead$lower < truth(ahead$time) & truth(ahead$time) < ahead$upper))
})

test_that("a random walk's forecast stays at its level, and spreads as a random walk does", {
  withr::local_seed(2)
  walk <- data.frame(t = 1:1500, y = cumsum(rnorm(1500)))
  ahead <- predict(coregp(y ~ t, walk, time = "t"), data.frame(t = 1500 + c(1, 25)))
  expect_close(ahead$mean, rep(walk$y[1500], 2), 2, scale = 1)
  expect_close(ahead$sd / c(1, 5), c(1, 1), 0.2)
})

test_that("the calendar gives the cycles that the data span twice and resolve", {
  day <- as.Date("2020-01-01")
  noon <- as.POSIXct("2020-01-01 12:00", "UTC")
  expect_identical(cycles_for(day + 0:12), character())
  expect_identical(cycles_for(day + 0:13), "weekly cycle")
  expect_identical(cycles_for(noon + 3600 * 0:47), "daily cycle")
  expect_identical(cycles_for(noon + 86400 * 0:30), "weekly cycle")
  expect_identical(cycles_for(day + 7 * 0:110), "yearly cycle")
  expect_identical(cycles_for(seq(day, by = "quarter", length.out = 8)), "yearly cycle")
  expect_identical(cycles_for(seq(day, by = "year", length.out = 20)), character())
  expect_identical(cycles_for(day + 0:30, seasonal = FALSE), character())
  expect_identical(terms_for(1:30), c("smooth process", "rough process"))
})

test_that("a cycle has the harmonics that its sampling resolves", {
  expect_identical(resolved_harmonics(4, 1:20, 1, 6), 2)
  expect_identical(resolved_harmonics(7, 1:20, 1, 6), 3)
  expect_identical(resolved_harmonics(100, 1:20, 1, 6), 6)
  # Two readings a minute apart, at the same time each day.
  expect_identical(resolved_harmonics(1440, sort(outer(0:1, 1440 * 0:9, "+")), 1, 6), 0)
})

test_that("`seasonal` takes words, numbers and difftimes, and refuses what cannot be", {
  days <- as.Date("2020-01-01") + 0:40
  expect_identical(
    cycles_for(days, seasonal = c("week", "year")),
    c("weekly cycle", "yearly cycle")
  )
  fortnight <- as.difftime(2, units = "weeks")
  expect_identical(cycles_for(days, seasonal = fortnight), "cycle of 14 days")
  expect_identical(cycles_for(1:40, time = "t", seasonal = c(tide = 12.4)), "tide")
  expect_refusal(cycles_for(days, seasonal = "day"), "cannot resolve a cycle of 1 day")
  expect_refusal(cycles_for(days, seasonal = "month"), "seasonal")
  expect_refusal(cycles_for(days, seasonal = list("week", 7)), "twice")
  expect_refusal(cycles_for(days, seasonal = TRUE), "must be")
  expect_refusal(cycles_for(days, seasonal = -7), "seasonal")
  expect_refusal(cycles_for(as.POSIXct(days), seasonal = 7), "plain number")
  expect_refusal(cycles_for(1:40, time = "t", seasonal = "week"), "no unit of time")
  expect_refusal(cycles_for(1:40, seasonal = 7), "needs one input that is time")
  expect_refusal(cycles_for(days, seasonal = 7, kernel = rbf_kernel()), "default model")
})

test_that("a start for all length scales leaves the level and the trend as they are", {
  fit <- coregp(y ~ time, Nile, start = list(length_scale = 5), fixed = "length_scale")
  scales <- coef(fit)[sprintf("term%d.length_scale[time]", 1:4)]
  expect_equal(unname(scales), c(5, 5, 30 * 99, 30 * 99))
  expect_false(any(grepl("term3.length_scale", capture.output(print(fit)))))
})

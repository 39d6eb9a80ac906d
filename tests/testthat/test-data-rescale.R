test_that("inputs under one length scale are in one unit", {
  withr::local_seed(1)
  data <- transform(wave(20), z = runif(20, 0, 10))
  fit_to <- function(data) {
    plug_in_fit(y ~ x + z, data, kernel = rbf_kernel(length_scale = 2), optimize = FALSE)
  }
  expected <- mean_at(fit_to(data), data)
  times <- transform(
    data,
    x = as.difftime(x, units = "hours"),
    z = as.difftime(60 * z, units = "mins")
  )
  expect_close(mean_at(fit_to(times), times), expected)
  skip_if_not_installed("units")
  mixed <- transform(data, x = with_unit(x, "km"), z = with_unit(1000 * z, "m"))
  expect_close(mean_at(fit_to(mixed), mixed), expected)
  expect_close(
    logLik(add_observations(fit_to(mixed[1:15, ]), mixed[16:20, ])),
    logLik(refit_at(fit_to(mixed[1:15, ]), data = mixed))
  )
})

test_that("an input that never varies is ignored, whatever its unit", {
  withr::local_seed(1)
  data <- wave(30)
  expected <- mean_at(plug_in_fit(y ~ x, data), data.frame(x = 1.5))
  for (unit in c(1e-3, 100)) {
    expect_warning(fit <- plug_in_fit(y ~ x + z, cbind(data, z = 0.2 * unit)), "\"z\" is constant")
    expect_close(mean_at(fit, data.frame(x = 1.5, z = 0.3 * unit)), expected, 1e-4)
  }
  more <- transform(wave(10), z = 50, y = y + 5)
  expect_warning(add_observations(fit, more), "still ignores")
  grown <- add_observations(fit, more, refit = TRUE)
  expect_close(diff(mean_at(grown, data.frame(x = more$x[1], z = c(20, 50)))), 5, 0.1)
  expect_silent(plug_in_fit(y ~ x + z, cbind(data, z = 1), kernel = rbf_kernel(length_scale = 1)))
  expect_warning(coregp(y ~ x + z, cbind(data, z = 1)), "\"z\" is constant")
})

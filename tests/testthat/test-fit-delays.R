test_that("a delay explains two_sines", {
  fit <- plug_in_fit(y ~ x, sines(), "output", delay = TRUE)
  expect_identical(fit$solver, "state_space")
  expect_close(coef(fit)[["delay[y2]"]], -0.117, 0.015, scale = 1)
  # Half a period cannot tell an intercept from an amplitude, so this bound is for a zero mean.
  centred <- update(fit, mean = ~0)
  expect_lt(sqrt(mean((predict(centred, sines("test"))$mean - sines("test")$y)^2)), 0.1)
  limits <- confint(fit, "delay[y2]")
  expect_true(limits[1] < -0.7 / 6 && -0.7 / 6 < limits[2])
})

test_that("known delays are recovered, also where the likelihood has corners", {
  withr::local_seed(1)
  for (input in list(matern32_kernel, matern12_kernel)) {
    x <- cbind(rep(seq(0, 30, by = 0.25), 3), rep(1:3, each = 121))
    kernel <- delay_kernel(
      icm(input(), coregionalization_kernel(3, 1, c(1, -1, 2), 0.02)),
      c(0, 3.1, -1.5)
    )
    data <- data.frame(
      time = as.POSIXct("2024-01-01", tz = "UTC") + 3600 * x[, 1],
      output = x[, 2],
      y = draw_from(oracle_kernel(kernel, x) + diag(0.01, 363))
    )
    fit <- plug_in_fit(y ~ time, data, "output", input(), rank = 1, delay = TRUE)
    limits <- confint(fit, "delay")[-1, ] / 3600
    expect_true(fit$converged)
    expect_close(coef(fit)[c("delay[2]", "delay[3]")] / 3600, c(3.1, -1.5), 0.1, scale = 1)
    expect_true(all(
      limits[, 1] < c(3.1, -1.5) & c(3.1, -1.5) < limits[, 2] & limits[, 2] - limits[, 1] < 0.5
    ))
  }
})

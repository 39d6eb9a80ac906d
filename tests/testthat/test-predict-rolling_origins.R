late_series <- function() {
  data <- data.frame(t = 1:24, z = rnorm(24), a = exp(sin(1:24) + rnorm(24, sd = 0.3)))
  data$b <- replace(log(data$a) + rnorm(24, sd = 0.3), 1:5, NA)
  data
}

test_that("one-step residuals are the errors of forecasts from all earlier times", {
  withr::local_seed(1)
  data <- late_series()
  for (kernel in list(matern32_kernel(), rbf_kernel())) {
    fit <- coregp(cbind(log(a), b) ~ t, data, kernel = kernel, mean = ~z, method = "REML")
    expect_identical(can_filter(fit), kernel$type != "rbf")
    residual <- residuals(fit, type = "one_step")
    # Each output needs two values for its trend.
    expect_identical(which(is.na(residual)), c(1:2, 25:26))
    past <- update(fit, data = data[1:15, ], start = fit, optimize = FALSE)
    ahead <- predict(past, data[16, ])
    sd <- c(log(ahead$upper[1] / ahead$median[1]) / qnorm(0.975), ahead$sd[2])
    errors <- c(log(data$a[16] / ahead$median[1]), data$b[16] - ahead$mean[2])
    expect_close(residual[c(16, 24 + 11)], errors / sd, 1e-6)
  }
})

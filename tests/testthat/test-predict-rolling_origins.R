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

test_that("rolling origins forecast as fits to the past do", {
  withr::local_seed(2)
  data <- late_series()
  for (kernel in list(matern32_kernel(), rbf_kernel())) {
    fit <- coregp(cbind(log(a), b) ~ t, data, kernel = kernel, method = "REML")
    result <- cross_validate(fit, by = "time", horizon = 4, independent = TRUE)
    expect_identical(result$predictions$t, rep(17:24, 2))
    expect_equal(result$predictions$ahead, rep(1:4, 4))
    expect_identical(result$scores$n, c(8L, 8L))
    expect_false(anyNA(result$scores))
    past <- update(fit, data = data[1:16, ], start = fit, optimize = FALSE)
    first <- result$predictions[result$predictions$fold == 1, ]
    columns <- c("mean", "sd", "upper")
    expect_close(first[columns], predict(past, data[17:20, ])[columns], 1e-6)
    expect_close(first$log_density, log_predictive_density(past, data[17:20, ]), 1e-6)
  }
  expect_output(print(result), "up to 4 ahead from 2 origins.*from the past alone")
  refitted <- cross_validate(fit, by = "time", folds = 1, refit = TRUE)$predictions
  expect_close(refitted$mean, predict(update(fit, data = data[1:23, ]), data[24, ])$mean, 1e-3)
})

test_that("a horizon is in the unit of time", {
  fit <- coregp(y ~ time, ldeaths, kernel = matern32_kernel())
  result <- cross_validate(fit, by = "time", horizon = 1, folds = 5)$predictions
  expect_identical(result$fold, rep(1:5, each = 12))
  expect_refusal(cross_validate(fit, by = "time", horizon = 12), "not a number of steps")
  expect_refusal(cross_validate(fit, horizon = 1), "needs `by")
  plane <- coregp(mpg ~ wt + hp, mtcars, optimize = FALSE)
  expect_refusal(cross_validate(plane, by = "time"), "needs one input that is time")
})

# Expressions in `formula` and `mean`. Each is set against a column that holds its values.

early_air <- function() air()[1:40, c("day", "Wind", "Temp")]

given_fit <- function(formula, data, ...) {
  kernel <- matern32_kernel(length_scale = 0.5)
  start <- c(W = 2, kappa = 3, noise = 4)
  coregp(formula, data, kernel = kernel, rank = 1, start = start, optimize = FALSE, ...)
}

test_that("a summary in a formula is that of the training data", {
  data <- transform(early_air(), u = (day - 1) / 40, v = day - 20.5)
  data$z <- (data$Temp - mean(data$Temp)) / stats::sd(data$Temp)
  plain <- given_fit(cbind(Wind, z) ~ u, data, mean = ~ v + I(v^2))
  fit <- given_fit(
    cbind(Wind, z = scale(Temp, TRUE, TRUE)) ~ I((day - min(day)) / max(day)),
    data,
    mean = ~ scale(day, scale = FALSE) + I((day - mean(day))^2)
  )
  new <- data[c(7, 12, 33), ]
  expect_close(predict(fit, new)[c("mean", "sd")], predict(plain, new)[c("mean", "sd")])
  expect_close(log_predictive_density(fit, new), log_predictive_density(plain, new))
})

test_that("a vector in `mean` is not a column because it is as long as `newdata`", {
  breaks <- c(0, 10, 25, 40)
  data <- transform(early_air(), period = cut(day, breaks))
  fit <- given_fit(cbind(Wind, Temp) ~ day, data, mean = ~ cut(day, breaks))
  plain <- given_fit(cbind(Wind, Temp) ~ day, data, mean = ~period)
  new <- data[c(3, 12, 20, 33), ]
  expect_close(predict(fit, new)$mean, predict(plain, new)$mean)
})

test_that("a covariate from outside the data is needed in `newdata`", {
  data <- early_air()
  data$Wind[3] <- NA
  outside <- sqrt(data$day)
  fit <- given_fit(cbind(Wind, Temp) ~ day, data, mean = ~outside)
  plain <- given_fit(cbind(Wind, Temp) ~ day, data, mean = ~ sqrt(day))
  new <- data.frame(day = 49, outside = 7)
  expect_close(predict(fit, new)$mean, predict(plain, new)$mean)
  expect_refusal(predict(fit, new["day"]), "`outside` in `mean` has 40 values")
})

test_that("a covariate need not be valid where nothing was observed", {
  data <- rbind(early_air(), data.frame(day = -1, Wind = NA, Temp = NA))
  expect_no_warning(given_fit(cbind(Wind, Temp) ~ day, data, mean = ~ log(day)))
})

test_that("a formula reads the hour in the time zone of the training data", {
  data <- transform(early_air(), time = as.POSIXct("2024-01-01", tz = "UTC") + 3600 * day)
  data$hour <- data$day %% 24
  fit <- given_fit(cbind(Wind, Temp) ~ day, data[1:30, ], mean = ~ as.POSIXlt(time)$hour)
  plain <- given_fit(cbind(Wind, Temp) ~ day, data[1:30, ], mean = ~hour)
  new <- data[31:40, ]
  attr(new$time, "tzone") <- "Asia/Tokyo"
  expect_close(predict(fit, new)$mean, predict(plain, new)$mean)
  expect_close(logLik(add_observations(fit, new)), logLik(add_observations(plain, new)))
})

test_that("a misspelt column is not left among the inputs", {
  expect_refusal(coregp(Temp ~ . - Wnd, early_air()), "Did you mean .Wind")
})

test_that("a constant offset is a known mean", {
  fit <- update(f_frame_fit(transform(f_long, y = y + 5)), mean = ~ 0 + offset(5))
  expect_digits(logLik(fit), -3.806871)
  expect_close(predict(fit, data.frame(x = c(100, 200)))$mean, rep(5, 4))
})

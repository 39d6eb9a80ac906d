# Expressions in `formula` and `mean`. Each is set against a column that holds its values.

early_air <- function() air()[1:40, c("day", "Wind", "Temp")]

# nolint start: object_usage_linter.
given_fit <- function(formula, data, ...) {
  kernel <- matern32_kernel(length_scale = 0.5)
  start <- c(W = 2, kappa = 3, noise = 4)
  plug_in_fit(formula, data, kernel = kernel, rank = 1, start = start, optimize = FALSE, ...)
}
# nolint end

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
  for (rows in list(new["day"], data[40:1, ], rbind(data, data))) {
    expect_refusal(predict(fit, rows), "`outside` takes 40 values from outside")
  }
  for (fit in list(
    given_fit(cbind(Wind, Temp) ~ day, data, mean = ~ I(day * outside)),
    given_fit(cbind(Wind, Temp) ~ day, data, mean = ~ data$day),
    given_fit(cbind(Wind, Temp) ~ outside, data)
  )) {
    expect_refusal(predict(fit, data[40:1, ]), "from outside")
  }
  fit <- given_fit(cbind(Wind, outside) ~ day, data)
  expect_refusal(log_predictive_density(fit, data[40:1, ]), "from outside")
  # A table to look values up in may have any length.
  fit <- given_fit(cbind(Wind, Temp) ~ day, data[-3, ], mean = ~ outside[day])
  expect_close(
    predict(fit, data[40:1, ])$mean,
    predict(update(plain, data = data[-3, ]), data[40:1, ])$mean
  )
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
  expect_refusal(plug_in_fit(Temp ~ . - Wnd, early_air()), "Did you mean .Wind")
})

test_that("a constant offset is a known mean", {
  fit <- update(f_frame_fit(transform(f_long, y = y + 5)), mean = ~ 0 + offset(5))
  expect_digits(logLik(fit), -3.806871)
  expect_close(predict(fit, data.frame(x = c(100, 200)))$mean, rep(5, 4))
})

test_that("a trend keeps its knots and centres, whatever the new rows", {
  data <- early_air()
  basis <- splines::ns(data$day[1:30], 3)
  data$basis <- unclass(predict(basis, data$day))[, 1:3]
  fit <- given_fit(cbind(Wind, Temp) ~ day, data[1:30, ], mean = ~ splines::ns(day, 3))
  plain <- given_fit(cbind(Wind, Temp) ~ day, data, mean = ~basis)
  expect_close(predict(add_observations(fit, data[31:40, ]))$mean, predict(plain)$mean)

  fit <- given_fit(cbind(day, Temp) ~ day, data, mean = ~ splines::ns(Wind, 2))
  expect_identical(predict(fit, data.frame(day = 1, Wind = NA))$mean, c(NA_real_, NA_real_))

  plain <- given_fit(cbind(Wind, Temp) ~ day, data, mean = ~ 0 + I(day - 20.5))
  for (mean in c(~ 0 + scale(day, TRUE, FALSE), ~ 0 + base::scale(day, TRUE, FALSE))) {
    fit <- given_fit(cbind(Wind, Temp) ~ day, data, mean = mean)
    expect_close(predict(fit, data[2:3, ])$mean, predict(plain, data[2:3, ])$mean)
  }
})

test_that("sf points in a trend are their coordinates", {
  skip_if_not_installed("sf")
  data <- early_air()
  points <- sf::st_as_sf(data, coords = c("day", "Wind"), crs = 28992)
  plain <- given_fit(Temp ~ day + Wind, data, mean = ~ day + Wind)
  for (mean in c(~geometry, ~ sf::st_coordinates(geometry))) {
    fit <- given_fit(Temp ~ geometry, points[1:30, ], mean = mean)
    fit <- add_observations(fit, points[31:40, ])
    expect_close(coef(fit), coef(plain))
    expect_close(predict(fit, points[7, ])$mean, predict(plain, data[7, ])$mean)
  }
})

test_that("an expression that fails is named", {
  data <- transform(early_air(), f = factor(day))
  expect_refusal(plug_in_fit(Temp ~ log(f), data), "`log\\(f\\)` cannot be evaluated")
  expect_refusal(plug_in_fit(Temp ~ s(day), data), "list it bare")
})

test_that("a row's value does not depend on the rows beside it", {
  data <- transform(early_air(), time = as.POSIXct("2024-01-01", tz = "UTC") + 3600 * day)
  fit <- given_fit(Temp ~ I((day - day[1]) / length(day)), data, mean = ~ ecdf(Wind)(Wind))
  expect_close(predict(fit, data[25, ])$mean, predict(fit)$mean[25])
  expressions <- c(
    "seq_along(day)",
    "rank(Wind)",
    "cumsum(Wind)",
    "c(0, diff(Wind))",
    "ave(Wind, day %/% 7)",
    "as.numeric(factor(Wind))",
    "as.numeric(time - time[1])"
  )
  for (text in expressions) {
    expect_refusal(given_fit(stats::reformulate(text, "Temp"), data), "depends on other rows")
    expect_refusal(given_fit(Temp ~ day, data, mean = stats::reformulate(text)), "other rows")
  }
})

test_that("a function of the response that is not undone says so", {
  expect_warning(given_fit(asinh(Temp) ~ day, early_air()), "`asinh\\(Temp\\)` is not inverted")
  expect_warning(given_fit(log(Temp + 1) ~ day, early_air()), "`Temp \\+ 1` is not inverted")
  expect_silent(given_fit(cbind(z = asinh(Temp), as.numeric(Wind), Temp / Wind) ~ day, early_air()))
})

test_that("columns with units are converted to those of the fit", {
  skip_if_not_installed("units")
  in_unit <- function(x, unit) units::set_units(x, unit, mode = "standard")
  km <- transform(f_long, x = in_unit(x, "km"), y = in_unit(y, "kg"))
  m <- transform(f_long, x = in_unit(1000 * x, "m"), y = in_unit(1000 * y, "g"))
  fit <- f_frame_fit(km)
  expect_digits(predict(fit, m)$mean, c(1.003599, 1.980275, 0.493329))
  expect_close(log_predictive_density(fit, m), log_predictive_density(f_frame_fit(), f_long))
  expect_digits(logLik(add_observations(f_frame_fit(km[-2, ]), m[2, ])), -3.806871)
  expect_digits(logLik(add_observations(f_frame_fit(km[-2, ]), f_long[2, ])), -3.806871)
  expect_digits(logLik(refit_at(fit, data = transform(km, x = m$x))), -3.806871)
  expect_close(ggplot2::layer_data(plot(fit, newdata = m, outputs = "y1"), 3)$x, 0:1)
  expect_close(
    predict(update(fit, mean = ~ 0 + offset(x)), m)$mean,
    predict(update(f_frame_fit(), mean = ~ 0 + offset(x)))$mean
  )
  expect_refusal(predict(fit, data.frame(x = in_unit(1, "s"))), "in s, which cannot be converted")
  expect_refusal(predict(f_frame_fit(), m), "in m, but must be plain")
  expect_refusal(predict(fit, threshold = in_unit(1, "g")), "`threshold` is in g")
  expect_refusal(gp_stack_outputs(km["x"], f_y), "is in km")
})

test_that("starting values are converted to the unit of the inputs", {
  hours <- transform(f_long, x = as.difftime(x, units = "hours"))
  minutes <- transform(f_long, x = as.difftime(60 * x, units = "mins"))
  fit <- f_frame_fit(hours)
  expect_digits(logLik(refit_at(fit, data = minutes)), -3.806871)
  hour <- as.difftime(c(length_scale = 1), units = "hours")
  start <- c(list(length_scale = hour), f_start[-1])
  expect_digits(logLik(update(fit, data = minutes, start = start)), -3.806871)
  expect_close(coef(update(fit, data = minutes, start = hour))[[1]], 60)
  expect_refusal(update(fit, start = list(noise = hour)), "`noise` is a difftime")
})

test_that("delays are printed in one unit", {
  data <- transform(air()[1:20, ], time = as.POSIXct("2024-01-01", tz = "UTC") + 3600 * day)
  start <- c("delay[Temp]" = 5400, "delay[Ozone]" = 18000)
  fit <- plug_in_fit(
    cbind(Wind, Temp, Ozone) ~ time,
    data,
    delay = TRUE,
    start = start,
    optimize = FALSE
  )
  expect_output(print(fit), "1.5 hours.*5 hours")
})

test_that("a known variance is converted to the square of its response's unit", {
  skip_if_not_installed("units")
  data <- transform(f_long, y = with_unit(y, "m"), v = with_unit(c(0, 2400, 0), "cm^2"))
  fit <- update(f_frame_fit(data), known_variance = "v")
  latent <- predict(fit, data.frame(x = 1), type = "latent")
  expect_digits(latent$sd^2, c(0.184138, 0.191512))
  in_mm <- transform(data, v = with_unit(v, "mm^2"))
  plain <- transform(f_long, v = c(0, 0.24, 0))
  expected <- log_predictive_density(update(fit, data = plain), plain)
  expect_close(log_predictive_density(fit, in_mm), expected)
  expect_refusal(
    update(fit, data = transform(data, v = with_unit(1:3, "cm"))),
    "standard deviation"
  )
  expect_refusal(update(fit, transform = "log"), "transformed scale")
  expect_refusal(update(fit, data = transform(data, y = f_y)), "must be plain")
})

test_that("a start is converted between the units of two CRSs", {
  skip_if_not_installed("sf")
  points <- sf::st_as_sf(
    transform(air()[1:20, ], e = 3e5 + day),
    coords = c("e", "Wind"),
    crs = 32118
  )
  metres <- plug_in_fit(Temp ~ geometry, points)
  feet <- update(metres, data = sf::st_transform(points, 2263), start = metres, optimize = FALSE)
  expect_close(coef(feet)[[1]] / coef(metres)[[1]], 3937 / 1200, 1e-9)
})

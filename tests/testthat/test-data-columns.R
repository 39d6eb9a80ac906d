# Data as people have it.

clean <- function() transform(sines()[c("x", "output", "y")], x = round(1000 * x))

expect_same_fit <- function(fit, expected = plug_in_fit(y ~ x, clean(), "output")) {
  expect_close(logLik(fit), logLik(expected), 1e-9)
  expect_close(coregionalization_matrix(fit), coregionalization_matrix(expected)[[1]], 1e-4)
}

test_that("the container, order and types of the data do not matter", {
  withr::local_seed(1)
  data <- clean()
  forms <- list(
    transform(data, x = as.integer(x)),
    transform(data, output = factor(output, c("y0", "y1", "y2"))),
    transform(data, output = c(y1 = 2, y2 = 10)[output]),
    data[sample(150), ],
    rbind(NA, data, NA),
    as.list(data),
    rbind(data, data.frame(x = NA, output = "", y = NA))
  )
  if (rlang::is_installed("tibble")) {
    forms <- c(forms, list(tibble::as_tibble(data)))
  }
  if (rlang::is_installed("data.table")) {
    forms <- c(forms, list(data.table::as.data.table(data)))
  }
  for (form in forms) {
    expect_same_fit(expect_silent(plug_in_fit(y ~ x, form, "output")))
  }
})

test_that("names stay text", {
  data <- clean()
  data$output <- c(y1 = "100% {stop('a')}", y2 = "z\u00e9ro %s [1]")[data$output]
  names(data) <- c("depth {m} %d", "which one", "stop('b')")
  fit <- plug_in_fit(`stop('b')` ~ `depth {m} %d`, data, "which one")
  expect_same_fit(fit)
  expect_identical(names(predict(fit))[1], "depth {m} %d")
  expect_output(print(summary(fit)), "100% {stop('a')}", fixed = TRUE)
  expect_s3_class(ggplot2::ggplot_build(plot(fit)), "ggplot_built")
  expect_refusal(predict(fit, outputs = "{stop()} %s"), "\\{stop\\(\\)\\} %s")
})

test_that("dates and times are inputs, in their own units", {
  data <- clean()
  expected <- plug_in_fit(y ~ x, data, "output")
  origin <- as.POSIXct("2024-03-01", tz = "UTC")
  forms <- list(
    days = function(x) as.Date(origin) + x,
    hours = function(x) as.difftime(x, units = "hours"),
    mins = function(x) origin + 2 * x
  )
  for (unit in names(forms)) {
    fit <- plug_in_fit(y ~ x, transform(data, x = forms[[unit]](x)), "output")
    expect_same_fit(fit, expected)
    expect_output(print(fit), paste0("length_scale\\[x\\] +[0-9.]+ ", unit))
    new <- forms[[unit]](700)
    if (unit == "mins") {
      attr(new, "tzone") <- "Asia/Tokyo"
    }
    if (unit == "hours") {
      units(new) <- "weeks"
    }
    expect_close(
      predict(fit, data.frame(x = new))$mean,
      predict(expected, data.frame(x = 700))$mean,
      1e-5
    )
  }
  expect_refusal(predict(fit, data.frame(x = as.Date(origin))), "must be a POSIXct")
  expect_refusal(update(fit, kernel = matern32_kernel(length_scale = 2)), "as.difftime")
  given <- update(
    fit,
    kernel = matern32_kernel(length_scale = as.difftime(2, units = "hours")),
    optimize = FALSE
  )
  expect_identical(coef(given)[[1]], 7200)
})

test_that("a ts matrix brings its time", {
  series <- cbind(men = datasets::mdeaths, women = datasets::fdeaths)
  table <- data.frame(series, time = c(stats::time(series)))
  expect_same_fit(
    plug_in_fit(cbind(men, women) ~ time, series),
    plug_in_fit(cbind(men, women) ~ time, table)
  )
})

test_that("text is never taken for numbers", {
  hints <- c("1,5" = "dec = ", "<0.2" = "censored", "n/a" = "na.strings", "2024-01-31" = "as.Date")
  for (value in names(hints)) {
    for (column in c("x", "y")) {
      for (type in list(as.character, factor)) {
        data <- clean()
        data[[column]] <- type(replace(data[[column]], 7, value))
        expect_refusal(
          plug_in_fit(y ~ x, data, "output"),
          sprintf("\"%s\" is .*row 7 has \"%s\".*\n.*%s", column, value, hints[value])
        )
      }
    }
  }
  expect_refusal(
    plug_in_fit(cbind(Temp, Wind) ~ day, transform(air(), Wind = factor(Wind))),
    "\"Wind\" is a factor"
  )
  expect_refusal(
    plug_in_fit(
      Temp ~ day,
      transform(air(), Wind = sub(".", ",", Wind, fixed = TRUE)),
      mean = ~Wind
    ),
    "7,4"
  )
})

test_that("ambiguous or impossible values are named", {
  edited <- function(column, value) `[<-`(clean(), 7, column, value)
  expect_refusal(plug_in_fit(y ~ x, edited("output", "Y1"), "output"), "\"Y1\", \"y1\".*case")
  expect_refusal(plug_in_fit(y ~ x, edited("output", "y1 "), "output"), "\"y1 \"")
  expect_refusal(plug_in_fit(y ~ x, edited("y", Inf), "output"), "\"y\" has the value Inf in row 7")
  expect_refusal(
    plug_in_fit(y ~ x, edited("x", -Inf), "output"),
    "\"x\" has the value -Inf in row 7"
  )
  expect_refusal(
    plug_in_fit(log(y) ~ x, clean(), "output"),
    "\"y1\" has the value -0.8.* row 1, which has no log"
  )
  expect_refusal(predict(f_frame_fit(), data.frame(x = 1, output = "y3")), "unknown output, \"y3\"")
  x <- 1
  expect_refusal(predict(f_frame_fit(), data.frame(z = 1)), "no column \"x\"")
})

test_that("a missing input beside a response is dropped, as na.action says", {
  data <- clean()
  data$x[c(7, 9)] <- NA
  expect_warning(
    fit <- plug_in_fit(y ~ x, data, "output"),
    "2 observed values.*\"x\"",
    class = "coregp_warning"
  )
  expect_same_fit(fit, plug_in_fit(y ~ x, data[-c(7, 9), ], "output"))
  expect_refusal(plug_in_fit(y ~ x, data, "output", na.action = na.fail), "\"x\"")
  excluded <- suppressWarnings(plug_in_fit(y ~ x, data, "output", na.action = na.exclude))
  expect_identical(which(is.na(residuals(excluded))), c(7L, 9L))
  expect_identical(which(is.na(predict(fit, data)$mean)), c(7L, 9L))
})

test_that("longitude and latitude are on the sphere", {
  data <- data.frame(lon = c(179.5, -179.5, 0, 120), lat = c(0, 0, 90, 90), y = 1:4)
  fit <- plug_in_fit(
    y ~ lon + lat,
    data,
    kernel = matern12_kernel(length_scale = 100),
    lonlat = TRUE,
    optimize = FALSE
  )
  correlation <- stats::cov2cor(evaluate_kernel(fit$kernel, fit$model$observations$x))
  expect_digits(correlation[cbind(c(1, 3), c(2, 4))], c(exp(-1.11195), 1), 4)
  expect_output(print(fit), "100 km")
  expect_warning(plug_in_fit(y ~ lon + lat, data, optimize = FALSE), "lonlat = TRUE")
  expect_refusal(
    plug_in_fit(y ~ u + v, transform(data, u = lat, v = lon), lonlat = TRUE),
    "not a latitude"
  )
})

test_that("sf points go in and come out", {
  skip_if_not_installed("sf")
  data <- datasets::quakes[1:80, ]
  points <- sf::st_as_sf(data, coords = c("long", "lat"), crs = 4326)
  fit <- plug_in_fit(cbind(depth, mag) ~ geometry, points)
  plain <- plug_in_fit(cbind(depth, mag) ~ long + lat, data, lonlat = TRUE)
  expect_same_fit(fit, plain)
  predicted <- predict(fit, points[1:3, ])
  expect_s3_class(predicted, "sf")
  expect_identical(sf::st_crs(predicted), sf::st_crs(points))
  expect_close(predicted$mean, predict(plain, data[1:3, ])$mean, 1e-6)
  expect_identical(
    nobs(add_observations(update(fit, data = points[1:70, ]), points[71:80, ])),
    160L
  )
  expect_refusal(predict(fit, sf::st_transform(points, 3832)), "CRS")
  expect_warning(plug_in_fit(mag ~ depth, points), "leaves them out")
  expect_refusal(
    plug_in_fit(mag ~ geometry, sf::st_buffer(sf::st_transform(points, 3832), 1)),
    "POLYGON"
  )
})

test_that("a series whose name starts with `time` is not the time", {
  series <- stats::ts(cbind(y = sin(1:12), timely = cos(1:12)), start = 2001)
  expect_equal(predict(plug_in_fit(y ~ time, series, optimize = FALSE))$time, 2001:2012)
})

test_that("outputs are paired by name, and a name that fits none is refused", {
  wide <- data.frame(x = 0:1)
  wide$y <- cbind(y1 = c(1, 2), y2 = c(0.5, NA))
  fit <- f_frame_fit(wide, output = NULL)
  new <- data.frame(x = 1)
  expect_refusal(predict(fit, data.frame(x = 1, output = c("y1", "y22"))), "Did you mean .y2")
  expect_refusal(log_predictive_density(fit, new, cbind(y2 = 1, y11 = NA)), "Did you mean .y1")
  expect_refusal(gp_stack_outputs(list(b = 1, aa = 2), list(a = 1, b = 2)), "Did you mean .a")
  new$y <- cbind(y2 = 1, y1 = NA)
  expect_digits(log_predictive_density(fit, new), -0.118930)
})

test_that("no column of a prediction is hidden by another of its name", {
  expect_refusal(plug_in_fit(y ~ log(sd), transform(clean(), sd = x + 1), "output"), "\"sd\"")
  expect_refusal(
    predict(f_frame_fit(), data.frame(x = 1:2, upper = TRUE), average_by = "upper"),
    "upper"
  )
})

test_that("a latitude in the place of the longitude is refused, also where it could be either", {
  data <- data.frame(site_lat = 1:4, across = c(5, 9, 7, 6), y = 1:4)
  expect_refusal(plug_in_fit(y ~ site_lat + across, data, lonlat = TRUE), "longitude comes first")
})

test_that("a column may be a data frame", {
  data <- f_long
  data$notes <- data.frame(a = 1:3, b = 4:6)
  expect_identical(augment(f_frame_fit(data))$notes$b, 4:6)
  expect_digits(logLik(add_observations(f_frame_fit(data[-2, ]), f_long[2, ])), -3.806871)
})

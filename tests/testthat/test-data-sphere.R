as_points <- function(data, coords = c("lon", "lat"), crs = 4326) {
  sf::st_as_sf(data, coords = coords, crs = crs)
}

pacific <- function(n = 40) {
  data <- data.frame(lon = runif(n, 170, 190), lat = runif(n, -20, 0))
  cbind(data, v = data$lon / 2 + rnorm(n, sd = 0.1))
}

test_that("longitude and latitude are found by name, in any order and unit", {
  withr::local_seed(1)
  data <- transform(pacific(), depth = runif(40))
  fit <- plug_in_fit(v ~ lon + lat + depth, data, lonlat = TRUE, optimize = FALSE)
  expect_close(fitted(refit_at(fit, v ~ depth + lat + lon)), fitted(fit))
  expect_warning(plug_in_fit(v ~ lat + lon, data), "\"lon\", \"lat\" look like degrees")
  searched <- auto_coregp(v ~ lat + lon, data, time_limit = 0, trace = FALSE)
  expect_identical(searched$frame$axes[[1]]$kind, "sphere")
  expect_identical(plot(searched)$labels[c("x", "y")], list(x = "lon", y = "lat"))

  skip_if_not_installed("units")
  radians <- transform(data, lon = with_unit(lon * pi / 180, "rad"), lat = with_unit(lat, "degree"))
  expect_close(mean_at(refit_at(fit, data = radians), radians[1:3, ]), fitted(fit)[1:3])
  expect_refusal(update(fit, data = transform(data, lon = with_unit(lon, "m"))), "be an angle")
})

test_that("a trend gives one place one prediction, across the date line too", {
  withr::local_seed(1)
  data <- pacific()
  wrapped <- transform(data, lon = (lon + 180) %% 360 - 180)
  new <- data.frame(lon = c(185, -175), lat = -10)
  expected <- plug_in_fit(v ~ lon + lat, data, mean = ~ lon + lat, lonlat = TRUE)
  expect_digits(mean_at(expected, new) / 92.5, c(1, 1), 2)
  expect_close(coef(refit_at(expected, data = wrapped)), coef(expected))

  skip_if_not_installed("sf")
  for (mean in c(~geometry, ~ sf::st_coordinates(geometry))) {
    fit <- plug_in_fit(v ~ geometry, as_points(wrapped), mean = mean)
    expect_close(mean_at(fit, as_points(new)), mean_at(expected, new), 1e-5)
  }
})

test_that("heights above the sphere are an input", {
  skip_if_not_installed("sf")
  withr::local_seed(1)
  data <- transform(pacific(), Z = runif(40, -300, 0))
  data$v <- 10 - data$Z / 30 + rnorm(40, sd = 0.1)
  points <- as_points(data, c("lon", "lat", "Z"))
  fit <- plug_in_fit(v ~ geometry, points)
  plain <- plug_in_fit(v ~ lon + lat + Z, data, lonlat = TRUE)
  expect_close(mean_at(fit, points[1:3, ]), mean_at(plain, data[1:3, ]), 1e-6)
  expect_s3_class(ggplot2::ggplot_build(plot(fit)), "ggplot_built")
  expect_refusal(predict(fit, as_points(data)), "3 coordinates")
  flat <- as_points(transform(data, Z = 0), c("lon", "lat", "Z"))
  expect_length(mean_at(expect_silent(plug_in_fit(v ~ geometry, flat)), as_points(data)), 40)
})

test_that("an empty geometry of any type is a missing place", {
  skip_if_not_installed("sf")
  withr::local_seed(1)
  data <- transform(pacific(12), z = 1:12)
  for (coords in list(c("lon", "lat"), c("lon", "lat", "z"))) {
    points <- as_points(data, coords)
    expected <- plug_in_fit(v ~ geometry, points[-1, ], mean = ~geometry, optimize = FALSE)
    for (empty in list(sf::st_point(), sf::st_geometrycollection(), sf::st_polygon())) {
      gappy <- data["v"]
      gappy$geometry <- sf::st_sfc(c(list(empty), unclass(points$geometry)[-1]), crs = 4326)
      expect_warning(fit <- update(expected, data = gappy), "Dropped 1 .*\"geometry\"")
      expect_close(logLik(fit), logLik(expected))
      expect_identical(is.na(mean_at(fit, gappy[1:2, ])), c(TRUE, FALSE))
      expect_identical(mean_at(fit, gappy[1, ]), NA_real_)
    }
  }
})

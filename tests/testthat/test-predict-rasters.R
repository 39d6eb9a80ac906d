field_samples <- function() {
  withr::local_seed(1)
  data <- data.frame(x = runif(30, 0, 30), y = runif(30, 0, 20), height = runif(30))
  data$soil <- factor(rep(c("clay", "sand"), 15))
  data$a <- exp(sin(data$x / 5) + data$height + rnorm(30, sd = 0.1))
  data$b <- cos(data$y / 5) + rnorm(30, sd = 0.1)
  data
}

square_at <- function(west, east, south = 0, north = 20) {
  sf::st_polygon(list(cbind(c(west, east, east, west, west), c(south, south, north, north, south))))
}

test_that("a terra raster gives the predictions of its cells, in any tiles", {
  skip_if_not_installed("terra")
  skip_if_not_installed("sf")
  data <- field_samples()
  raster <- terra::rast(terra::ext(0, 30, 0, 20), resolution = 1, crs = "EPSG:28992", nlyrs = 2)
  terra::values(raster) <- cbind(replace(1:600 / 600, c(1:150, 333), NA), rep(1:2, 300))
  raster <- terra::categories(raster, 2, data.frame(id = 1:2, soil = c("sand", "clay")))
  names(raster) <- c("height", "soil")
  cells <- terra::as.data.frame(raster, xy = TRUE, na.rm = FALSE)
  points <- function(table) sf::st_as_sf(table, coords = c("x", "y"), crs = 28992)
  fit_to <- function(...) plug_in_fit(..., mean = ~ height + soil, optimize = FALSE)
  plain <- fit_to(cbind(log(a), b) ~ y + x, data)
  mapped <- fit_to(cbind(log(a), b) ~ geometry, points(data))
  mapped$control$memory_limit <- 1e6
  for (case in list(list(plain, cells), list(mapped, points(cells)))) {
    result <- predict(case[[1]], raster, threshold = 1)
    expected <- predict(case[[1]], case[[2]], threshold = 1)
    expect_true(terra::compareGeom(result, raster))
    expect_equal(c(terra::values(result[[c("a_mean", "b_mean")]])), expected$mean)
    expect_equal(c(terra::values(result[[c("a_exceedance", "b_exceedance")]])), expected$exceedance)
  }
  for (own in list(list(mean = ~geometry), list(noise = ~geometry))) {
    fit <- do.call(plug_in_fit, c(list(b ~ geometry, points(data)), own))
    expect_equal(
      c(terra::values(predict(fit, terra::rast(raster))$b_upper)),
      predict(fit, points(cells))$upper
    )
  }
  sloped <- plug_in_fit(b ~ geometry + height, points(data), optimize = FALSE)
  expect_equal(
    c(terra::values(predict(sloped, raster, derivative = "height")$b_mean)),
    predict(sloped, points(cells), derivative = "height")$mean
  )
  expect_named(
    predict(plain, raster, "b"),
    paste0("b_", c("mean", "sd", "median", "lower", "upper"))
  )
  expect_equal(
    predict(plain, raster, average_by = "soil")$mean,
    predict(plain, na.omit(cells), average_by = "soil")$mean
  )
  expect_error(predict(plain, raster[["soil"]]), "no layer \"height\"")
  bare <- plug_in_fit(b ~ x + y, data, optimize = FALSE)
  expect_identical(c(is.na(terra::values(predict(bare, raster)$b_sd))), is.na(cells$height))
  expect_false(anyNA(terra::values(predict(bare, terra::rast(raster)))))
  expect_error(predict(plug_in_fit(b ~ x, data, optimize = FALSE), raster), "two coordinates")
  terra::crs(raster) <- "EPSG:32631"
  expect_error(predict(mapped, raster), "CRS of the fit")
})

test_that("a stars raster does too, with its further dimensions as inputs", {
  skip_if_not_installed("stars")
  data <- transform(field_samples(), day = as.Date("2020-01-01") + 0:2)
  cells <- expand.grid(x = 1:6 * 5, y = 4:1 * 5, day = as.Date("2020-01-01") + 0:1)
  cells$height <- c(NA, 2:48 / 48)
  raster <- stars::st_as_stars(cells, dims = c("x", "y", "day"))
  fit <- plug_in_fit(b ~ x + y + day, data, mean = ~height, optimize = FALSE)
  result <- predict(fit, raster)
  expect_identical(stars::st_dimensions(result), stars::st_dimensions(raster))
  expect_equal(c(result$b_mean), predict(fit, cells)$mean)
})

test_that("polygons average the points in them, and share none on a border", {
  skip_if_not_installed("sf")
  fit <- plug_in_fit(cbind(log(a), b) ~ x + y, field_samples(), optimize = FALSE)
  grid <- expand.grid(x = 0:6 * 5, y = 0:4 * 5)
  halves <- sf::st_sfc(square_at(0, 15), square_at(15, 30))
  columns <- function(table) as.list(table)[c("output", "mean", "sd", "lower")]
  expect_equal(
    columns(predict(fit, grid, average_by = halves)),
    columns(predict(fit, grid, average_by = grid$x >= 15))
  )
  zones <- sf::st_sf(
    zone = c("far", "inner", "all"),
    geometry = sf::st_sfc(square_at(50, 60), square_at(4, 11, -1, 21), square_at(-1, 31, -1, 21))
  )
  expect_warning(
    result <- predict(fit, grid, "a", average_by = zones),
    "1 polygon, such as number 1"
  )
  expect_s3_class(result, "sf")
  expect_identical(result$zone, zones$zone)
  each <- predict(fit, grid, "a")$mean
  expect_equal(result$mean, c(NA, mean(each[grid$x %in% c(5, 10)]), mean(each)))
  expect_error(predict(fit, grid, average_by = zones[1, ]), "any polygon")
  expect_error(predict(fit, grid, average_by = sf::st_centroid(halves)), "must hold polygons")
  expect_error(predict(fit, average_by = halves), "need `newdata`")
})

test_that("a zone's total weights the cells of a raster", {
  skip_if_not_installed("terra")
  skip_if_not_installed("sf")
  fit <- plug_in_fit(log(a) ~ x + y, field_samples(), optimize = FALSE)
  raster <- terra::rast(
    terra::ext(0, 30, 0, 20),
    resolution = 5,
    crs = "",
    names = "area",
    vals = 1:24
  )
  cells <- subset(terra::as.data.frame(raster, xy = TRUE), x < 10)
  zone <- sf::st_sfc(square_at(0, 10))
  total <- predict(
    fit,
    raster,
    type = "expected",
    average_by = zone,
    total = TRUE,
    weights = "area"
  )
  amounts <- cells$area * predict(fit, cells, type = "expected")$mean
  of_logs <- predict_covariance(fit, cells, type = "latent")
  expect_equal(total$mean, sum(amounts))
  expect_equal(total$sd^2, c(amounts %*% expm1(of_logs) %*% amounts))
  whole <- predict(fit, raster, type = "expected", total = TRUE)
  expect_equal(whole$mean, sum(terra::values(predict(fit, raster, type = "expected")$a_mean)))
})

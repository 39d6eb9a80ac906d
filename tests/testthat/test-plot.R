panels <- function(plot) nrow(ggplot2::ggplot_build(plot)$layout$layout)

test_that("one input gives a band for each output, around predict()'s means", {
  fit <- coregp(
    cbind(log(Ozone), Temp) ~ day,
    transform(air(), day = as.Date("1973-04-30") + day),
    mean = ~Wind
  )
  expect_identical(panels(plot(fit)), 2L)
  new <- fit$data[1:20, ]
  band <- ggplot2::layer_data(plot(fit, type = "response", newdata = new), 1)
  expect_equal(band$ymax, predict(fit, new)$upper)
  expect_identical(panels(plot(f_matrix_fit(), outputs = "y2")), 1L)
})

test_that("two inputs give maps, and more give slices", {
  expect_identical(
    panels(plot(coregp(cbind(Ozone, Solar.R) ~ Wind + Temp, air(), optimize = FALSE))),
    4L
  )
  expect_identical(
    panels(plot(coregp(cbind(Ozone, Solar.R) ~ Wind + Temp + day, air(), optimize = FALSE))),
    6L
  )
  skip_if_not_installed("sf")
  points <- sf::st_as_sf(datasets::quakes[1:50, ], coords = c("long", "lat"), crs = 4326)
  expect_identical(panels(plot(coregp(cbind(depth, mag) ~ geometry, points, optimize = FALSE))), 4L)
})

test_that("heat maps are labelled with their values", {
  fit <- f_frame_fit()
  expect_identical(ggplot2::layer_data(plot(fit, "B"), 2)$label, c("1.1", "0.5", "0.5", "0.45"))
  expect_identical(
    ggplot2::layer_data(plot(fit, "correlation"), 2)$label,
    c("1.00", "0.71", "0.71", "1.00")
  )
})

test_that("variograms match their definition", {
  fit <- coregp(cbind(Wind, Temp) ~ day, air()[1:45, ], kernel = matern12_kernel())
  expect_identical(panels(plot(fit, "variogram")), 3L)
  expect_identical(panels(plot(fit, "cv")), 2L)
  cross <- subset(variogram_table(fit, 1:2), first != second & distance == 1)
  expect_equal(cross$empirical, mean(diff(fit$data$Wind) * diff(fit$data$Temp)) / 2)
  expect_equal(
    cross$fitted,
    coregionalization_matrix(fit)[[1]][1, 2] * (1 - exp(-1 / coef(fit)[[1]]))
  )
})

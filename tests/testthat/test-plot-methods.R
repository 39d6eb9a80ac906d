panels <- function(plot) nrow(ggplot2::ggplot_build(plot)$layout$layout)

test_that("one input gives a band for each output, around predict()'s means", {
  fit <- plug_in_fit(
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
    panels(plot(plug_in_fit(cbind(Ozone, Solar.R) ~ Wind + Temp, air(), optimize = FALSE))),
    4L
  )
  expect_identical(
    panels(plot(plug_in_fit(cbind(Ozone, Solar.R) ~ Wind + Temp + day, air(), optimize = FALSE))),
    6L
  )
  skip_if_not_installed("sf")
  points <- sf::st_as_sf(datasets::quakes[1:50, ], coords = c("long", "lat"), crs = 4326)
  expect_identical(
    panels(plot(plug_in_fit(cbind(depth, mag) ~ geometry, points, optimize = FALSE))),
    4L
  )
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
  fit <- plug_in_fit(cbind(Wind, Temp) ~ day, air()[1:45, ], kernel = matern12_kernel())
  expect_identical(panels(plot(fit, "variogram")), 3L)
  expect_identical(panels(plot(fit, "cv")), 2L)
  cross <- subset(variogram_table(fit, 1:2), first != second & distance == 1)
  expect_equal(cross$empirical, mean(diff(fit$data$Wind) * diff(fit$data$Temp)) / 2)
  expect_equal(
    cross$fitted,
    coregionalization_matrix(fit)[[1]][1, 2] * (1 - exp(-1 / coef(fit)[[1]]))
  )
})

test_that("inputs and covariates that are not plain numbers are drawn", {
  data <- transform(air()[1:60, ], g = day %% 2, windy = Wind > 10)
  data$text <- format(as.Date("1973-04-30") + data$day)
  drawn <- function(...) {
    ggplot2::ggplot_build(plot(plug_in_fit(..., data = data, optimize = FALSE)))
  }
  fit <- plug_in_fit(Temp ~ day, data, mean = ~ factor(g), optimize = FALSE)
  curve <- plot(fit)$data
  expect_close(curve$mean, predict(fit, data.frame(day = curve$day, g = 0), type = "latent")$mean)
  expect_setequal(drawn(Temp ~ day + g, mean = ~ factor(g))$plot$data$g, 0:1)
  expect_setequal(drawn(Temp ~ day + windy)$plot$data$windy, 0:1)
  expect_identical(drawn(Temp ~ as.Date(text))$plot$data$text, as.Date(data$text))
  slices <- drawn(Temp ~ as.Date(text) + windy + Wind, mean = ~windy)$plot$data
  expect_close(slices$position[1:62], c(0:59, 0:1))
  expect_refusal(plot(update(fit, ~ . + Wind + g), newdata = data), "one or two inputs")
})

test_that("a map across the date line covers only the data", {
  data <- transform(datasets::quakes[1:40, ], lon = ifelse(long > 180, long - 360, long))
  fit <- plug_in_fit(depth ~ lon + lat, data, lonlat = TRUE, optimize = FALSE)
  expect_close(range(plot(fit)$data$lon), range(data$long))
  expect_close(ggplot2::layer_data(plot(fit), 2)$x, rep(data$long, 2))
  skip_if_not_installed("sf")
  points <- sf::st_as_sf(data, coords = c("lon", "lat"), crs = 4326)
  fit <- plug_in_fit(depth ~ geometry, points, optimize = FALSE)
  expect_close(range(plot(fit)$data$.x), range(data$long))
})

test_that("thinning keeps the extremes, and the caption says so", {
  withr::local_seed(1)
  data <- data.frame(t = 1:12000, y = sin(1:12000 / 500) + rnorm(12000, sd = 0.1))
  spikes <- c(777, 778, 9001)
  data$y[spikes] <- c(9, -9, 0.9)
  fit <- plug_in_fit(y ~ t, data[sample(12000), ], optimize = FALSE)
  drawn <- drawn_points(plot(fit))
  expect_lte(nrow(drawn), 5000)
  expect_true(all(spikes %in% drawn$x))
  expect_match(plot(fit)$labels$caption, "Thinned to .* of 12,000 values, keeping the extremes")
  expect_equal(range(drawn_points(plot(fit, "cv"))$y), c(-9, 9))
})

test_that("the caption names the covariates that are held", {
  data <- transform(air()[1:31, ], sky = rep_len(c("clear", "clear", "dull"), 31))
  fit <- plug_in_fit(Temp ~ day, data, mean = ~ day + Wind + sky, optimize = FALSE)
  expect_match(plot(fit)$labels$caption, "held at typical values: Wind = 11.5, sky = clear$")
  expect_no_match(plot(fit, newdata = data)$labels$caption, "held")
})

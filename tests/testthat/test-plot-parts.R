# nolint start: object_usage_linter.
station_fit <- function() {
  withr::local_seed(1)
  stations <- cbind(plane(8), name = LETTERS[1:8])
  data <- merge(stations, data.frame(date = as.Date("2020-01-01") + 0:9))[-(1:3), ]
  data$u <- data$a + sin(as.double(data$date)) + rnorm(77, sd = 0.1)
  data$v <- data$b - data$u + rnorm(77, sd = 0.1)
  kernel <- list(
    select_dimensions(matern32_kernel(), c("a", "b")),
    select_dimensions(matern32_kernel(), "date")
  )
  plug_in_fit(cbind(u, v) ~ a + b + date, data, kernel = kernel, rank = 1)
}

drawn <- function(plot) {
  testthat::expect_no_warning(ggplot2::ggplot_build(plot))
  plot$data
}
# nolint end

test_that("the plot of stations shows each place's own predictions and data", {
  fit <- station_fit()
  places <- rbind(fit$data[1, c("a", "b")], data.frame(a = 0.5, b = 0.25))
  plot <- plot(fit, "stations", newdata = places)
  table <- drawn(plot)
  expect_identical(
    levels(table$output),
    paste(c("u", "v"), "at", rep(c("name = D", "a = 0.5, b = 0.25"), each = 2))
  )
  own <- table[as.integer(table$output) == 4, ]
  expect_equal(own$mean, predict(fit, cbind(a = 0.5, b = 0.25, own["date"]), "v", "latent")$mean)
  points <- plot$layers[[2]]$data
  expect_equal(points$.value[as.integer(points$output) == 2], fit$data$v[fit$data$name == "D"])
  expect_identical(nlevels(drawn(plot(fit, "stations", outputs = "u"))$output), 6L)
  expect_error(plot(fit, "stations", newdata = data.frame(a = 1)), "lacks")
  expect_error(plot(coregp(mpg ~ wt, mtcars), "stations"), "is time")
})

test_that("`at` holds inputs, and the plot is of the rest", {
  fit <- station_fit()
  day <- as.Date("2020-01-04")
  map <- drawn(plot(fit, outputs = "u", at = list(date = day)))
  expect_equal(map$mean, predict(fit, cbind(map[c("a", "b")], date = day), "u", "latent")$mean)
  curve <- plot(fit, outputs = "u", at = as.list(fit$data[1, c("a", "b")]))
  expect_equal(curve$layers[[2]]$data$.value, fit$data$u[fit$data$name == "D"])
  expect_error(plot(fit, at = list(depth = 1)), "unknown input")
  expect_error(plot(fit, at = list(a = 1:2)), "one value")
})

test_that("the plots of terms and factors show what predict() and latent_factors() give", {
  fit <- station_fit()
  terms <- drawn(plot(fit, "terms", outputs = "v"))
  expect_identical(levels(terms$output), c("term1", "term2"))
  own <- terms[terms$output == "term2", ]
  expect_equal(own$upper, predict(fit, own[c("a", "b", "date")], "v", terms = "term2")$upper)
  factors <- drawn(plot(fit, "factors"))
  expect_equal(factors$mean, latent_factors(fit, own[c("a", "b", "date")])$factors$mean)
  map <- drawn(plot(fit, "terms", at = list(date = as.Date("2020-01-04"))))
  expect_setequal(as.character(map$output), c("u: term1", "v: term1"))
})

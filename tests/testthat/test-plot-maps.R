quake_fit <- function() {
  coregp(cbind(depth, mag) ~ long + lat, quakes[1:60, ], lonlat = TRUE, optimize = FALSE)
}

drawn_text <- function(plot) {
  withr::local_pdf(NULL)
  labels <- function(grob) c(grob$label, unlist(lapply(c(grob$grobs, grob$children), labels)))
  unname(labels(ggplot2::ggplotGrob(plot)))
}

test_that("each map has a colour bar in its own units", {
  fit <- quake_fit()
  plot <- plot(fit)
  expect_identical(levels(plot$data$.panel), c("depth: mean", "mag: mean", "depth: sd", "mag: sd"))
  text <- drawn_text(plot)
  for (values in split(plot$data$.value, plot$data$.panel)) {
    numbers <- suppressWarnings(as.double(text))
    expect_gte(sum(numbers >= min(values) & numbers <= max(values), na.rm = TRUE), 2)
  }
  titles <- wrapped_titles(c("Cd", "Hippoglossoides_platessoides: mean"), 6)
  expect_identical(titles, c("Cd", "Hippoglossoides_\nplatessoides:\nmean"))
})

test_that("exceedance maps show predict()'s probabilities", {
  fit <- quake_fit()
  new <- expand.grid(long = 170:175, lat = -20:-15)
  plot <- plot(fit, "exceedance", newdata = new, threshold = c(mag = 4.5))
  expect_equal(plot$data$.value, predict(fit, new, "mag", "expected", threshold = 4.5)$exceedance)
  expect_true("mag above 4.5" %in% drawn_text(plot))
  expect_error(plot(fit, "exceedance"), "needs a `threshold`")
  expect_error(plot(fit, "exceedance", threshold = 1, at = list(lat = -20)), "needs two inputs")
})

test_that("diagnostics draw the quantile residuals of each output", {
  fit <- quake_fit()
  plot <- plot(fit, "diagnostics")
  shown <- plot$data$y[plot$data$panel == "mag\nnormal QQ plot"]
  expect_equal(shown, sort(residuals(fit, "quantile")[61:120]))
  expect_true("depth\nmap of residuals" %in% drawn_text(plot))
  days <- transform(airquality, day = as.Date(ISOdate(1973, Month, Day)))
  series <- plot(plug_in_fit(Temp ~ day, days, optimize = FALSE), "diagnostics")
  expect_true("Temp\nresiduals by days from 1973-05-01" %in% drawn_text(series))
})

test_that("skewed values get a logarithmic colour bar", {
  skewed <- colour_scale(c(1, 2, 3, 100))
  expect_equal(skewed$shade(c(1, 10, 100)), c(0, 0.5, 1))
  expect_equal(colour_breaks(skewed, 4), c(1, 3, 10, 30, 100))
  expect_equal(colour_scale(c(0, 2, 3, 100))$shade(10), 0.1)
  expect_equal(colour_breaks(colour_scale(c(5, 5)), 4), 5)
})

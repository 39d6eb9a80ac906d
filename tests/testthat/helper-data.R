# Small tables for the tests of reading data.

wave <- function(n = 60, sd = 0.1) {
  x <- runif(n, 0, 10)
  data.frame(x, y = sin(x) + rnorm(n, sd = sd))
}

mean_at <- function(fit, newdata, ...) predict(fit, newdata, ...)$mean

with_unit <- function(x, unit) units::set_units(x, unit, mode = "standard")

# The layers of a plot that draw points, as one table.
drawn_points <- function(plot) {
  is_drawn <- vapply(plot$layers, function(layer) inherits(layer$geom, "GeomPoint"), NA)
  do.call(rbind, lapply(ggplot2::ggplot_build(plot)$data[is_drawn], `[`, c("x", "y")))
}

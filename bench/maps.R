# A raster of a million cells against a data frame of them, the cost of rotated axes, and that of
# choosing new sites.
source("bench/common.R")

data(meuse, package = "sp")
as_points <- function(table) sf::st_as_sf(table, coords = c("x", "y"), crs = 28992)
raster <- terra::rast(
  terra::ext(178500, 181500, 329600, 333600),
  nrows = 1000,
  ncols = 1000,
  crs = "EPSG:28992",
  names = "dist",
  vals = seq(0, 1, length.out = 1e6)
)
cells <- terra::as.data.frame(raster, xy = TRUE)

# nolint start: object_usage_linter.
measure <- function(fit, newdata) {
  # The first call also pays for R's heap to grow.
  predict(fit, newdata)
  before <- reset_peak()
  time <- system.time(predict(fit, newdata))
  list(cpu = sum(time[1:2]), gb = (memory("VmHWM") - before) / 1e9)
}
against_table <- function(job, fit, table) {
  table <- measure(fit, table)
  for (grid in list(raster, stars::st_as_stars(raster))) {
    own <- measure(fit, stats::setNames(grid, "dist"))
    report(
      paste0(job, ", ", class(grid)[1]),
      cpu = own$cpu,
      over_table = own$cpu / table$cpu,
      gb = own$gb,
      table_gb = table$gb
    )
  }
}
# nolint end
against_table("columns", plug_in_fit(log(zinc) ~ x + y, meuse, mean = ~ sqrt(dist)), cells)
against_table(
  "sf points",
  plug_in_fit(log(zinc) ~ geometry, as_points(meuse), mean = ~ sqrt(dist)),
  as_points(cells)
)
against_table(
  "sf points, also in the trend",
  plug_in_fit(log(zinc) ~ geometry, as_points(meuse), mean = ~geometry),
  as_points(cells)
)

for (anisotropy in c(FALSE, TRUE)) {
  time <- seconds(fit <- coregp(log(zinc) ~ x + y, meuse, anisotropy = anisotropy))
  scores <- cross_validate(fit, "site")$scores
  report(paste("anisotropy", anisotropy), seconds = time, rmse = scores$rmse, nlpd = scores$nlpd)
}

data(meuse.grid, package = "sp")
data(jura, package = "gstat")
batch_time <- function(fit, grid, target) {
  candidates <- grid[round(seq(1, nrow(grid), length.out = 3000)), ]
  best_time(function() next_observations(fit, candidates, target, n = 20))
}
metals <- coregp(cbind(log(Cd), Ni, Zn) ~ Xloc + Yloc, jura.pred)
report(
  "20 new sites out of 3,000",
  `one output` = batch_time(coregp(log(zinc) ~ x + y, meuse), meuse.grid, "zinc"),
  `three outputs` = batch_time(metals, jura.grid, "Cd")
)

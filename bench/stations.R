# Space and time: daily PM10 at 69 German stations (gstat's DE_RB_2005), held out in five folds.
source("bench/common.R")
utils::data("DE_RB_2005", package = "gstat")
network <- DE_RB_2005
station <- network@index[, 1]
pm10 <- data.frame(
  station,
  x = network@sp@coords[station, 1] / 1000,
  y = network@sp@coords[station, 2] / 1000,
  date = as.Date("2004-12-31") + network@index[, 2],
  value = network@data$PM10
)
rmse <- function(error) sqrt(mean(error^2))

whole <- best_time(function() fit <<- coregp(value ~ x + y + date, pm10), least = 2)
report("default fit to all stations", ours = whole, solver = fit$solver, values = nobs(fit))

# The steps of gstat's vignette "spatio-temporal-kriging": a sample variogram over 6 days, the
# sum-metric model that does best there, and kriging from 50 neighbours.
# nolint start: object_usage_linter.
with_gstat <- function(train, test) {
  as_spacetime <- function(data) {
    stations <- sort(unique(data$station))
    places <- sp::SpatialPoints(unname(network@sp@coords[stations, ]) / 1000)
    index <- cbind(match(data$station, stations), as.integer(data$date - as.Date("2004-12-31")))
    # Its search for neighbours takes the times to be in seconds, so dates would mislead it.
    times <- as.POSIXct("2004-12-31", tz = "UTC") + 86400 * 1:365
    spacetime::STSDF(places, times, data["value"], index)
  }
  known <- as_spacetime(train)
  fitting <- seconds({
    sample <- gstat::variogramST(value ~ 1, known, tlags = 0:6, progress = FALSE)
    start <- gstat::vgmST(
      "sumMetric",
      space = gstat::vgm(20, "Sph", 150, 1),
      time = gstat::vgm(10, "Exp", 2, 0.5),
      joint = gstat::vgm(80, "Sph", 1500, 2.5),
      stAni = 120
    )
    model <- gstat::fit.StVariogram(
      sample,
      start,
      fit.method = 7,
      stAni = 117.3,
      method = "L-BFGS-B",
      lower = c(0, 10, 0, 0, 0.1, 0, 0, 10, 0, 40),
      upper = c(200, 1000, 20, 200, 75, 20, 200, 5000, 20, 500),
      control = list(parscale = c(1, 100, 1, 1, 0.5, 1, 1, 100, 1, 100), maxit = 1e4)
    )
  })
  kriging <- seconds({
    kriged <- gstat::krigeST(
      value ~ 1,
      known,
      as_spacetime(test),
      model,
      nmax = 50,
      stAni = model$stAni / 86400,
      progress = FALSE
    )
  })
  list(seconds = fitting + kriging, error = kriged@data$var1.pred - kriged@data$value)
}
# nolint end

folds <- lapply(0:4, function(fold) {
  is_held <- pm10$station %% 5 == fold
  train <- pm10[!is_held, ]
  test <- pm10[is_held, ]
  ours <- seconds({
    fit <- coregp(value ~ x + y + date, train)
    predicted <- predict(fit, test)
  })
  theirs <- if (with_peers) with_gstat(train, test) else list(seconds = NA, error = NA)
  error <- predicted$mean - test$value
  annual <- predict(fit, test, average_by = "station")
  truth <- tapply(test$value, test$station, mean)
  compare(
    "fit and held-out stations against gstat",
    ours,
    theirs$seconds,
    rmse = rmse(error),
    peer_rmse = rmse(theirs$error),
    coverage = mean(test$value >= predicted$lower & test$value <= predicted$upper),
    stations = nrow(annual),
    `annual means covered` = sum(truth >= annual$lower & truth <= annual$upper)
  )
  list(ours = error, theirs = theirs$error)
})
pooled <- function(name) rmse(unlist(lapply(folds, `[[`, name)))
report("all five folds", rmse = pooled("ours"), peer_rmse = pooled("theirs"))

# The default model of a series in time: its fits, its forecasts, and readings as they arrive.
source("bench/common.R")
set.seed(5)

weather <- read_data("weather.csv")
calls <- list(plain = list(), time = list(time = "day"), daily = list(time = "day", seasonal = 1))
for (name in names(calls)) {
  arguments <- c(list(y ~ day, weather$train, "output"), calls[[name]])
  time <- seconds(fit <- do.call(coregp, arguments))
  do.call(report, c(paste("weather,", name), seconds = time, scores(fit, weather)))
}

# Three series that share their weather, and a daily and a yearly cycle.
hourly <- function(n) {
  hour <- seq_len(n)
  noise <- function(memory) c(arima.sim(list(ar = memory), n)) * sqrt(1 - memory^2)
  shared <- 3 * noise(0.98) + 8 * cospi(2 * hour / 8766) + cospi(hour / 6)
  series <- lapply(c(a = 1, b = 0.7, c = -0.5), function(gain) {
    gain * (shared + 4 * sinpi(hour / 12 + gain)) + noise(0.9) + rnorm(n, sd = 0.3)
  })
  data.frame(time = as.POSIXct("1970-01-01", "UTC") + 3600 * hour, series)
}

year <- hourly(8760)
for (seasonal in list("auto", c("day", "year"))) {
  time <- seconds(fit <- coregp(cbind(a, b, c) ~ time, year, seasonal = seasonal))
  report(paste("a year of hours,", toString(seasonal)), seconds = time, solver = fit$solver)
}

# One new reading and a forecast of the next day, with the parameters from that year.
for (n in c(1000, 5e5)) {
  data <- hourly(n + 50)
  long <- update(fit, data = data[seq_len(n), ], start = fit, optimize = FALSE)
  times <- vapply(
    n + 1:50,
    function(row) {
      reading <- data[row, ]
      day <- data.frame(time = reading$time + 3600 * 1:24)
      seconds(predict(long <<- add_observations(long, reading), day))
    },
    1
  )
  report(paste("a reading after", format(n, scientific = FALSE)), seconds = median(times))
}

# Forecasts of R's own series from three origins, beside the usual ARIMA for each.
known <- list(
  AirPassengers = log(AirPassengers),
  nottem = nottem,
  UKgas = log(UKgas),
  USAccDeaths = USAccDeaths,
  austres = austres,
  Nile = Nile,
  LakeHuron = LakeHuron,
  WWWusage = WWWusage
)
for (name in names(known)) {
  series <- known[[name]]
  errors <- lapply(round(length(series) * c(0.5, 0.67, 0.83)), function(origin) {
    past <- window(series, end = time(series)[origin])
    ahead <- origin + 1:12
    ours <- predict(coregp(y ~ time, past), data.frame(time = time(series)[ahead]))
    rival <- arima(past, c(0, 1, 1), c(0, 1, 1) * (frequency(series) > 1))
    cbind(
      ours = ours$mean - series[ahead],
      arima = c(predict(rival, 12)$pred) - series[ahead],
      covered = ours$lower < series[ahead] & series[ahead] < ours$upper
    )
  })
  errors <- do.call(rbind, errors)
  rmse <- sqrt(colMeans(errors^2))
  report(name, rmse = rmse[["ours"]], arima = rmse[["arima"]], coverage = mean(errors[, "covered"]))
}

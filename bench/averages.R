# An average and 100 draws over 100,000 cells, against predict() on those cells. One thread's time.
source("bench/common.R")
options(coregp.threads = 1L)

set.seed(1)
survey <- function(n) {
  data <- data.frame(a = runif(n), b = runif(n))
  between <- coregionalization_kernel(1, 1, 0.5, 0.01)
  f <- draw_field(cbind(as.matrix(data), 1), between, 0.15)
  transform(data, y = exp(f + rnorm(n, sd = 0.3)))
}
square <- function(side) expand.grid(a = 1:side / side, b = 1:side / side, all = 1)
line <- function(n) data.frame(a = 1:n / n, all = 1)

cases <- list(
  `100 values` = list(log(y) ~ a + b, survey(100), square(316), square(64)),
  `1,000 values` = list(log(y) ~ a + b, survey(1000), square(316), square(64)),
  `20,000 values` = list(log(y) ~ a + b, survey(20000), square(316), square(64)),
  `a series of 20,000` = list(log(y) ~ a, survey(20000), line(1e5), line(4096))
)
for (name in names(cases)) {
  case <- cases[[name]]
  fit <- coregp(case[[1]], case[[2]])
  cells <- case[[3]]
  for (type in c("latent", "response")) {
    each <- best_time(function() predict(fit, cells, type = type), 1, 3, cpu_seconds)
    averaged <- function() predict(fit, cells, type = type, average_by = "all")
    average <- best_time(averaged, 1, 3, cpu_seconds)
    report(paste0(name, ", ", type), predict = each, average = average, ratio = average / each)
  }
  estimated <- predict(fit, case[[4]], type = "latent", average_by = "all")$sd
  exact <- sqrt(mean(predict_covariance(fit, case[[4]], type = "latent")))
  before <- reset_peak()
  time <- cpu_seconds(draws <- as.matrix(simulate(fit, 100, 1, cells)))
  bytes <- memory("VmHWM") - before
  predicted <- predict(fit, cells)
  report(
    paste0(name, ", ", fit$solver),
    sd_over_exact = estimated / exact,
    draws_seconds = time,
    draws_gb = bytes / 1e9,
    draws_sd = sqrt(mean(((draws - predicted$mean) / predicted$sd)^2)),
    draws_average_sd = sd(colMeans(draws)) / predict(fit, cells, average_by = "all")$sd
  )
  rm(draws)
}

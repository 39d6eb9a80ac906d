# The Vecchia solver on ocean temperatures, with censoring, and in draws.
source("bench/common.R")
set.seed(5)
argo <- read_data("argo2016.csv.gz")
depth <- function(name) lapply(argo, function(part) part[part$output == name, ])
one <- depth("temp150")
rmse <- function(predicted) sqrt(mean((predicted - one$test$y)^2))
ones <- function(part) matrix(1, nrow(part))
places <- function(part, columns = c("lon", "lat")) as.matrix(part[columns])

fitting <- seconds(
  fit <- coregp(y ~ lon + lat, one$train, kernel = matern12_kernel(), lonlat = TRUE)
)
predicting <- best_time(function() predicted <<- predict(fit, one$test))
report(
  "temp150",
  fit = fitting,
  predict = predicting,
  rmse = rmse(predicted$mean),
  evaluations = fit$evaluations
)

time <- seconds(default <- coregp(y ~ lon + lat, one$train, lonlat = TRUE))
report("temp150, default model", fit = time, rmse = rmse(predict(default, one$test)$mean))
for (model in list(fit, default)) {
  scored <- cross_validate(model)$scores
  report(
    "leaving one out",
    `log-likelihood` = logLik(model),
    rmse = scored$rmse,
    nlpd = scored$nlpd
  )
}

gpgp <- function(part, columns, model) {
  GpGp::fit_model(
    part$y,
    places(part, columns),
    ones(part),
    model,
    m_seq = c(10, 30),
    silent = TRUE
  )
}
if (with_peers) {
  time <- seconds(theirs <- gpgp(one$train, c("lon", "lat"), "exponential_sphere"))
  compare("fit against GpGp", fitting, time)
  mine <- predicted$mean
  time <- best_time(function() {
    predicted <<- GpGp::predictions(theirs, places(one$test), ones(one$test))
  })
  gaps <- (mine - one$test$y)^2 - (predicted - one$test$y)^2
  compare(
    "prediction against GpGp, which gives no variances",
    predicting,
    time,
    peer_rmse = rmse(predicted),
    `standard error of the difference` = sd(gaps) / sqrt(length(gaps)) / (2 * rmse(mine))
  )
}
if (with_peers && requireNamespace("gpboost", quietly = TRUE)) {
  chords <- function(part) {
    cbind(
      cospi(part$lat / 180) * cbind(cospi(part$lon / 180), sinpi(part$lon / 180)),
      sinpi(part$lat / 180)
    )
  }
  time <- seconds(
    theirs <- gpboost::fitGPModel(
      gp_coords = chords(one$train),
      cov_function = "exponential",
      gp_approx = "vecchia",
      num_neighbors = 30L,
      y = one$train$y,
      X = ones(one$train)
    )
  )
  compare("fit against GPBoost", fitting, time)
  time <- best_time(function() {
    predicted <<- predict(
      theirs,
      gp_coords_pred = chords(one$test),
      X_pred = ones(one$test),
      predict_var = TRUE
    )
  })
  compare("prediction against GPBoost", predicting, time, peer_rmse = rmse(predicted$mu))
}

kernel <- list(matern12_kernel(), white_noise_kernel())
ours <- seconds(fit <- coregp(y ~ lon + lat + day, argo$train, "output", kernel, lonlat = TRUE))
apart <- peer(sum(vapply(
  fit$outputs,
  function(name) {
    seconds(gpgp(depth(name)$train, c("lon", "lat", "day"), "exponential_spheretime"))
  },
  1
)))
result <- scores(fit, one)
compare(
  "three depths jointly against GpGp on each",
  ours,
  apart,
  evaluations = fit$evaluations,
  temp150_rmse = result$rmse,
  temp150_coverage = result$coverage,
  coverage = scores(fit, argo)$coverage
)

alone <- coregionalization_kernel(1, 1, 0, 1)
for (n in c(5000, 20000)) {
  data <- plane(n, alone, 0.1)$train
  data$y <- data$f + rnorm(n, sd = 0.3)
  whole <- seconds(coregp(y ~ a + b, data))
  limit <- quantile(data$y, 0.1)
  data <- transform(data, below = y < limit, y = pmax(y, limit))
  time <- seconds(coregp(y ~ a + b, data, censored = "below"))
  report("a tenth censored", n = n, seconds = time, `times the uncensored fit` = time / whole)
}

data <- plane(20000, alone, 0.1)$train
data$y <- data$f + rnorm(20000, sd = 0.2)
fit <- coregp(y ~ a + b, data)
grid <- expand.grid(a = 1:316 / 316, b = 1:316 / 316)
predicting <- seconds(predicted <- predict(fit, grid, type = "latent"))
invisible(reset_peak())
time <- seconds(draws <- simulate(fit, 100, 1, grid, type = "latent"))
report(
  "100 draws on 100,000 cells",
  seconds = time,
  predict = predicting,
  `process GB` = memory("VmHWM") / 1e9,
  `sd over predicted sd` = mean(apply(draws, 1, sd) / predicted$sd)
)

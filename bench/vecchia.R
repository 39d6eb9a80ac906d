# The Vecchia solver on ocean temperatures, with other likelihoods, and at scale.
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

# `n` values of a field on the plane for each output in turn, and 2,000 more to test on.
plane <- function(n, between, length_scale) {
  n_outputs <- nrow(coregionalization_matrix(between)[[1]])
  x <- cbind(matrix(runif(2 * (n + 2000)), ncol = 2), rep_len(seq_len(n_outputs), n + 2000))
  f <- draw_field(x, between, length_scale, features = 200)
  data <- data.frame(a = x[, 1], b = x[, 2], output = x[, 3], f = f)
  list(train = data[seq_len(n), ], test = data[-seq_len(n), ])
}
latent_rmse <- function(predicted, data) sqrt(mean((predicted - data$test$f)^2))
alone <- coregionalization_kernel(1, 1, 0, 1)

observers <- list(
  bernoulli_logit = list(bernoulli_likelihood(), function(f) rbinom(length(f), 1, plogis(f))),
  poisson = list(poisson_likelihood(), function(f) rpois(length(f), exp(f)))
)
for (name in names(observers)) {
  for (n in c(5000, 20000)) {
    data <- plane(n, alone, 0.1)
    data$train$y <- observers[[name]][[2]](data$train$f)
    fitting <- seconds(fit <- coregp(y ~ a + b, data$train, likelihood = observers[[name]][[1]]))
    predicting <- seconds(predicted <- predict(fit, data$test, type = "latent"))
    error <- latent_rmse(predicted$mean, data)
    report(name, n = n, solver = fit$solver, fit = fitting, predict = predicting, rmse = error)
    if (!with_peers || !requireNamespace("gpboost", quietly = TRUE)) {
      next
    }
    time <- seconds(
      theirs <- gpboost::fitGPModel(
        gp_coords = places(data$train, c("a", "b")),
        cov_function = "matern",
        cov_fct_shape = 1.5,
        gp_approx = "vecchia",
        num_neighbors = 20L,
        likelihood = name,
        y = data$train$y,
        X = ones(data$train)
      )
    )
    compare("fit against GPBoost", fitting, time)
    time <- seconds(
      predicted <- predict(
        theirs,
        gp_coords_pred = places(data$test, c("a", "b")),
        X_pred = ones(data$test),
        predict_var = TRUE,
        predict_response = FALSE
      )
    )
    ratio <- error / latent_rmse(predicted$mu, data)
    compare("prediction against GPBoost", predicting, time, `ratio of RMSE` = ratio)
  }
}

for (n in c(5000, 20000)) {
  data <- plane(n, alone, 0.1)$train
  data$y <- data$f + rnorm(n, sd = 0.3)
  whole <- seconds(coregp(y ~ a + b, data))
  limit <- quantile(data$y, 0.1)
  data <- transform(data, below = y < limit, y = pmax(y, limit))
  time <- seconds(coregp(y ~ a + b, data, censored = "below"))
  report("a tenth censored", n = n, seconds = time, `times the uncensored fit` = time / whole)
}

# The default fit to `n` values and to ten times as many.
scaling <- function(job, n, between, length_scale, observe, ...) {
  data <- plane(10 * n, between, length_scale)
  data$train$y <- observe(data$train)
  times <- numeric()
  for (size in c(n, 10 * n)) {
    reset_peak()
    times <- c(times, seconds(fit <- coregp(y ~ a + b, data$train[seq_len(size), ], "output", ...)))
    report(
      job,
      n = size,
      seconds = times[length(times)],
      evaluations = fit$evaluations,
      converged = fit$converged,
      `process GB` = memory("VmHWM") / 1e9,
      rmse = latent_rmse(predict(fit, data$test, type = "latent")$mean, data)
    )
  }
  report(job, `ratio of times` = times[2] / times[1])
}
mixed <- function(data) {
  values <- cbind(
    data$f + rnorm(nrow(data), sd = 0.3),
    observers$poisson[[2]](data$f),
    observers$bernoulli_logit[[2]](data$f)
  )
  values[cbind(seq_len(nrow(data)), data$output)]
}
scaling(
  "three mixed outputs",
  2e4,
  coregionalization_kernel(3, 1, c(1, 1, 1), 0.25),
  0.05,
  mixed,
  likelihood = list(
    `1` = gaussian_likelihood(),
    `2` = poisson_likelihood(),
    `3` = bernoulli_likelihood()
  )
)
noisy <- function(data) data$f + rnorm(nrow(data), sd = 0.2)
scaling("two outputs on the plane", 1e5, random_between(2, 1), 0.02, noisy)

data <- plane(20000, alone, 0.1)$train
data$y <- noisy(data)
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

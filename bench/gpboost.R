# Yes/no and counts on the plane, against GPBoost. One thread's time for each.
source("bench/common.R")
options(coregp.threads = 1L)

places <- function(part) as.matrix(part[c("a", "b")])
ones <- function(part) matrix(1, nrow(part))

# It is told the true smoothness, which the default model is not.
gpboost_run <- function(data, likelihood) {
  fitting <- cpu_seconds(
    fit <- gpboost::fitGPModel(
      gp_coords = places(data$train),
      cov_function = "matern",
      cov_fct_shape = 1.5,
      gp_approx = "vecchia",
      num_neighbors = 20L,
      likelihood = likelihood,
      num_parallel_threads = 1L,
      y = data$train$y,
      X = ones(data$train)
    )
  )
  predicting <- cpu_seconds(
    predicted <- predict(
      fit,
      gp_coords_pred = places(data$test),
      X_pred = ones(data$test),
      predict_var = TRUE,
      predict_response = FALSE
    )
  )
  list(fit = fitting, predict = predicting, rmse = latent_rmse(predicted$mu, data))
}

# GPBoost's time varies much from one data set to another.
runs <- data.frame(n = c(5000, 20000, 5000, 5000, 5000), seed = c(5, NA, 6, 7, 8))
for (k in seq_len(nrow(runs))) {
  n <- runs$n[k]
  if (!is.na(runs$seed[k])) {
    set.seed(runs$seed[k])
  }
  for (name in names(observers)) {
    data <- plane(n, coregionalization_kernel(1, 1, 0, 1), 0.1)
    data$train$y <- observers[[name]][[2]](data$train$f)
    likelihood <- observers[[name]][[1]]
    fitting <- cpu_seconds(fit <- coregp(y ~ a + b, data$train, likelihood = likelihood))
    predicting <- cpu_seconds(predicted <- predict(fit, data$test, type = "latent"))
    error <- latent_rmse(predicted$mean, data)
    report(name, n = n, solver = fit$solver, fit = fitting, predict = predicting, rmse = error)
    if (with_peers && requireNamespace("gpboost", quietly = TRUE)) {
      theirs <- withr::with_preserve_seed(gpboost_run(data, name))
      compare("fit", fitting, theirs$fit)
      compare("2,000 variances", predicting, theirs$predict, `ratio of RMSE` = error / theirs$rmse)
    }
  }
}

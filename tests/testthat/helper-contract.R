# What every solver must reproduce from the dense one.

# `case` holds `data` (long, with the output in `out`), `new`, `formula` and arguments of
# plug_in_fit(). Every parameter that `start` leaves out is drawn at random.
contract_fit <- function(case) {
  arguments <- case[setdiff(names(case), c("new", "start"))]
  fit <- do.call(plug_in_fit, c(arguments, output = "out", optimize = FALSE, solver = "dense"))
  start <- gp_objective(fit)$par
  is_real <- grepl("W\\[|delay", names(start))
  start[] <- ifelse(is_real, rnorm(length(start)), exp(rnorm(length(start), -1, 0.5)))
  for (pattern in names(case$start)) {
    start[grepl(pattern, names(start))] <- case$start[[pattern]]
  }
  fit <- update(fit, start = start)
  training <- fit$model$observations
  s <- oracle_kernel(fit$kernel, training$x) + diag(noise_variance(fit)[training$output])
  data <- case$data
  data$y[training$row] <- draw_from(s) + 3
  list(fit = update(fit, data = data), condition = kappa(s, exact = TRUE))
}

contract_results <- function(fit, new) {
  objective <- gp_objective(fit)
  value <- objective$fn(objective$par)
  columns <- c("mean", "sd")
  variances <- function(table) list(table$mean, table$sd^2)
  list(
    value = c(value),
    gradient = attr(value, "gradient"),
    coefficients = coef(fit),
    latent = variances(predict(fit, new, type = "latent")[columns]),
    response = variances(predict(fit, new)[columns]),
    covariance = predict_covariance(fit, new),
    latent_covariance = predict_covariance(fit, new, type = "latent"),
    by_value = variances(cross_validate(fit)$predictions),
    by_site = variances(cross_validate(fit, by = "site")$predictions),
    by_fold = variances(cross_validate(fit, folds = seq_len(nrow(fit$data)) %% 3)$predictions)
  )
}

expect_contract <- function(case, solver) {
  made <- contract_fit(case)
  dense <- made$fit
  tolerance <- max(1e-7, 100 * .Machine$double.eps * made$condition)
  other <- update(dense, solver = solver, control = coregp_control(neighbours = nobs(dense)))
  testthat::expect_identical(other$solver, solver)
  expected <- contract_results(dense, case$new)
  actual <- contract_results(other, case$new)
  for (name in names(expected)) {
    error <- max(abs(unlist(actual[[name]]) - unlist(expected[[name]])))
    testthat::expect_lte(
      error / max(abs(unlist(expected[[name]]))),
      tolerance,
      label = paste(solver, name)
    )
  }
  draws <- as.matrix(simulate(other, 2000, seed = 1, newdata = case$new))
  sd <- sqrt(diag(expected$covariance))
  expect_close((rowMeans(draws) - expected$response[[1]]) / sd, 0 * sd, 5 / sqrt(2000), scale = 1)
  expect_close(stats::cov(t(draws)) / outer(sd, sd), expected$covariance / outer(sd, sd), 0.16)
}

# Every output at every site, less a share of the cells.
grid_data <- function(sites, n_outputs, missing = 0) {
  data <- merge(sites, data.frame(out = letters[seq_len(n_outputs)]))
  data <- data[sample(nrow(data), round(nrow(data) * (1 - missing))), ]
  data$y <- rnorm(nrow(data))
  data$z <- rnorm(nrow(data))
  data
}

plane <- function(n) data.frame(a = runif(n), b = runif(n))

# Above 100 parameters, the information is a solver's own curvature.
expect_dense_information <- function(dense, solver) {
  free <- !dense$parameters$held
  testthat::expect_gt(sum(free), 100)
  expect_close(
    observed_information(update(dense, solver = solver), free)$information,
    observed_information(dense, free)$information
  )
}

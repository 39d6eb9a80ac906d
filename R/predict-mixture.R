# What a fit knows of the latent values at some rows: for each row, a mixture of normals.
#
# A Bayesian fit holds `posterior$mixture`: the `values` of all parameters, a column for each of
# K components, and their `weights`. Each component is the plug-in model at its values. Any other
# fit is the one component at its own values.
#
# A `latent` mixture is a table of matrices, each with K columns:
#   mean, variance   of the latent value in each component
#   weight           of each component; a row sums to 1
#   nugget           if present, the variance of a nugget that `variance` leaves out
# It may also hold what with_row_details() and R/predict-hurdle.R add.

component_weights <- function(fit) .subset2(fit, "posterior")$mixture$weights %||% 1

# The plug-in fit of component k. Its engine is that of call_engine(fit, component = k).
component_fit <- function(fit, k) {
  values <- fit$posterior$mixture$values
  fit$posterior <- NULL
  if (is.null(values)) fit else with_values(fit, values[, k])
}

# `parts` has a `mean` and a `variance` for each component, or matrices of them for several.
new_mixture <- function(parts, weights = 1) {
  columns <- function(name) do.call(cbind, lapply(parts, .subset2, name))
  mean <- columns("mean")
  list(mean = mean, variance = columns("variance"), weight = weights_by_row(weights, nrow(mean)))
}

# Adds what the likelihoods need to know of each row, if the rows have it.
with_row_details <- function(latent, rows) {
  latent$trials <- if (!is.null(rows$trials)) matrix(rows$trials)
  latent$noise_covariates <- rows$noise_covariates
  latent
}

weights_by_row <- function(weights, n) `dim<-`(rep(weights, each = n), c(n, length(weights)))

# Of the trend plus the process, at rows whose replicates are set.
latent_mixture <- function(fit, rows, nugget_apart = FALSE) {
  # A row's design is dense, and C++ holds it and what the data say of each of its columns.
  size <- tile_rows(6 * (1 + length(fit$model$trend$prior_precision)), fit$control)
  if (length(rows$output) <= size) {
    return(latent_tile(fit, rows, nugget_apart))
  }
  tiles <- with_one_trend_warning(lapply(in_blocks(length(rows$output), size), function(i) {
    latent_tile(fit, take(rows, i), nugget_apart)
  }))
  do.call(Map, c(list(rbind), tiles))
}

latent_tile <- function(fit, rows, nugget_apart) {
  latent <- if (is.null(fit[["memories"]])) {
    mixture_at(fit, rows, function(core, known) predict_components(fit, core))
  } else {
    forecast_mixture(fit, rows, Inf)
  }
  if (nugget_apart) {
    latent$nugget <- nugget_mixture(fit, rows)
  }
  with_gates(with_row_details(latent, rows), fit, rows)
}

# `predict(core, known)` gives each component's moments, at the rows that core_rows() keeps.
mixture_at <- function(fit, rows, predict) {
  prepared <- core_rows(fit$model, rows)
  latent <- new_mixture(predict(prepared$core, prepared$known), component_weights(fit))
  latent$mean <- latent$mean + prepared$core$offset
  if (!all(prepared$known)) {
    latent[c("mean", "variance")] <- lapply(
      latent[c("mean", "variance")],
      spread_out,
      prepared$known
    )
    latent$weight <- weights_by_row(component_weights(fit), length(prepared$known))
  }
  latent
}

nugget_mixture <- function(fit, rows) {
  nugget_variances(fit, rows, fit$posterior$mixture$values %||% matrix(parameter_values(fit)))
}

# Each row's average of one field over the components.
mixture_mean <- function(latent, name) {
  if (ncol(latent$weight) == 1) {
    c(latent[[name]])
  } else {
    .rowSums(latent$weight * latent[[name]], nrow(latent$weight), ncol(latent$weight))
  }
}

# For each row, the normal with the mixture's mean and variance.
matched_normal <- function(latent) {
  mean <- mixture_mean(latent, "mean")
  if (ncol(latent$weight) > 1) {
    latent$variance <- latent$variance + (latent$mean - mean)^2
  }
  list(mean = mean, variance = mixture_mean(latent, "variance"))
}

# The columns of predict() for the mixture itself.
summarize_normals <- function(latent, level, threshold, control, normal = matched_normal(latent)) {
  noise_free <- core_likelihood(gaussian_likelihood(), matrix(0, 1, ncol(latent$mean)))
  result <- c(
    list(mean = normal$mean, sd = sqrt(normal$variance)),
    probability_columns(noise_free, latent, level, NULL, control)
  )
  if (!is.null(threshold)) {
    latent$above <- stats::pnorm(threshold, latent$mean, sqrt(latent$variance), lower.tail = FALSE)
    result$exceedance <- mixture_mean(latent, "above")
  }
  result
}

interval_probabilities <- function(level) {
  c(median = 0.5, lower = (1 - level) / 2, upper = (1 + level) / 2)
}

# The `median`, `lower`, `upper` and any `exceedance` of a measurement with the likelihood `core`.
probability_columns <- function(core, latent, level, threshold, control) {
  z <- stats::qnorm(interval_probabilities(level))
  quantiles <- in_core(cpp_response_quantiles(core, latent, z, core_settings(control)))
  result <- list(median = quantiles[, 1], lower = quantiles[, 2], upper = quantiles[, 3])
  if (!is.null(threshold)) {
    result$exceedance <- 1 - in_core(cpp_response_cdf(core, latent, threshold))
  }
  result
}

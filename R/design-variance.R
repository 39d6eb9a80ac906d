# next_observations(goal = "variance"): the fall in the target's mean variance over a region.

# These take a `task` from next_observations(), and give the `index` of some of its rows, best
# first, with the `reduction` that each brings.
rank_by_variance <- function(fit, task) {
  reference <- reference_rows(fit, task$region, task$target, task$region_argument)
  own <- seq_along(reference$output)
  squares <- lapply(in_blocks(length(task$rows$output), 1000L), function(i) {
    covariance <- latent_covariance_of(fit, join_rows(reference, take(task$rows, i)))
    colMeans(covariance[own, -own, drop = FALSE]^2)
  })
  reduction <- as.double(unlist(squares)) * measurement_precision(fit, task$rows)
  index <- order(-reduction / task$cost)
  list(index = index, reduction = reduction[index])
}

# A batch needs a ranking only to find its pool, so one posterior draw will do.
screen_by_variance <- function(fit, task) {
  rank_by_variance(component_fit(fit, which.max(component_weights(fit))), task)
}

# Each pick is the best given those before it. A covariance does not depend on the values that will
# be measured, so it can be conditioned on a pick without any.
batch_by_variance <- function(fit, task, ranking, n) {
  ranked <- ranking$index[!is.na(ranking$reduction)]
  # Later picks are away from the first, and so come from anywhere in the ranking.
  pool <- union(utils::head(ranked, max(300, n)), ranked[evenly_spread(length(ranked), 700)])
  reference <- reference_rows(fit, task$region, task$target, task$region_argument)
  rows <- take(task$rows, pool)
  own <- seq_along(reference$output)
  covariance <- latent_covariance_of(fit, join_rows(reference, rows))
  cross <- covariance[own, -own, drop = FALSE]
  covariance <- covariance[-own, -own, drop = FALSE]
  variance <- diag(covariance)
  # The noise that would make a normal measurement as informative.
  noise <- pmax(1 / measurement_precision(fit, rows) - variance, 1e-10 * variance)
  # The picks take F F' from the pool's covariance, and G F' from its covariance with the region.
  factors <- matrix(0, length(pool), 0)
  region_factors <- matrix(0, length(own), 0)
  squares <- colSums(cross^2)
  result <- list(index = integer(n), reduction = numeric(n))
  for (k in seq_len(n)) {
    reduction <- squares / length(own) / (variance + noise)
    best <- which.max(replace(reduction / task$cost[pool], pool %in% result$index, NA))
    result$index[k] <- pool[best]
    result$reduction[k] <- reduction[best]
    sd <- sqrt(variance[best] + noise[best])
    factor <- drop(covariance[, best] - factors %*% factors[best, ]) / sd
    in_region <- drop(cross[, best] - region_factors %*% factors[best, ]) / sd
    overlap <- drop(crossprod(cross, in_region) - factors %*% crossprod(region_factors, in_region))
    squares <- pmax(squares - 2 * factor * overlap + factor^2 * sum(in_region^2), 0)
    variance <- pmax(variance - factor^2, 0)
    factors <- cbind(factors, factor)
    region_factors <- cbind(region_factors, in_region)
  }
  result
}

latent_covariance_of <- function(fit, rows) {
  joint_covariance(fit, rows, "latent", fit$model$transforms)
}

measurement_precision <- function(fit, rows) {
  by_predictive(
    fit,
    rows$output,
    latent_mixture(fit, rows),
    function(predictive, i) list(value = observation_precision(fit, predictive)),
    transforms = rep("none", length(fit$outputs))
  )$value
}

# The target output at the distinct inputs of `region`.
reference_rows <- function(fit, region, target, argument) {
  rows <- new_query(fit, region, fit$outputs[target], argument, at_all_rows = TRUE)$rows
  rows <- take(rows, !is_incomplete(rows))
  if (length(rows$row) == 0) {
    fail("There are no complete rows of inputs to average over.")
  }
  site <- site_index(rows$x)
  kept <- match(evenly_spread(max(site), 1000), site)
  with_replicates(take(rows, kept), fit$model, FALSE)
}

# An observation lowers a variance by its latent value's squared covariance with it, times this.
observation_precision <- function(fit, predictive) {
  variance <- predictive$normal$variance
  if (!predictive$is_linear) {
    slope <- hermite_coefficients(predictive, 2L)[, 1]
    return(slope^2 / variance / response_moments(predictive)$sd^2)
  }
  p <- predictive$output
  total <- variance + predictive$family$noise(predictive$likelihood$values) + fit$jitter[p]
  if (!is.null(predictive$varying)) {
    total <- total + rowSums(predictive$latent$weight * predictive$varying)
  }
  # A noise-free value that is already known has only rounding error left to explain.
  ifelse(total > 1e-12 * fit$model$trend$blocks[[p]]$spread, 1 / total, 0)
}

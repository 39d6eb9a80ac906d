# Cross-validation of a Bayesian fit. The posterior has seen the held-out values, so its draws are
# reweighted to forget them: p(θ | rest) ∝ p(θ | all) / p(fold | rest, θ). Where the weights fall on
# a few draws, a fold has moved the posterior too far for that, and needs a fit of its own.

has_draws <- function(fit) !is.null(fit$posterior$draws)

# The fit with many of its draws as its mixture, as far as memory allows.
with_drawn_mixture <- function(fit) {
  draws <- fit$posterior$draws
  kept <- evenly_spread(ncol(draws), max(8, min(150, 2e6 %/% length(fit$model$y))))
  fit$posterior$mixture <- list(
    values = draws[, kept, drop = FALSE],
    weights = rep(1 / length(kept), length(kept))
  )
  fit
}

# A row for each fold and a column for each component. `parts` has each component's result of
# cpp_leave_out().
fold_weights <- function(fit, parts, fold) {
  log_densities <- vapply(
    seq_along(parts),
    function(k) {
      own <- parts[[k]]
      own$variance[own$variance < 0] <- NA
      alone <- log_density(component_fit(fit, k), fit$model$observations, new_mixture(list(own)))
      c(rowsum(alone, fold)) + own$dependence
    },
    numeric(max(fold))
  )
  log_densities <- matrix(log_densities, max(fold))
  # A fold that has no density keeps the posterior's own weights.
  log_densities[!is.finite(rowSums(log_densities)), ] <- 0
  weights <- exp(apply(log_densities, 1, min) - log_densities)
  weights / rowSums(weights)
}

# The folds whose weights leave too few effective draws. Each refit costs as much as the fit, so
# only the worst are given: 20, or as few as 5 where they would take over a minute.
unreliable_folds <- function(weights, fit) {
  effective <- 1 / rowSums(weights^2)
  affordable <- floor(60 * flops_per_second / refit_flops(fit))
  worst <- utils::head(order(effective), max(5, min(20, affordable)))
  worst[effective[worst] < max(0.08 * ncol(weights), 2.5)]
}

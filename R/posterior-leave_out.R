# Cross-validation of a Bayesian fit. The posterior has seen the held-out values, so its draws are
# reweighted to forget them: p(θ | rest) ∝ p(θ | all) / p(fold | rest, θ). Where the weights fall on
# a few draws, a fold has moved the posterior too far for that, and needs a fit of its own.

# Whether to do so. It is not worth more than a moment where the parameters add less than a tenth
# to any prediction's variance.
forgets_folds <- function(fit) {
  !is.null(fit$posterior$draws) &&
    (refit_flops(fit) < 0.1 * flops_per_second ||
      max(parameter_shares(fit, fit$posterior$prior$index), na.rm = TRUE) > 0.1)
}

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
      latent <- with_row_details(new_mixture(list(own)), fit$model$observations)
      alone <- log_density(component_fit(fit, k), fit$model$observations, latent)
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

# The folds whose weights leave too few effective draws, worst first.
unreliable_folds <- function(weights) {
  effective <- 1 / rowSums(weights^2)
  worst <- order(effective)
  worst[effective[worst] < max(0.08 * ncol(weights), 2.5)]
}

# Each refit costs as much as the fit, so only the worst get one: 20, or as few as 5 where they
# would take over ten seconds. Then none does, if those would be too few among the rest to change a
# score.
refitted_folds <- function(unreliable, fit) {
  affordable <- floor(10 * flops_per_second / refit_flops(fit))
  is_futile <- affordable < 5 && length(unreliable) > 20
  utils::head(unreliable, if (is_futile) 0 else max(5, min(20, affordable)))
}

# Cross-validation of a Bayesian fit. The posterior has seen the held-out values, so its draws are
# reweighted to forget them: p(θ | rest) ∝ p(θ | all) / p(fold | rest, θ). Where the weights fall on
# a few draws, a fold has moved the posterior too far for that, and needs a fit of its own. A slow
# fit has too few draws to reweight at all, so its folds share a few such fits.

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
  fit$posterior$mixture <- even_mixture(draws[, kept, drop = FALSE])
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
# would take over ten seconds.
refitted_folds <- function(unreliable, fit) {
  affordable <- floor(10 * flops_per_second / refit_flops(fit))
  utils::head(unreliable, max(5, min(20, affordable)))
}

has_draws_to_reweight <- function(fit) ncol(fit$posterior$draws) >= 20

# The fit to all observations but those `held`; NULL if the rest are too few to estimate the
# parameters. Leaving out a share f of the data moves p parameters by about p f / 2 in log density.
# A slow search stops when a step would gain under 0.5% of that. Sooner leaves some flattery.
fit_without <- function(fit, held) {
  if (is_slow(fit)) {
    move <- sum(!fit$parameters$held) * length(held) / length(fit$model$y) / 2
    fit$control$tolerance <- max(fit$control$tolerance, move / 200)
  }
  tryCatch(
    suppressWarnings(refit_model(fit, take(fit$model$observations, -held), TRUE), "coregp_warning"),
    coregp_error = function(error) NULL
  )
}

n_batches <- 5L

# A batch for each observation. The folds are dealt out output by output, so that every batch leaves
# most of a scarce one.
fold_batches <- function(fit, fold) {
  output <- fit$model$observations$output
  dealt <- unique(fold[order(output_counts(fit$model)[output], output)])
  (match(fold, dealt) - 1L) %% n_batches + 1L
}

# The fit, with a mixture that has not seen the observations `held`.
with_mixture_without <- function(fit, held) {
  rest <- fit_without(fit, held)
  if (!is.null(rest)) {
    fit$posterior$mixture <- rest$posterior$mixture %||% even_mixture(cbind(parameter_values(rest)))
  }
  fit
}

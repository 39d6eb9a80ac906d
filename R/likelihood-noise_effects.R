# Gaussian noise that varies; see R/data-noise.R. Its variance is θ exp(z'γ) for the covariates z.
# The likelihood's values are θ and then γ, and its `noise_effects` holds their units, by name.

with_noise_effects <- function(likelihoods, frame) {
  for (p in which(lengths(frame$noises) > 0)) {
    own <- frame$noises[[p]]
    units <- rlang::set_names(own$unit, own$design$names[-1])
    likelihoods[[p]]$noise_effects <- units
    likelihoods[[p]]$values <- c(likelihoods[[p]]$values, lapply(units, function(unit) NULL))
  }
  likelihoods
}

count_noise_effects <- function(likelihoods) {
  vapply(likelihoods, function(own) length(own$noise_effects), 1L, USE.NAMES = FALSE)
}

# The description of each of a likelihood's values.
likelihood_parameters <- function(likelihood) {
  units <- likelihood$noise_effects
  effects <- lapply(seq_along(units), function(k) {
    describe_parameter(
      "log_noise",
      "real",
      bounds = c(-15, 15),
      start = function(...) 0,
      prior = c(-2.5, 2.5),
      unit = function(...) units[[k]],
      suffix = paste0(".", names(units)[k])
    )
  })
  c(family_of(likelihood)$parameters, effects)
}

# The noise variance at rows of one output, for each column of its likelihood's `values`.
varying_noise <- function(values, covariates) {
  effects <- values[-1, , drop = FALSE]
  ratios <- exp(covariates[, seq_len(nrow(effects)), drop = FALSE] %*% effects)
  ratios * rep(values[1, ], each = nrow(ratios))
}

# The variance of the additive noise at each of some rows, at the fit's own values.
noise_at <- function(fit, rows) {
  noise <- unname(noise_variance(fit))[rows$output]
  for (p in which(count_noise_effects(fit$likelihoods) > 0)) {
    i <- which(rows$output == p)
    values <- matrix(unlist(fit$likelihoods[[p]]$values))
    noise[i] <- varying_noise(values, rows$noise_covariates[i, , drop = FALSE])
  }
  noise
}

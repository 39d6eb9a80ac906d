# A few weighted draws that predict as the whole chain does.
#
# Each draw in a mixture costs a prediction of its own. So all are tried at some probe points, and a
# few are chosen, with weights, to match the chain's predictive means and intervals there. The less
# the parameters matter, the fewer it takes.

# The typical error that the choice may leave in a mean or the end of an interval, in sds.
mixture_tolerance <- 0.02

# The first column of `draws` is the mode, which may be chosen but is no draw. The result is NULL if
# it is the only one needed, and otherwise has at `most` so many components.
thinned_mixture <- function(fit, engine, draws, most) {
  errors <- rbind(probe_errors(fit, engine, draws), shape_errors(fit, draws))
  weights <- matching_weights(errors, mixture_tolerance, most)
  if (weights[1] < 1) {
    list(values = draws[, weights > 0, drop = FALSE], weights = weights[weights > 0])
  }
}

even_mixture <- function(draws) list(values = draws, weights = rep(1 / ncol(draws), ncol(draws)))

# These two have a column for each draw. To first order, a weighted sum of columns holds the errors
# of that mixture, scaled so that their norm is the typical one.
probe_errors <- function(fit, engine, draws) {
  probes <- probe_rows(fit)
  latent <- probe_moments(fit, engine, draws, probes)
  shift <- about_chain(latent$mean)
  square <- latent$variance + shift^2
  sd <- sqrt(rowMeans(square[, -1, drop = FALSE]))
  # A change in the probability of a tail moves the end of an interval by that over the density.
  tail_error <- function(z) {
    about_chain(stats::pnorm(z * sd, shift, sqrt(latent$variance))) / stats::dnorm(z)
  }
  errors <- rbind(
    1.5 * shift / sd,
    about_chain(square) / sd^2 / 2,
    tail_error(-1.9),
    tail_error(1.9)
  )
  errors * sqrt(probes$weight / sum(probes$weight) / 4)
}

# The likelihoods' other parameters shape a prediction too, if less than its sd does.
shape_errors <- function(fit, draws) {
  table <- fit$parameters
  is_shape <- !table$held & !is.na(table$output) & parameter_roles[table$role] == "positive"
  0.25 * about_chain(log(draws[is_shape, , drop = FALSE])) / sqrt(length(fit$outputs))
}

about_chain <- function(x) x - rowMeans(x[, -1, drop = FALSE])

probe_moments <- function(fit, engine, draws, probes) {
  settings <- core_settings(fit$control)
  latent <- new_mixture(lapply(seq_len(ncol(draws)), function(s) {
    condition_at(engine, fit, draws[, s], settings)
    in_core(cpp_predict(list(engine), probes$core, settings))
  }))
  table <- described_parameters(fit)
  for (k in which(declared(table, "is_noise"))) {
    i <- which(probes$is_response & probes$output == table$output[k])
    values <- draws[k + 0:count_noise_effects(fit$likelihoods[table$output[k]]), , drop = FALSE]
    noise <- varying_noise(values, probes$noise_covariates[i, , drop = FALSE])
    latent$variance[i, ] <- latent$variance[i, ] + noise
  }
  # Where a noise-free value is known, only rounding errors would be left to match.
  latent$variance <- latent$variance + 1e-10 * output_scales(fit)[probes$output]^2
  latent
}

# For each output: new measurements at some of the data's sites, and the process between and beyond
# them. Scarce outputs have the most `weight`.
probe_rows <- function(fit) {
  model <- fit$model
  observations <- model$observations
  counts <- output_counts(model)
  outputs <- which(counts > 0)
  each <- max(4L, min(32L, 480L %/% length(outputs)))
  output <- rep(outputs, each = each)
  site <- observation_sites(model)
  # Steps of irrational size spread over the sites, and do not depend on the order of the rows.
  pick <- function(step) match(1 + floor((seq_along(output) * step) %% 1 * max(site)), site)
  first <- pick(sqrt(2))
  rows <- list(x = observations$x[first, , drop = FALSE], output = output, row = seq_along(output))
  rows$x[, model$output_column] <- output
  inputs <- setdiff(input_columns(model), role_columns(model, "level"))
  share <- rep_len(c(0, 0.4, 0, -0.15), length(output))
  rows$x[, inputs] <- rows$x[, inputs] +
    share * (observations$x[pick(sqrt(3)), inputs] - rows$x[, inputs])
  is_response <- share == 0
  x <- with_replicates(rows, model, FALSE)$x
  x[is_response, ] <- with_replicates(take(rows, is_response), model, TRUE)$x
  # The trend is orthogonal, with any intercept first, so this row is the output's average.
  design <- rowsum(model$trend$design, observations$output) / counts[outputs]
  list(
    core = list(
      x = x,
      design = design[match(output, outputs), , drop = FALSE],
      offset = numeric(length(output))
    ),
    output = output,
    is_response = is_response,
    noise_covariates = observations$noise_covariates[first, , drop = FALSE] %||% x[, 0],
    weight = 1 / counts[output]
  )
}

# Weights that are not negative and sum to 1, with at most `most` above zero, for which the norm of
# `errors %*% weights` is small. This is Wolfe's (1976) method for the point of a convex hull
# nearest the origin, stopped early.
matching_weights <- function(errors, tolerance, most) {
  gram <- crossprod(errors)
  weights <- numeric(ncol(gram))
  weights[if (gram[1, 1] < tolerance^2) 1L else which.min(diag(gram))] <- 1
  for (step in seq_len(3 * most)) {
    slopes <- drop(gram %*% weights)
    square <- sum(weights * slopes)
    if (square < tolerance^2 || sum(weights > 0) >= most) {
      break
    }
    # What moving towards each column would gain.
    gains <- pmax(square - slopes, 0)^2 / pmax(diag(gram) - 2 * slopes + square, 1e-300)
    weights <- refitted_weights(gram, weights, union(which(weights > 0), which.max(gains)))
  }
  weights
}

# The best weights for the `chosen` columns. One whose weight falls to zero on the way there leaves.
refitted_weights <- function(gram, weights, chosen) {
  repeat {
    own <- gram[chosen, chosen, drop = FALSE] + 1
    best <- proportions(solve(own + diag(1e-9 * diag(own), length(chosen)), rep(1, length(chosen))))
    if (all(best > 0)) {
      return(replace(0 * weights, chosen, best))
    }
    steps <- ifelse(best <= 0, weights[chosen] / pmax(weights[chosen] - best, 1e-300), Inf)
    weights[chosen] <- weights[chosen] + min(steps) * (best - weights[chosen])
    chosen <- chosen[-which.min(steps)]
  }
}

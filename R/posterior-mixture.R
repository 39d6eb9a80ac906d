# A few weighted draws that predict as the whole chain does.
#
# Each draw in a mixture costs a prediction of its own. So all are tried at some probe points, and a
# few are chosen, with weights, to match the chain's predictive means and sds there. The less the
# parameters matter, the fewer it takes.

# The typical error that the choice may leave in a mean or an sd, as a share of the sd.
mixture_tolerance <- 0.03

most_components <- 16L

most_candidates <- 150L

# The first column of `draws` is the mode, which may be chosen but is no draw. The result is NULL if
# it is the only one needed.
thinned_mixture <- function(fit, engine, draws) {
  draws <- draws[, c(1L, 1L + evenly_spread(ncol(draws) - 1L, most_candidates)), drop = FALSE]
  weights <- matching_weights(probe_errors(fit, engine, draws), mixture_tolerance, most_components)
  if (weights[1] < 1) {
    list(values = draws[, weights > 0, drop = FALSE], weights = weights[weights > 0])
  }
}

# A column for each draw. A weighted sum of columns holds, to first order, the errors of that
# mixture's mean and sd at each probe.
probe_errors <- function(fit, engine, draws) {
  probes <- probe_rows(fit)
  settings <- core_settings(fit$control)
  moments <- lapply(seq_len(ncol(draws)), function(s) {
    condition_at(engine, fit, draws[, s], settings)
    in_core(cpp_predict(engine, probes$core, settings))
  })
  mean <- vapply(moments, function(own) own$mean, probes$core$offset)
  variance <- vapply(moments, function(own) own$variance, probes$core$offset)
  table <- described_parameters(fit)
  noise <- which(declared(table, "is_noise"))
  has_noise <- probes$is_response & probes$output %in% table$output[noise]
  variance[has_noise, ] <- variance[has_noise, ] +
    draws[noise[match(probes$output[has_noise], table$output[noise])], ]
  shift <- mean - rowMeans(mean[, -1, drop = FALSE])
  square <- variance + shift^2
  total <- pmax(rowMeans(square[, -1, drop = FALSE]), 1e-10 * output_scales(fit)[probes$output]^2)
  errors <- rbind(shift / sqrt(total), (square - rowMeans(square[, -1, drop = FALSE])) / total / 2)
  # The likelihoods' other parameters shape a prediction too, if less than its sd does.
  shapes <- log(draws[
    !table$held & !is.na(table$output) & parameter_roles[table$role] == "positive",
    ,
    drop = FALSE
  ])
  rbind(
    errors * sqrt(probes$weight / sum(probes$weight)),
    0.15 * (shapes - rowMeans(shapes[, -1, drop = FALSE])) / sqrt(length(fit$outputs))
  )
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
  inputs <- input_columns(model)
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
    weight = 1 / counts[output]
  )
}

# Weights that are not negative and sum to 1, with at most `most` above zero, for which the norm of
# `errors %*% weights` is small. This is Wolfe's (1976) method for the point of a convex hull nearest
# the origin, stopped early.
matching_weights <- function(errors, tolerance, most) {
  gram <- crossprod(errors)
  weights <- numeric(ncol(gram))
  weights[if (gram[1, 1] < 2 * tolerance^2) 1L else which.min(diag(gram))] <- 1
  for (step in seq_len(3 * most)) {
    slopes <- drop(gram %*% weights)
    square <- sum(weights * slopes)
    if (square < 2 * tolerance^2 || sum(weights > 0) >= most) {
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

# The variance of the total over each group of rows, each of which counts by its `share`.

# Beyond so many rows, a group's pairs of rows are sampled.
most_summed_exactly <- 2000L

# `method` has two functions, whose results have a column for each of one or more variances:
#   covariances(rows, reduce)   a list of reduce(covariance) for each covariance matrix of the rows
#   estimate(k)                 the variances for group k, if that is large
# Small groups share a matrix, in which each has a `label`. An approximate one may take a pass over
# all the data, so more of them share that.
total_variances <- function(fit, rows, groups, method) {
  if (length(groups) == 0) {
    return(numeric())
  }
  sizes <- lengths(groups)
  size <- if (solver_abilities(fit)$has_consistent_covariance) 300L else 1000L
  is_apart <- sizes > size
  batch <- ifelse(is_apart, -seq_along(groups), cumsum(sizes * !is_apart) %/% size)
  batches <- split(seq_along(groups), batch)
  advance <- progress_bar(fit$control, "Averaging", length(batches))
  totals <- lapply(batches, function(own) {
    result <- if (sizes[own[1]] > most_summed_exactly) {
      method$estimate(own)
    } else {
      within <- split(seq_len(sum(sizes[own])), rep(own, sizes[own]))
      shares <- rows$share[unlist(groups[own])]
      reduce <- function(x) {
        vapply(
          within,
          function(i) sum(shares[i] * (if (length(own) == 1) x else x[i, i]) %*% shares[i]),
          1
        )
      }
      part <- take(rows, unlist(groups[own]))
      part$label <- if (length(own) > 1) as.double(rep(own, sizes[own]))
      do.call(cbind, method$covariances(part, reduce))
    }
    if (!is.null(advance)) {
      advance()
    }
    result
  })
  totals <- do.call(rbind, totals)[order(unlist(batches)), , drop = FALSE]
  clamp_rounding(totals, sizes^2 * largest_variance(fit, rows$output))
}

# A bound on the prior variance of these outputs, on the model's scale or their own.
largest_variance <- function(fit, outputs) {
  own <- take(fit$model$observations, fit$model$observations$output %in% outputs)
  kernel <- list(spec = kernel_spec(fit$kernel, own$x), values = kernel_values(fit$kernel))
  max(0, in_core(cpp_kernel_diagonal(kernel, own$x)), own$observed^2)
}

# Of the total of the `latent` values at these rows, in each component.
estimate_linear_total <- function(fit, rows, latent) {
  n <- length(rows$output)
  none <- matrix(0, n, 0)
  terms <- list(slopes = rows$share, higher = none, shared = none, scale = numeric(n))
  terms$sizes <- rows$share * sqrt(mixture_mean(latent, "variance"))
  estimate_totals(fit, rows, latent, terms, known = 0)
}

# Of the total on the data's scale, as joint_covariance() defines it. Its first order is exact in
# the components. The higher ones give each component's correlations the mixture's mean variance.
estimate_nonlinear_total <- function(fit, rows, predictive, type) {
  latent <- predictive$latent
  coefficients <- rows$share * hermite_coefficients(predictive, useful_order(predictive))
  squares <- coefficients^2
  own <- if (type == "response") {
    (rows$share * response_moments(predictive)$sd)^2
  } else {
    rowSums(squares)
  }
  sd <- pmax(sqrt(predictive$normal$variance), 1e-150)
  shared <- sqrt(latent$weight) * (latent$mean - predictive$normal$mean) / sd
  by_order <- colSums(squares)
  orders <- seq_len(max(1, which(by_order > 1e-4 * sum(by_order))))
  terms <- list(
    slopes = coefficients[, 1] / sd,
    higher = coefficients[, orders[-1], drop = FALSE],
    shared = shared,
    scale = sqrt(mixture_mean(latent, "variance")) / sd,
    sizes = sqrt(rowSums(squares))
  )
  known <- sum(own - squares[, 1]) + sum(crossprod(shared, coefficients[, 1])^2)
  sum(component_weights(fit) * estimate_totals(fit, rows, latent, terms, known))
}

# The squares of an exponential's coefficients fall as the probabilities of a Poisson count do.
useful_order <- function(predictive, most = 30L) {
  if (is.null(predictive$rate)) {
    return(most)
  }
  variance <- predictive$rate^2 * max(predictive$normal$variance)
  min(most, 1 + stats::qpois(1e-6, variance, lower.tail = FALSE))
}

# `terms` has a row for each row; see Addends in src/inference/totals.h.
estimate_totals <- function(fit, rows, latent, terms, known) {
  weights <- component_weights(fit)
  core <- core_rows(fit$model, rows)$core
  order <- call_engine(fit, cpp_spatial_order, core$x, component = 1L)
  core <- take(core, order)
  terms <- take(terms, order)
  scale <- terms$scale
  # The components' errors are independent, and so partly cancel.
  terms$tolerance <- 0.008 * min(1 / sqrt(sum(weights^2)), 4)
  terms$known <- known
  estimates <- vapply(
    seq_along(weights),
    function(k) {
      terms$variance <- latent$variance[order, k]
      terms$scale <- scale / pmax(sqrt(terms$variance), 1e-150)
      call_engine(fit, cpp_total_variance, core, c(terms, seed = k), component = k)
    },
    c(value = 1, error = 1)
  )
  totals <- pmax(unname(estimates["value", ]), 0)
  report_rough_total(sum(weights * totals), sqrt(sum((weights * estimates["error", ])^2)), rows)
  totals
}

report_rough_total <- function(total, error, rows) {
  if (error > 0.04 * total) {
    caution(
      "The sd of an average over %s is uncertain by about %.0f%%.",
      counted(length(rows$output), "row"),
      100 * min(error / total / 2, 1),
      hint = sprintf(
        "It is exact for up to %d rows, so a coarser grid may serve.",
        most_summed_exactly
      ),
      class = "coregp_accuracy_warning"
    )
  }
}

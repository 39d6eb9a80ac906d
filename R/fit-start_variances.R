# Starting values for variances and loadings; see one_start().

# Shares `target`, a variance per output, among the parts of a kernel. Where the kernel has a
# coregionalization kernel, it is relative to the output's own variance.
allot_variance <- function(node, target, start) {
  variance <- start$statistics$variance
  is_relative <- vapply(node$parts, has_node, NA, "mixes_outputs")
  if (declares(node, "mixes_outputs")) {
    propose_loadings(node, target * variance * node$relative_sd^2, start)
  } else if (is_input_kernel(node)) {
    start$propose(node$offset + 1L, max(target) / unit_variance(node, start))
  } else if (declares(node, "adds")) {
    weights <- lapply(node$parts, function(part) {
      pmax(active_outputs(part, start), 1e-6) * if (has_node(part, "decays")) 1 else 0.2
    })
    for (i in seq_along(weights)) {
      level <- if (any(is_relative) && !is_relative[i]) min(variance) else 1
      allot_variance(node$parts[[i]], level * target * weights[[i]] / Reduce(`+`, weights), start)
    }
  } else {
    # The other factors keep their size, and the scaling factor makes up the rest.
    scaling <- scaling_factor(node)
    for (i in seq_along(node$parts)[-scaling]) {
      part <- node$parts[[i]]
      own <- if (is_relative[i]) 1 / variance else mean_variance(part, start, as_first = TRUE)
      allot_variance(part, own, start)
      target <- target / mean_variance(part, start)
    }
    allot_variance(node$parts[[scaling]], target, start)
  }
}

# For each output, whether a node can give it any variance.
active_outputs <- function(node, start) {
  n_outputs <- length(start$statistics$variance)
  if (declares(node, "mixes_outputs")) {
    return(rowSums(matrix(!start$is_absent[own_indices(node)], n_outputs)) > 0)
  }
  adds <- declares(node, "adds")
  Reduce(if (adds) `|` else `&`, lapply(node$parts, active_outputs, start), rep(!adds, n_outputs))
}

# The mean of a kernel's diagonal, counting B as 1. With `as_first`, every part of a sum counts as
# much as its first, whose variance a product holds.
mean_variance <- function(node, start, as_first = FALSE) {
  parts <- vapply(node$parts, mean_variance, 1, start, as_first)
  if (is_input_kernel(node)) {
    start$value[node$offset + 1L] * unit_variance(node, start)
  } else if (declares(node, "adds")) {
    if (as_first) length(parts) * parts[1] else sum(parts)
  } else {
    prod(parts)
  }
}

# The same for an input kernel whose `variance` is 1.
unit_variance <- function(node, start) {
  size <- declares(node, "mean_variance")(start$statistics$mean_square[node$columns])
  if (size > 0) size else 1
}

# W and kappa with the outputs' empirical correlation, and `variance` on the diagonal of B.
propose_loadings <- function(node, variance, start) {
  n_outputs <- length(variance)
  own <- own_indices(node)
  is_absent <- matrix(start$is_absent[own], n_outputs)
  correlation <- start$statistics$correlation
  seed <- start$setting$seed
  if (seed > 0) {
    pattern <- matrix(pseudo_random(node$offset + seq_len(2 * n_outputs), seed), n_outputs)
    random <- stats::cov2cor(tcrossprod(pattern) + diag(0.1, n_outputs))
    correlation <- 0.4 * correlation + 0.6 * random
  }
  factors <- correlation_factors(correlation, node$rank)
  roots <- cbind(factors$W + 0.02 * (abs(factors$W) < 0.01), sqrt(factors$kappa)) * !is_absent
  roots <- roots * sqrt(variance / pmax(rowSums(roots^2), 1e-300))
  is_kappa <- col(roots) > node$rank
  start$propose(own, ifelse(is_kappa, roots^2, roots), ifelse(is_kappa, variance, sqrt(variance)))
}

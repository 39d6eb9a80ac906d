# The triangular form of a term's B = W W' + diag(kappa), in which a Bayesian fit searches and
# samples; src/posterior/prior_coordinates.h says why.
#
# The outputs are ordered from the most to the least observed, and the j-th is the pivot of W's j-th
# column: the outputs before it have no entry there. A scarce output is then a regression on the
# plentiful ones plus a process of its own. If W has enough columns to give any B, the pivots need
# no `remainder`: their kappa, or in a nugget their noise variance.

# A list with an element for each coregionalization kernel:
#   term       its name
#   loadings   the indices of W among the parameters, P x rank
#   remainder  for each output, the index of its free kappa or noise variance, or NA
#   rows       the outputs whose entries of W are free
#   pivots     for each column, its pivot; none if the user holds some of W or gives it a prior, or
#              in a community
#   size       the variance of the input kernel that it multiplies
#   relative_sd  see default_term()
#   is_noise, is_complete   whether it is a nugget, and whether the pivots' remainders are dropped
# `is_plain` marks the parameters that must stay as they are, and `values` is a start.
triangular_forms <- function(fit, table, is_plain, values) {
  nodes <- term_nodes(kernel_spec(fit$kernel, fit$model$observations$x))
  sizes <- term_sizes(fit, values)
  is_noise <- names(nodes) %in% noise_terms(fit)
  noise <- rep(NA_integer_, length(fit$outputs))
  free_noise <- which(declared(table, "is_noise") & !table$held)
  noise[table$output[free_noise]] <- free_noise
  # Only the constant noise of a conjugate output can pass into the nugget and back.
  noise[count_noise_effects(fit$likelihoods) > 0] <- NA
  noise[fit$model$observations$output[is_censored(fit$model$observations)]] <- NA
  lapply(seq_along(nodes), function(q) {
    index <- matrix(own_indices(nodes[[q]]), length(fit$outputs))
    kappa <- index[, ncol(index)]
    takes_noise <- q == match(TRUE, is_noise, 0L) && all(table$held[kappa])
    form <- list(
      term = names(nodes)[q],
      loadings = index[, -ncol(index), drop = FALSE],
      remainder = if (takes_noise) noise else replace(kappa, table$held[kappa], NA),
      size = sizes[[as.character(nodes[[q]]$offset)]],
      relative_sd = nodes[[q]]$relative_sd,
      is_noise = is_noise[q],
      takes_noise = takes_noise
    )
    with_pivots(form, fit, table$held, is_plain, values)
  })
}

with_pivots <- function(form, fit, is_held, is_plain, values) {
  at <- function(x) matrix(x[form$loadings], nrow(form$loadings))
  n_free <- rowSums(!at(is_held))
  rank <- ncol(form$loadings)
  rows <- which(n_free > 0)
  counts <- output_counts(fit$model)[rows]
  is_regular <- all(n_free[rows] == rank) && !any(at(is_plain) | (at(is_held) & at(values) != 0))
  is_full <- rank >= length(rows) - 1
  # A pivot would grow, to make its many multiples small.
  is_regular <- is_regular && !is_community(fit$likelihoods)
  order <- if (is_full || rank == 1 && all(is.na(form$remainder))) {
    order(-counts)
  } else {
    # A few columns should be led by outputs that have much in common with the others.
    weights <- sqrt(counts / max(counts)) / output_scales(fit)[rows]
    qr(t(at(values)[rows, , drop = FALSE] * weights), LAPACK = TRUE)$pivot
  }
  form$rows <- rows[order]
  form$pivots <- if (is_regular) utils::head(form$rows, rank) else integer()
  own <- form$remainder[rows]
  form$is_complete <- is_regular &&
    length(rows) > 1 &&
    is_full &&
    !anyNA(own) &&
    !any(is_plain[own])
  form
}

# The sd that counts as 1 for each output: that of its detrended values, or 1 on a link scale.
output_scales <- function(fit) {
  variance <- vapply(fit$model$trend$blocks, function(block) block$spread, 1)
  is_known <- is.finite(variance) & variance > 0
  variance[!is_known] <- if (any(is_known)) exp(mean(log(variance[is_known]))) else 1
  sqrt(ifelse(is_on_link_scale(fit$likelihoods), 1, with_levels_below(variance, fit$model)))
}

# A few costly runs can lie close together by chance. Levels of fidelity compute the same thing, so
# a larger variance of the level below counts as three more values, unless it is so much larger,
# beside four or more, that the units must differ.
with_levels_below <- function(variance, model) {
  order <- if (length(model$outputs) > 1) model$level_order
  for (k in seq_along(order)[-1]) {
    p <- order[k]
    y <- model$y[model$observations$output == p]
    below <- variance[order[k - 1]]
    if (below > variance[p] && (length(y) %in% 1:3 || isTRUE(below < 1e4 * mean(y^2)))) {
      variance[p] <- stats::weighted.mean(c(variance[p], below), c(length(y) - 1, 3))
    }
  }
  variance
}

# Whether there are many outputs, mostly on a link scale, as the counts of species are.
is_community <- function(likelihoods) {
  length(likelihoods) > most_for_full_rank && mean(is_on_link_scale(likelihoods)) > 0.5
}

is_on_link_scale <- function(likelihoods) !families_are(likelihoods, "is_additive")

# The indices of the free parameters that a form leaves out.
dropped_parameters <- function(form) {
  if (length(form$pivots) == 0) {
    return(integer())
  }
  leading <- form$loadings[form$rows, , drop = FALSE]
  c(leading[upper.tri(leading)], if (form$is_complete) form$remainder[form$pivots])
}

# Parameter values that give the same covariances, and are in triangular form. `lower` holds the
# parameters' lower bounds.
in_triangular_form <- function(values, forms, lower) {
  for (form in Filter(function(form) length(form$pivots) > 0, forms)) {
    index <- form$loadings[form$rows, , drop = FALSE]
    loadings <- matrix(values[index], nrow(index))
    columns <- seq_along(form$pivots)
    values[index] <- 0
    if (form$is_complete) {
      own <- form$remainder[form$rows]
      size <- if (form$takes_noise) form$size else 1
      root <- lower_root(cbind(loadings, diag(sqrt(values[own] / size), length(own))))
      values[own] <- pmax(size * diag(root)^2 * !seq_along(own) %in% columns, lower[own])
    } else {
      root <- lower_root(loadings)
    }
    values[index[, columns]] <- root[, columns]
  }
  values
}

# The lower triangular L, with a diagonal that is not negative, for which L L' = X X'.
lower_root <- function(x) {
  root <- t(qr.R(qr(t(x), tol = 0)))
  root * rep(ifelse(diag(root) < 0, -1, 1), each = nrow(root))
}

# The data determine only the sum of a nugget and the noise. In triangular form the pivots have no
# noise of their own; this gives each output as much as the sum allows, in equal shares.
with_own_noise <- function(values, forms, lower) {
  for (form in Filter(function(form) form$takes_noise && form$is_complete, forms)) {
    index <- form$loadings[form$rows, , drop = FALSE]
    own <- form$remainder[form$rows]
    error <- form$size * tcrossprod(matrix(values[index], nrow(index))) + diag(values[own])
    sd <- sqrt(diag(error))
    spectrum <- eigen(error / tcrossprod(sd), symmetric = TRUE)
    share <- max(min(spectrum$values), 0)
    columns <- seq_along(form$pivots)
    signs <- ifelse(spectrum$vectors[1, columns] < 0, -1, 1)
    strengths <- sqrt(pmax(spectrum$values[columns] - share, 0) / form$size)
    values[index[, columns]] <- spectrum$vectors[, columns] * outer(sd, signs * strengths)
    values[own] <- pmax(share * sd^2, lower[own])
  }
  values
}

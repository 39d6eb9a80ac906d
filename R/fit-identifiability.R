# The parameters that the data cannot tell apart.

# Which factor of a product sets its variance: the coregionalization kernel, if there is one.
scaling_factor <- function(product) {
  c(which(vapply(product$parts, has_node, NA, "mixes_outputs")), 1L)[1]
}

# The variances that only repeat the scaling factor's, and the first of values that are relative.
redundant_parameters <- function(node) {
  leading_variance <- function(part) {
    if (is_input_kernel(part)) {
      part$offset + 1L
    } else if (length(part$parts) > 0) {
      leading_variance(part$parts[[if (declares(part, "adds")) 1L else scaling_factor(part)]])
    }
  }
  others <- if (declares(node, "multiplies")) node$parts[-scaling_factor(node)]
  relative <- parameter_indices(node)[parameters_with(node, "is_relative")]
  unlist(
    use.names = FALSE,
    c(
      lapply(others, leading_variance),
      lapply(relative, min),
      lapply(node$parts, redundant_parameters)
    )
  )
}

# How many of the free parameters the data can tell apart.
count_identifiable <- function(fit) {
  table <- described_parameters(fit)
  free <- !table$held
  total <- sum(free)
  spec <- kernel_spec(fit$kernel, fit$model$observations$x)
  n_outputs <- sum(output_counts(fit$model) > 0)
  white <- white_term_offsets(spec, input_columns(fit$model))
  for (node in nodes_with(spec, "mixes_outputs")) {
    own <- own_indices(node)
    loadings <- own[declared(table, "is_loading")[own]]
    rotations <- if (sum(free[loadings]) == n_outputs * node$rank) choose(node$rank, 2) else 0
    # The diagonal of a white term's B only adds to the likelihoods' noise.
    in_noise <- if (node$offset %in% white && !any(free[setdiff(own, loadings)])) {
      sum(free & declared(table, "is_noise"))
    }
    entries <- choose(n_outputs + 1, 2) - (in_noise %||% 0)
    total <- total - sum(free[own]) + min(sum(free[own]) - rotations, entries)
  }
  total
}

# The offset of each coregionalization kernel that multiplies only white noise over all `inputs`.
white_term_offsets <- function(spec, inputs) {
  unlist(lapply(nodes_with(spec, "multiplies"), function(product) {
    others <- product$parts[-scaling_factor(product)]
    if (length(others) == 1 && is_white_on(others[[1]], others[[1]]$columns, inputs)) {
      product$parts[[scaling_factor(product)]]$offset
    }
  }))
}

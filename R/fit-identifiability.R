# The parameters that the data cannot tell apart.

# The variances that only repeat the scaling factor's, and the first of values that are relative.
redundant_parameters <- function(node) {
  found <- integer()
  for (name in parameters_with(node, "is_relative")) {
    found <- c(found, parameter_indices(node)[[name]][1])
  }
  for (i in seq_along(node$parts)) {
    is_other_factor <- i != node$scaling && node$description$multiplies
    part <- node$parts[[i]]
    found <- c(found, if (is_other_factor) leading_variance(part), redundant_parameters(part))
  }
  found
}

# The parameter that sets the size of a kernel, or of its first term; NULL if a B does.
leading_variance <- function(node) {
  if (length(node$parts) > 0) {
    leading_variance(node$parts[[if (node$description$adds) 1L else node$scaling]])
  } else if (!node$has_outputs) {
    node$offset + 1L
  }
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
    others <- product$parts[-product$scaling]
    if (length(others) == 1 && is_white_on(others[[1]], others[[1]]$columns, inputs)) {
      product$parts[[product$scaling]]$offset
    }
  }))
}

# The default priors of length scales, as rows of the table in R/posterior-prior.R.

# A length scale is centred between the data's diameter and their spacing: nearer the diameter for
# the smoothest kernel of a model, and near the spacing for the roughest of several.
length_priors <- function(fit, table) {
  leaves <- decaying_leaves(kernel_spec(fit$kernel, fit$model$observations$x), table$value)
  leaves <- Filter(function(leaf) !leaf$has_rules, leaves)
  kernels <- unique(vapply(leaves, function(leaf) leaf$kernel, ""))
  roughness <- vapply(leaves, function(leaf) leaf$roughness, 1)[
    match(kernels, vapply(leaves, function(leaf) leaf$kernel, ""))
  ]
  steps <- (rank(roughness, ties.method = "first") - 1) / max(length(kernels) - 1, 1)
  n_inputs <- max(1, length(metric_columns(fit$model)))
  spacing <- max(output_counts(fit$model), 2)^(-1 / n_inputs)
  setting <- prior_scales_of(fit)$length
  centres <- log(spacing^(0.3 + 0.55 * steps) / 2)
  if (isTRUE(fit$model$is_deterministic)) {
    centres[] <- setting["centre"]
  }
  # An input that one of a simulator's outputs ignores may well drive another. So where there are
  # several processes, half of an input's effect is each one's own, and shared by all its kernels.
  n_processes <- length(unique(lapply(leaves, function(leaf) leaf$process)))
  is_unlike <- isTRUE(fit$model$is_deterministic) && !isTRUE(fit$model$has_levels)
  apart <- if (is_unlike && n_processes > 1) 0.5 else 0
  rows <- lapply(leaves, function(leaf) {
    index <- parameter_indices(leaf)[[parameters_with(leaf, "is_per_column")]]
    # Of many inputs, some are likely to matter far less than others.
    spread <- if (length(index) > 2 && !isTRUE(fit$model$is_deterministic)) 2 else 1
    along <- paste("length along", leaf$columns[match(seq_along(index), leaf$scale_of_column)])
    input <- (length(index) > 1 || isTRUE(fit$model$is_deterministic)) * spread * setting["input"]
    prior_rows(
      index,
      "positive",
      unit = table$unit[index],
      centre = centres[match(leaf$kernel, kernels)],
      scale = spread * setting["own"],
      df = setting["df"],
      effects = list(
        paste("length of", leaf$kernel),
        paste("length at", leaf$offset),
        along,
        paste(along, "in", leaf$process)
      ),
      weights = list(
        setting["kernel"],
        setting["column"],
        sqrt(1 - apart) * input,
        sqrt(apart) * input
      )
    )
  })
  bind_tables(c(list(prior_rows(integer(), "", 1, 0, 1, 1)), rows))
}

# The leaves of a spec that decay with distance, each with its `roughness` and the names of its
# `process` and `kernel`. The columns of a term that have length scales of their own count as
# one kernel.
decaying_leaves <- function(node, values) {
  between <- nodes_with(node, "mixes_outputs")
  if (length(between) > 1) {
    return(unlist(lapply(node$parts, decaying_leaves, values), recursive = FALSE))
  }
  term <- if (length(between) == 1) between[[1]]$term
  leaves <- nodes_with(node, "decays")
  Map(
    function(leaf, k) {
      leaf$kernel <- if (is.null(term)) paste(leaf$offset) else paste(term, k)
      leaf$process <- node$offset
      leaf$roughness <- declares_at(leaf, "roughness", own_values(leaf, values))
      leaf
    },
    leaves,
    seq_along(leaves)
  )
}

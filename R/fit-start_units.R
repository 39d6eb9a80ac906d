# The `start` and `prior` of coregp(), in the units of its data.

# For each parameter of a kernel, by label: the axis that it is a length along, or NULL.
parameter_axes <- function(kernel, model, frame) {
  table <- kernel_table(kernel)
  axes <- rlang::set_names(vector("list", length(table$label)), table$label)
  axis_at <- function(column) Find(function(axis) any(column %in% axis$columns), frame$axes)
  for (node in all_nodes(kernel_spec(kernel, model$observations$x))) {
    for (name in parameters_with(node, "is_length")) {
      own <- parameter_indices(node)[[name]]
      if (name %in% parameters_with(node, "is_per_column")) {
        axes[own[node$scale_of_column]] <- lapply(node$columns, axis_at)
      } else {
        axes[own] <- list(axis_at(node$columns[1]))
      }
    }
  }
  axes
}

# `prepared` is from prepare_frame().
start_in_units <- function(start, kernel, prepared) {
  if (length(start) == 0) {
    return(start)
  }
  labels <- parameter_table(kernel, prepared$likelihoods)$label
  axes <- parameter_axes(kernel, prepared$model, prepared$frame)
  if (inherits(start, "coregp")) {
    start <- check_fit(start, "start")
    values <- start_values(start, labels)
    old <- parameter_axes(start$kernel, start$model, start$frame)
    for (label in names(values)) {
      values[label] <- values[label] * unit_ratio(old[[label]]$unit, axes[[label]]$unit)
    }
    return(structure(values, frame = start$frame[c("outputs", "choices", "grouping")]))
  }
  if (!rlang::is_named(start) || !(is.list(start) || inherits(start, "difftime"))) {
    return(start)
  }
  lapply(rlang::set_names(seq_along(start), names(start)), function(i) {
    name <- names(start)[i]
    value <- check_unitless(if (is.list(start)) start[[i]] else start[i], sprintf("`%s`", name))
    if (!inherits(value, "difftime")) {
      return(value)
    }
    matches <- labels[match_parameters(name, labels, "start")[[1]]]
    in_unit(unname(in_seconds(value)), TRUE, axes[matches], name)
  })
}

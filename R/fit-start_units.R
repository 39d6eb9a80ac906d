# The `start` and `prior` of coregp(), in the units of its data.

# For each parameter, by label: the axis that it is a length along, or NULL.
parameter_axes <- function(specified, frame) {
  table <- specified$table
  axes <- rlang::set_names(vector("list", length(table$label)), table$label)
  axis_at <- function(column) Find(function(axis) any(column %in% axis$columns), frame$axes)
  for (node in all_nodes(specified$spec)) {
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

fit_axes <- function(fit) {
  parameter_axes(specify(fit$kernel, fit$likelihoods, fit$model$observations$x), fit$frame)
}

# `prepared` is from prepare_frame(), and has its kernel `specified`.
start_in_units <- function(start, prepared) {
  if (length(start) == 0) {
    return(start)
  }
  labels <- prepared$specified$table$label
  axes <- parameter_axes(prepared$specified, prepared$frame)
  if (inherits(start, "coregp")) {
    start <- check_fit(start, "start")
    values <- start_values(start, labels)
    old <- fit_axes(start)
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

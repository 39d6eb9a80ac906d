# What the kernel makes of the inputs' units. An axis's `scale` multiplies its numbers, in training
# and in new rows alike.

# `prepared` is from prepare_frame(), and has its kernel `specified`.
with_scaled_inputs <- function(prepared, arguments) {
  scales <- length_scale_axes(prepared$specified, prepared$frame$axes)
  for (own in scales) {
    prepared <- in_common_unit(prepared, own$axes)
  }
  if (!arguments$optimize) {
    return(prepared)
  }
  x <- prepared$model$observations$x
  axes <- prepared$frame$axes
  is_constant <- vapply(axes, function(axis) never_varies(x[, axis$columns, drop = FALSE]), NA)
  started <- if (!inherits(arguments$start, "coregp")) names(arguments$start)
  is_unknown <- function(own) {
    all(is_constant[own$axes]) &&
      !own$is_given &&
      !any(vapply(started, names_parameter, NA, own$label))
  }
  for (k in unique(unlist(lapply(Filter(is_unknown, scales), function(own) own$axes)))) {
    prepared$frame$axes[[k]]$is_ignored <- TRUE
    prepared$model$observations$x[, axes[[k]]$columns] <- 0
    caution(
      "Input %s is constant, so its effect cannot be learnt. Predictions ignore it.",
      quoted(axes[[k]]$name),
      hint = "Leave it out, or give the kernel a `length_scale` for it."
    )
  }
  prepared
}

never_varies <- function(x) {
  is_flat <- function(column) max(column) - min(column) <= 4e-16 * abs(column[1])
  all(vapply(matrix_columns(x), is_flat, NA))
}

# For each length scale of a kernel: its `label`, whether it `is_given`, and the positions of the
# `axes` that it applies to.
length_scale_axes <- function(specified, axes) {
  table <- specified$table
  axis_of_column <- rep(seq_along(axes), axis_widths(axes))
  scales <- list()
  for (node in all_nodes(specified$spec)) {
    for (name in parameters_with(node, "is_per_column")) {
      index <- parameter_indices(node)[[name]][node$scale_of_column]
      scales <- c(
        scales,
        lapply(unique(index), function(k) {
          covered <- unique(axis_of_column[node$columns[index == k]])
          list(label = table$label[k], is_given = table$given[k], axes = covered[!is.na(covered)])
        })
      )
    }
  }
  scales
}

# Converts the axes at `positions` to the unit of the first that has one, where their units allow.
in_common_unit <- function(prepared, positions) {
  axes <- prepared$frame$axes
  unit <- unlist(lapply(axes[positions], function(axis) axis$unit))[1]
  for (k in positions) {
    axis <- axes[[k]]
    ratio <- unit_ratio(axis$unit, unit)
    if (ratio != 1) {
      prepared$frame$axes[[k]][c("unit", "scale")] <- list(unit, (axis$scale %||% 1) * ratio)
      x <- prepared$model$observations$x
      prepared$model$observations$x[, axis$columns] <- ratio * x[, axis$columns]
    }
  }
  prepared
}

# An input that was constant counts again once more rows make it vary, if the fit is optimized anew.
with_varying_inputs <- function(frame, data, optimize) {
  for (k in which(vapply(frame$axes, function(axis) isTRUE(axis$is_ignored), NA))) {
    axis <- replace(frame$axes[[k]], "is_ignored", FALSE)
    if (never_varies(stats::na.omit(input_matrix(list(axis), input_values(frame, data, "data"))))) {
      next
    }
    if (optimize) {
      frame$axes[[k]] <- axis
    } else {
      caution(
        "Input %s was constant in the fit, which still ignores it.",
        quoted(axis$name),
        hint = "Use `refit = TRUE` to learn its effect from the new rows."
      )
    }
  }
  frame
}

# A kernel as C++ reads it (see src/kernels/spec.h): columns resolved to positions in `x`, and
# values replaced by offsets into one vector.
kernel_spec <- function(kernel, x) {
  used <- 0L
  visit <- function(node, columns) {
    if (declares(node, "selects_columns")) {
      return(visit(node$parts[[1]], resolve_columns(node$columns, columns, colnames(x))))
    }
    size <- sum(lengths(node$values))
    spec <- list(
      type = node$type,
      columns = node_columns(node, columns, colnames(x)),
      offset = used,
      n_parameters = size,
      sizes = lengths(node$values),
      scale_of_column = scale_of_column(node, columns, colnames(x)),
      rank = declares_at(node, "dimensions", node$values)$rank %||% 0L,
      held = numeric(),
      is_noise = isTRUE(node$is_noise),
      has_rules = !is.null(node$rules),
      relative_sd = node$relative_sd %||% 1,
      term = node$term
    )
    used <<- used + size
    spec$parts <- lapply(node$parts, visit, columns)
    spec
  }
  visit(kernel, seq_len(ncol(x)))
}

# Tells a spec which of its shapes a fit holds, and which entries of a B it holds at zero, as some
# values allow a faster solver. `table` is from planned_parameters() or described_parameters().
with_held_values <- function(spec, table) {
  is_absent <- is_between_outputs(table) & table$value %in% 0
  is_told <- table$held & (declared(table, "is_shape") | is_absent)
  # One that starts too small for a faster solver rules it out, as if it were held there.
  is_told[which(table$value < declared(table, "least_for_state_space", -Inf))] <- TRUE
  values <- replace(table$value, !is_told, NA)
  map_nodes(spec, function(node) replace(node, "held", list(values[own_indices(node)])))
}

resolve_columns <- function(wanted, available, names) {
  if (is.character(wanted)) {
    if (is.null(names)) {
      fail("The kernel selects %s, but the columns have no names.", listed(wanted))
    }
    return(available[match_names(wanted, names[available], "column", "columns")])
  }
  if (max(wanted) > length(available)) {
    fail(
      "The kernel selects column %d, but it is given only %s.",
      max(wanted),
      counted(length(available), "column")
    )
  }
  available[wanted]
}

node_columns <- function(node, columns, names) {
  if (declares(node, "shifts_input") || declares(node, "rotates_inputs")) {
    return(vapply(node$columns, resolve_columns, 1L, columns, names))
  }
  most <- declares(node, "most_columns")
  if (length(columns) > most) {
    fail(
      "`%s_kernel()` takes %s, but it is given %d.",
      node$type,
      if (most == 1) "exactly one column" else sprintf("at most %d columns", most),
      length(columns),
      hint = "Wrap it in `select_dimensions()`."
    )
  }
  if (length(node$parts) == 0) columns
}

scale_of_column <- function(node, columns, names) {
  name <- parameters_with(node, "is_per_column")
  if (length(name) == 0 || !is.null(node$groups)) {
    return(node$groups)
  }
  scales <- node$values[[name]]
  if (length(scales) == 1) {
    return(rep(1L, length(columns)))
  }
  if (length(scales) != length(columns)) {
    fail(
      "`%s_kernel()` has %d values of `%s` for %s.",
      node$type,
      length(scales),
      name,
      counted(length(columns), "column"),
      hint = "Give one or one per column, or use `select_dimensions()`."
    )
  }
  by_name <- match(names[columns], names(scales))
  if (length(by_name) > 0 && !anyNA(by_name) && !anyDuplicated(by_name)) {
    by_name
  } else {
    seq_along(columns)
  }
}

own_indices <- function(spec) spec$offset + seq_len(spec$n_parameters)

# The same, as a list by parameter.
parameter_indices <- function(spec) {
  indices <- as.list(spec$offset + cumsum(spec$sizes) - spec$sizes)
  for (k in seq_along(indices)) {
    indices[[k]] <- indices[[k]] + seq_len(spec$sizes[[k]])
  }
  indices
}

# The node's own list of values, from a vector of all parameters.
own_values <- function(spec, values) lapply(parameter_indices(spec), function(i) values[i])

# The nodes that read an output index, each with that column and its number of outputs.
output_readers <- function(spec) {
  readers <- Filter(
    function(node) length(parameters_with(node, "is_per_output")) > 0,
    all_nodes(spec)
  )
  lapply(readers, function(node) {
    list(
      column = node$columns[length(node$columns)],
      n_outputs = node$n_parameters %/% (node$rank + 1L)
    )
  })
}

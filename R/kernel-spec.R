# A kernel as C++ reads it (see src/kernels/spec.h): columns resolved to positions in `x`, and
# values replaced by offsets into one vector. Each node also holds:
#   description  of its type
#   end          the position of the last value inside it
#   has_outputs  whether it holds a coregionalization kernel
#   scaling      the part that sets its variance, if it is a product: the first that `has_outputs`
kernel_spec <- function(kernel, x) {
  names <- colnames(x)
  visit <- function(node, columns, offset) {
    node <- unclass(node)
    description <- kernel_types[[node$type]]
    if (description$selects_columns) {
      return(visit(node$parts[[1]], resolve_columns(node$columns, columns, names), offset))
    }
    sizes <- lengths(node$values)
    own_columns <- node_columns(node, description, columns, names)
    end <- offset + sum(sizes)
    parts <- node$parts
    has_outputs <- logical(length(parts))
    for (i in seq_along(parts)) {
      parts[[i]] <- visit(parts[[i]], columns, end)
      end <- parts[[i]]$end
      has_outputs[i] <- parts[[i]]$has_outputs
    }
    list(
      type = node$type,
      columns = own_columns,
      offset = offset,
      n_parameters = sum(sizes),
      sizes = sizes,
      scale_of_column = node$groups %||% scale_of_column(node, columns, names),
      rank = description$dimensions(node$values)$rank %||% 0L,
      is_noise = node$is_noise %||% FALSE,
      has_rules = !is.null(node$rules),
      relative_sd = node$relative_sd %||% 1,
      term = node$term,
      parts = parts,
      description = description,
      end = end,
      has_outputs = description$mixes_outputs || any(has_outputs),
      scaling = match(TRUE, has_outputs, 1L)
    )
  }
  visit(kernel, seq_len(ncol(x)), 0L)
}

# Tells a spec which of its shapes a fit holds, and which entries of a B it holds at zero, as some
# values allow a faster solver. `table` is from planned_parameters() or described_parameters().
with_held_values <- function(spec, table) {
  is_absent <- is_between_outputs(table) & table$value %in% 0
  is_told <- table$held & (declared(table, "is_shape") | is_absent)
  # One that starts too small for a faster solver rules it out, as if it were held there.
  is_told[which(table$value < declared(table, "least_for_state_space", -Inf))] <- TRUE
  spec$held <- replace(table$value, !is_told, NA)
  spec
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

node_columns <- function(node, description, columns, names) {
  if (description$shifts_input || description$rotates_inputs || description$warps_time) {
    return(vapply(node$columns, resolve_columns, 1L, columns, names))
  }
  most <- description$most_columns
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
  if (length(name) == 0) {
    return(NULL)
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

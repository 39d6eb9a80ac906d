# A kernel as C++ reads it (see src/kernels/spec.h): columns resolved to positions in `x`, and
# values replaced by offsets into one vector.
kernel_spec <- function(kernel, x) {
  used <- 0L
  visit <- function(node, columns) {
    if (node$type == "select") {
      return(visit(node$parts[[1]], resolve_columns(node$columns, columns, colnames(x))))
    }
    size <- sum(lengths(node$values))
    spec <- list(
      type = node$type,
      columns = node_columns(node, columns, colnames(x)),
      offset = used,
      n_parameters = size,
      scale_of_column = scale_of_column(node, columns, colnames(x)),
      rank = ncol(node$values$W) %||% 0L,
      term = node$term
    )
    used <<- used + size
    spec$parts <- lapply(node$parts, visit, columns)
    spec
  }
  visit(kernel, seq_len(ncol(x)))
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
  if (node$type == "delay") {
    return(vapply(node$columns, resolve_columns, 1L, columns, names))
  }
  most <- switch(node$type, cosine = 1, coregionalization = 1, spherical = 3, Inf)
  if (length(columns) > most) {
    fail(
      "`%s_kernel()` takes %s, but it is given %d.",
      node$type,
      if (most == 1) "exactly one column" else "at most 3 columns",
      length(columns),
      hint = "Wrap it in `select_dimensions()`."
    )
  }
  if (length(node$parts) == 0) columns
}

scale_of_column <- function(node, columns, names) {
  scales <- node$values$length_scale
  if (is.null(scales) || !is.null(node$groups)) {
    return(node$groups)
  }
  if (length(scales) == 1) {
    return(rep(1L, length(columns)))
  }
  if (length(scales) != length(columns)) {
    fail(
      "`%s_kernel()` has %d values of `length_scale` for %s.",
      node$type,
      length(scales),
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

# The nodes that read an output index, each with that column and its number of outputs.
output_readers <- function(spec) {
  lapply(nodes_of_type(spec, c("coregionalization", "delay")), function(node) {
    list(
      column = node$columns[length(node$columns)],
      n_outputs = node$n_parameters %/% (node$rank + 1L)
    )
  })
}

# A numeric matrix, from a vector, a matrix or a data frame. It may hold NA.
as_input_matrix <- function(x, name) {
  check_unitless(x, sprintf("`%s`", name))
  if (is.data.frame(x)) {
    labels <- sprintf("Column %s of `%s`", quoted(names(x)), name)
    columns <- Map(check_numeric_column, Map(check_unitless, x, labels), labels)
    x <- matrix(
      unlist(columns, use.names = FALSE) %||% 0,
      nrow(x),
      ncol(x),
      dimnames = list(NULL, names(x))
    )
  } else if (!is.matrix(x) && length(dim(x)) <= 1) {
    x <- matrix(check_numeric_column(x, sprintf("`%s`", name)))
  } else if (!is.numeric(x) || !is.matrix(x)) {
    check_numeric_column(c(x), sprintf("`%s`", name))
    if (!is.matrix(x)) fail("`%s` must be a vector, a matrix or a data frame.", name)
  }
  if (ncol(x) == 0) {
    fail("`%s` has no columns.", name)
  }
  if (is.object(x) || !is.double(x)) {
    x <- matrix(as.double(x), nrow(x), ncol(x), dimnames = dimnames(x))
  }
  check_finite(x, sprintf("`%s`", name), function(i) {
    sprintf("row %d of column %d", (i - 1) %% nrow(x) + 1, (i - 1) %/% nrow(x) + 1)
  })
}

# Checks the output indices first, so that a missing one is reported as such.
check_kernel_inputs <- function(x, spec, name) {
  for (reader in unique(output_readers(spec))) {
    check_output_index(x[, reader$column], reader$n_outputs, sprintf("`%s`", name))
  }
  if (anyNA(x)) {
    place <- which(is.na(x), arr.ind = TRUE)[1, ]
    fail(
      "`%s` has a missing value (NA) in row %d of column %d.",
      name,
      place[1],
      place[2],
      hint = "Remove that row."
    )
  }
  x
}

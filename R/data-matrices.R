# The data of gp_fit(), which come as matrices and are read by position.

# The `frame` and `data` of a fit to a matrix of `n_rows` rows, as coregp() would hand them over.
# The data are the input columns, with NA in the rows that were left out.
matrix_frame <- function(model, n_rows, classes) {
  observations <- model$observations
  columns <- input_columns(model)
  names <- make.unique(c(result_columns, input_names(observations$x[0, columns, drop = FALSE])))
  names <- names[-seq_along(result_columns)]
  x <- observations$x[match(seq_len(n_rows), observations$row), columns, drop = FALSE]
  data <- new_table(rlang::set_names(matrix_columns(x), names), n_rows)
  axes <- Map(
    function(name, column) c(new_axis(numeric(), name), columns = column, roles = "space"),
    names,
    columns
  )
  frame <- list(
    inputs = lapply(rlang::set_names(names), as.name),
    variables = names,
    axes = unname(axes),
    outputs = model$outputs,
    classes = classes,
    builds_kernel = FALSE
  )
  list(frame = structure(frame, class = "coregp_matrix_frame"), data = data)
}

# The roles of the `width` columns of a matrix, of which `output_column` may be NULL.
matrix_roles <- function(width, output_column) replace(rep("space", width), output_column, "output")

matrix_layout <- function(spec, width, names, likelihood) {
  readers <- unique(output_readers(spec))
  if (length(readers) > 1) {
    fail(
      "Coregionalization and delay kernels must agree on the output column and number of outputs."
    )
  }
  column <- if (length(readers) == 1) readers[[1]]$column
  n_outputs <- if (length(readers) == 1) readers[[1]]$n_outputs else 1L
  leaves <- Filter(is_input_kernel, all_nodes(spec))
  for (leaf in leaves) {
    if (declares(leaf, "reads_values") && any(leaf$columns %in% column)) {
      caution(
        "`%s_kernel()` also covers column %d, the output index, and treats it as an input.",
        leaf$type,
        column,
        hint = "Wrap it in `select_dimensions()` to give it the inputs alone."
      )
    }
  }
  if (length(names) > 1 && length(names) != n_outputs) {
    report <- if (is.null(column) || n_outputs > length(names)) caution else fail
    report(
      "`x` was stacked from %s, but the kernel has %d.",
      counted(length(names), "output"),
      n_outputs,
      hint = "Multiply the input kernel by a `coregionalization_kernel()` of that many outputs."
    )
  }
  named <- if (inherits(likelihood, "coregp_likelihood")) names(likelihood$parts)
  is_new <- all(nzchar(named)) && !any(named %in% paste0("y", seq_len(n_outputs)))
  if (is.null(names) && is_new) {
    names <- named
  }
  if (length(names) != n_outputs) {
    names <- paste0("y", seq_len(n_outputs))
  }
  list(
    outputs = check_output_names(as.character(names)),
    transforms = rep("none", n_outputs),
    roles = matrix_roles(width, column),
    output_column = column,
    covariate_names = rep(list(character()), n_outputs),
    method = "ML"
  )
}

# `data` holds the matrix `x`, `y` and `known_variance` as the user gave them, and the `classes` of
# a yes/no `y`.
matrix_observations <- function(data, spec, layout, likelihoods) {
  x <- data$x
  y <- data$y
  if (NCOL(y) != 1) {
    fail(
      "`y` must be one column, not %d.",
      NCOL(y),
      hint = "Stack several outputs with `gp_stack_outputs()`."
    )
  }
  if (is.data.frame(y)) {
    y <- y[[1]]
  }
  y <- if (length(layout$outputs) == 1) {
    response_values(y, likelihoods[[1]], layout$outputs, data$classes[[1]])
  } else {
    check_finite(check_numeric_column(y, "`y`"), "`y`")
  }
  if (length(y) != nrow(x)) {
    fail("`x` has %s, but `y` has %s.", counted(nrow(x), "row"), counted(length(y), "value"))
  }
  row <- which(!is.na(y))
  # Rows that are left out need not be valid.
  if (length(row) < length(y)) {
    x[is.na(y), ] <- 1
  }
  x <- check_kernel_inputs(x, spec, "x")[row, , drop = FALSE]
  dimnames(x) <- list(NULL, rlang::duplicate(colnames(x)))
  known <- data$known_variance
  if (!is.null(known)) {
    known <- check_numeric_column(known, "`known_variance`")
    if (!length(known) %in% c(1, length(y))) {
      fail(
        "`known_variance` has %s for %s.",
        counted(length(known), "value"),
        counted(length(y), "observation")
      )
    }
    known <- check_known_variance(rep_len(known, length(y))[row], row)
  }
  list(
    x = x,
    observed = y[row],
    output = matrix_outputs(x, layout),
    row = row,
    covariates = matrix(0, length(row), 0),
    offset = NULL,
    known_variance = known,
    censoring = NULL
  )
}

# gp_fit() takes its data as they are given, so it only warns of what coregp() would not accept.
report_suspect_values <- function(observations, layout, likelihoods) {
  for (j in input_columns(layout)) {
    check_codes(
      observations$x[, j],
      sprintf("Column %d of `x`", j),
      observations$row,
      report = caution
    )
  }
  for (i in rows_by_output(observations$output, length(layout$outputs))) {
    check_codes(observations$observed[i], "`y`", observations$row[i], report = caution)
  }
  is_copy <- find_copies(observations, likelihoods)
  if (any(is_copy)) {
    caution(
      "There are duplicates, from row %d on: exact repeats of %s at the same inputs.",
      min(observations$row[is_copy]),
      counted(sum(is_copy), "value"),
      hint = "If rows were entered twice, remove them: they make the noise seem too small."
    )
  }
}

matrix_outputs <- function(x, layout) {
  if (is.null(layout$output_column)) rep(1L, nrow(x)) else as.integer(x[, layout$output_column])
}

# An output column as positions among the fit's outputs. `names` are those that gp_stack_outputs()
# attached, if any. Where either side has only the default names, the order is all there is.
stacked_outputs <- function(index, names, fit, argument) {
  outputs <- fit$outputs
  defaults <- paste0("y", seq_along(outputs))
  is_by_position <- length(names) == length(outputs) &&
    !any(names %in% outputs) &&
    (identical(names, defaults) || identical(outputs, defaults))
  if (is.null(names) || is_by_position) {
    names <- outputs
  }
  index <- check_output_index(index, length(names), sprintf("`%s`", argument))
  used <- unique(index)
  match_names(names[used], outputs, "output", argument)[match(index, used)]
}

# The matrix of points that a kernel is evaluated on.

# A numeric matrix, from a vector, a matrix or a data frame. It may hold NA.
as_input_matrix <- function(x, name) {
  check_unitless(x, sprintf("`%s`", name))
  if (is.data.frame(x)) {
    labels <- column_label(names(x), name)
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

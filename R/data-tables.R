# Tables: lists of columns of one length, which may be vectors or matrices.

# A data frame, with none of data.frame()'s conversions.
new_table <- function(columns, rows = if (length(columns) > 0) NROW(columns[[1]]) else 0L) {
  attr(columns, "row.names") <- .set_row_names(rows) # nolint: object_name_linter.
  class(columns) <- "data.frame"
  columns
}

# Some rows of a list of vectors, matrices and data frames.
take <- function(columns, rows) {
  lapply(columns, function(x) if (length(dim(x)) == 2) x[rows, , drop = FALSE] else x[rows])
}

take_table <- function(table, rows) new_table(take(table, rows), length(rows))

matrix_columns <- function(x) {
  x <- read_column(x)
  columns <- lapply(seq_len(ncol(x)), function(j) as.vector(x[, j]))
  names(columns) <- dimnames(x)[[2]]
  columns
}

bind_tables <- function(tables) do.call(Map, c(list(c), unname(tables)))

# The rows of two sets of observations, in the fields of the first. A field that is NULL in only
# one of them is zero there.
join_rows <- function(first, second) {
  packed <- if (!is.null(first$covariate_places)) bind_packed(list(first, second))
  lapply(rlang::set_names(names(first)), function(name) {
    a <- first[[name]]
    b <- second[[name]]
    if (name %in% names(packed)) {
      packed[[name]]
    } else if (is.matrix(a)) {
      rbind(a, b)
    } else if (!is.null(a) || !is.null(b)) {
      c(a %||% numeric(length(first$row)), b %||% numeric(length(second$row)))
    }
  })
}

# Tables: lists of columns of one length, which may be vectors or matrices.

# A data frame, with none of data.frame()'s conversions.
new_table <- function(columns, rows = if (length(columns) > 0) NROW(columns[[1]]) else 0L) {
  structure(columns, class = "data.frame", row.names = .set_row_names(rows))
}

# A plain data frame. A time series gains the column `time`, and the attribute `ts_frequency`.
as_plain_table <- function(data, name) {
  if (stats::is.ts(data)) {
    columns <- if (is.matrix(data)) matrix_columns(data) else list(y = as.vector(data))
    columns[["time"]] <- columns[["time"]] %||% as.vector(stats::time(data))
    return(structure(new_table(columns), ts_frequency = stats::frequency(data)))
  }
  if (is.matrix(data) && !is.null(colnames(data))) {
    data <- matrix_columns(data)
  }
  if (
    !is.list(data) ||
      !is.character(names(data)) ||
      (!is.data.frame(data) && length(unique(vapply(data, NROW, 1))) != 1)
  ) {
    fail("`%s` must be a data frame, not %s.", name, described(data))
  }
  columns <- lapply(data, function(x) if (inherits(x, "POSIXlt")) as.POSIXct(x) else x)
  if (any(vapply(columns, inherits, NA, "sfc"))) {
    rlang::check_installed("sf", "to read spatial data.")
  }
  structure(new_table(columns), ts_frequency = attr(data, "ts_frequency"))
}

# Some rows of a list of vectors, matrices and data frames.
take <- function(columns, rows) {
  lapply(columns, function(x) if (length(dim(x)) == 2) x[rows, , drop = FALSE] else x[rows])
}

matrix_columns <- function(x) {
  columns <- lapply(seq_len(ncol(x)), function(j) as.vector(x[, j]))
  names(columns) <- colnames(x)
  columns
}

bind_tables <- function(tables) do.call(Map, c(list(c), unname(tables)))

# The rows of two sets of observations, in the fields of the first. A field that is NULL in only
# one of them is zero there.
join_rows <- function(first, second) {
  lapply(rlang::set_names(names(first)), function(name) {
    a <- first[[name]]
    b <- second[[name]]
    if (is.matrix(a)) {
      rbind(a, b)
    } else if (!is.null(a) || !is.null(b)) {
      c(a %||% numeric(length(first$row)), b %||% numeric(length(second$row)))
    }
  })
}

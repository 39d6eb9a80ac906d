#' Stack several outputs for gp_fit()
#'
#' Lays the data out with a row per observation, output by output, and the
#' output's index as the last input column.
#'
#' @param x Numeric vector, matrix or data frame with a row per site; or a list
#'   with one of those for each output.
#' @param y Numeric matrix or data frame with a column per output, and `NA`
#'   where one was not measured; or a list with a numeric vector for each
#'   output. If both lists have names, they are paired by name.
#' @param ... Must be empty.
#' @return A list: the matrix `x`, the vector `y`, and the names of the
#'   `outputs`. `x` carries the names too, so that they reach the fit.
#' @examples
#' gp_stack_outputs(1:3, cbind(a = c(0.1, 0.4, 0.2), b = c(5, NA, 7)))
#' gp_stack_outputs(list(1:3, c(1.5, 2.5)), list(a = c(0.1, 0.4, 0.2), b = c(5, 7)))
#' @export
gp_stack_outputs <- function(x, y, ...) {
  check_dots(...)
  check_required()
  y <- response_columns(y)
  outputs <- names(y)
  if (rlang::is_bare_list(x)) {
    if (length(x) != length(y)) {
      fail("`x` has %s for %s in `y`.", counted(length(x), "element"), counted(length(y), "output"))
    }
    x <- lapply(in_output_order(x, outputs, "x"), as_input_matrix, "x")
    x <- lapply(x, align_columns, colnames(x[[1]]))
  } else {
    x <- rep(list(as_input_matrix(x, "x")), length(y))
  }
  blocks <- lapply(seq_along(y), function(p) {
    if (nrow(x[[p]]) != length(y[[p]]) || ncol(x[[p]]) != ncol(x[[1]])) {
      fail(
        "Output %s has %s, but its inputs are %d by %d.",
        quoted(outputs[p]),
        counted(length(y[[p]]), "value"),
        nrow(x[[p]]),
        ncol(x[[p]]),
        hint = "Each value needs a row of inputs, and each output the same input columns."
      )
    }
    observed <- !is.na(y[[p]])
    cbind(x[[p]][observed, , drop = FALSE], rep(p, sum(observed)))
  })
  stacked <- do.call(rbind, blocks)
  dimnames(stacked) <- list(NULL, make.unique(c(input_names(x[[1]]), "output")))
  attr(stacked, "outputs") <- outputs
  values <- unlist(y, use.names = FALSE)
  list(x = stacked, y = values[!is.na(values)], outputs = outputs)
}

input_names <- function(x) {
  filled_names(colnames(x), if (ncol(x) == 1) "x" else paste0("x", seq_len(ncol(x))))
}

# A list of numeric vectors, named by output.
response_columns <- function(y) {
  y <- if (is.matrix(y)) {
    matrix_columns(y)
  } else if (is.list(y)) {
    as.list(y)
  } else {
    list(y)
  }
  if (length(y) == 0) {
    fail("`y` has no outputs.")
  }
  outputs <- check_output_names(filled_names(names(y), paste0("y", seq_along(y))))
  labels <- paste("Output", quoted(outputs))
  rlang::set_names(Map(check_finite, Map(check_numeric_column, y, labels), labels), outputs)
}

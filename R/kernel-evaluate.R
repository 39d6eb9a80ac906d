#' Evaluate a kernel
#'
#' @param kernel A kernel.
#' @param x,y Numeric matrices or data frames with the same columns and a row
#'   per point. A vector counts as one column. `y` defaults to `x`.
#' @param ... Must be empty.
#' @return
#' * `evaluate_kernel()`: the covariance matrix between the rows of `x` and `y`.
#' * `kernel_diagonal()`: the variance at each row of `x`, in linear time.
#' * `kernel_gradient()`: a list of derivative matrices, named as in
#'   [kernel_parameters()]. They are with respect to the log of each parameter,
#'   except for `W` and `delays`.
#' @examples
#' kernel <- matern52_kernel(variance = 2, length_scale = 0.5)
#' evaluate_kernel(kernel, c(0, 0.5, 1))
#' kernel_diagonal(kernel, c(0, 0.5, 1))
#' kernel_gradient(kernel, c(0, 0.5), 1)
#' @export
evaluate_kernel <- function(kernel, x, y = NULL, ...) {
  check_dots(...)
  check_required()
  job <- kernel_job(kernel, x, y)
  check_matrix_size(nrow(job$x), nrow(job$y), coregp_control(), "A covariance matrix")
  in_core(cpp_kernel_matrix(job$kernel, job$x, job$y, core_settings()))
}

#' @rdname evaluate_kernel
#' @export
kernel_diagonal <- function(kernel, x, ...) {
  check_dots(...)
  check_required()
  job <- kernel_job(kernel, x, NULL)
  in_core(cpp_kernel_diagonal(job$kernel, job$x))
}

#' @rdname evaluate_kernel
#' @export
kernel_gradient <- function(kernel, x, y = NULL, ...) {
  check_dots(...)
  check_required()
  job <- kernel_job(kernel, x, y)
  table <- job$table
  check_matrix_size(
    nrow(job$x),
    as.numeric(nrow(job$y)) * length(table$value),
    coregp_control(),
    "A gradient"
  )
  derivatives <- in_core(cpp_kernel_derivatives(job$kernel, job$x, job$y, core_settings()))
  for (k in which(is_logged(table))) {
    derivatives[[k]] <- table$value[k] * derivatives[[k]]
  }
  rlang::set_names(derivatives, table$name)
}

kernel_job <- function(kernel, x, y) {
  kernel <- check_whole_kernel(kernel)
  table <- kernel_table(kernel)
  x <- as_input_matrix(x, "x")
  spec <- kernel_spec(kernel, x)
  check_kernel_inputs(x, spec, "x")
  if (!is.null(y)) {
    y <- align_columns(as_input_matrix(y, "y"), colnames(x))
    if (ncol(y) != ncol(x)) {
      fail("`x` has %s, but `y` has %d.", counted(ncol(x), "column"), ncol(y))
    }
    check_kernel_inputs(y, spec, "y")
  }
  list(kernel = list(spec = spec, values = table$value), table = table, x = x, y = y %||% x)
}

# Puts the columns in the order of `names`, if they are the same names.
align_columns <- function(x, names) {
  order <- match(names, colnames(x))
  is_permutation <- length(order) == ncol(x) && !anyNA(order) && !anyDuplicated(order)
  if (is_permutation && is.unsorted(order)) x[, order, drop = FALSE] else x
}

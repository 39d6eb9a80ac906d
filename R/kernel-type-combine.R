#' Combine kernels
#'
#' Sums and products of kernels are kernels, and nest freely. `a + b + c` is
#' `sum_kernel(a, b, c)`, and likewise for `*`. `select_dimensions()` applies a
#' kernel to some of the columns only.
#'
#' @param ... Kernels, or one list of them. For `select_dimensions()`, must be
#'   empty.
#' @param kernel,e1,e2 Kernels.
#' @param columns Integer positions or character names, among the columns that
#'   the result is given.
#' @return A kernel.
#' @examples
#' kernel <- select_dimensions(rbf_kernel(), 1:2) * select_dimensions(linear_kernel(), 3) +
#'   constant_kernel()
#' kernel
#' kernel_parameters(kernel)
#' @export
sum_kernel <- function(...) new_composite("sum", list(...))

#' @rdname sum_kernel
#' @export
product_kernel <- function(...) new_composite("product", list(...))

#' @rdname sum_kernel
#' @export
select_dimensions <- function(kernel, columns, ...) {
  check_dots(...)
  check_required()
  on_columns(check_kernel(kernel), check_columns(columns, "columns"))
}

on_columns <- function(kernel, columns) {
  new_kernel("select", parts = list(kernel), columns = columns)
}

#' @rdname sum_kernel
#' @export
Ops.coregp_kernel <- function(e1, e2) {
  operator <- .Generic # nolint: object_usage_linter.
  if (!operator %in% c("+", "*") || missing(e2) || !is_kernel(e1) || !is_kernel(e2)) {
    fail(
      "Kernels combine only with other kernels, by `+` and `*`.",
      hint = "To scale a kernel, set its `variance`."
    )
  }
  type <- if (operator == "+") "sum" else "product"
  spliced <- function(kernel) if (kernel$type == type) kernel$parts else list(kernel)
  new_composite(type, c(spliced(e1), spliced(e2)))
}

kernel_types$sum <- describe_kernel(
  adds = TRUE,
  formula = function(node, parts) paste(parts, collapse = " + ")
)

kernel_types$product <- describe_kernel(
  multiplies = TRUE,
  formula = function(node, parts) paste(parts, collapse = " * ")
)

kernel_types$select <- describe_kernel(
  selects_columns = TRUE,
  formula = function(node, parts) parts
)

new_composite <- function(type, parts) {
  if (length(parts) == 1 && rlang::is_bare_list(parts[[1]])) {
    parts <- parts[[1]]
  }
  if (length(parts) == 0) {
    fail("`%s_kernel()` needs at least one kernel.", type)
  }
  parts <- Map(check_kernel, parts, sprintf("..%d", seq_along(parts)))
  new_kernel(type, parts = unname(parts))
}

check_columns <- function(columns, name) {
  is_positions <- is.numeric(columns) &&
    rlang::is_integerish(columns, finite = TRUE) &&
    all(columns >= 1 & columns <= .Machine$integer.max)
  is_sound <- (is_positions || is.character(columns)) && length(columns) > 0 && !anyNA(columns)
  if (!is_sound || anyDuplicated(columns)) {
    fail("`%s` must be distinct column positions or names, not %s.", name, described(columns))
  }
  if (is_positions) as.integer(columns) else unname(columns)
}

#' Outputs that run ahead of or behind one another
#'
#' Applies `kernel` after subtracting `delays[p]` from one column for the rows
#' of output `p`. A positive delay means that the output shows the same events
#' later. Only differences between delays matter to a stationary kernel, so a
#' fit holds the first.
#'
#' The likelihood has many optima in a delay, so a fit starts from a scan of the
#' outputs' cross-correlations. With one input and one `delay_kernel()` around
#' all the terms, the state-space solver still applies.
#'
#' @param kernel A kernel, usually an ICM or LMC. It sees all the columns.
#' @param delays Numbers, one per output, in the units of the shifted column.
#' @param column Integer position or character name of the shifted column.
#' @param output_column Integer position or character name of the output index.
#' @param ... Must be empty.
#' @return A kernel, with the parameters `delays[1]`, `delays[2]`, ... before
#'   those of `kernel`.
#' @seealso `coregp(delay = TRUE)`, which builds this kernel for you.
#' @examples
#' icm <- select_dimensions(rbf_kernel(), 1) *
#'   select_dimensions(coregionalization_kernel(2, W = c(1, 1), kappa = c(0, 0)), 2)
#' # Output 2 at time 3 repeats output 1 at time 0.
#' evaluate_kernel(delay_kernel(icm, c(0, 3)), rbind(c(0, 1), c(3, 2)))
#' @export
delay_kernel <- function(kernel, delays, column = 1L, output_column = 2L, ...) {
  check_dots(...)
  check_required()
  columns <- list(check_columns(column, "column"), check_columns(output_column, "output_column"))
  if (any(lengths(columns) != 1) || identical(columns[[1]], columns[[2]])) {
    fail("`column` and `output_column` must be two different, single columns.")
  }
  values <- list(delays = as.vector(check_numbers(in_seconds(delays), "delays")))
  new_kernel("delay", values, "delays", list(check_kernel(kernel)), columns = columns)
}

kernel_types$delay <- describe_kernel(
  # They start from delay_candidates(), and matter on a scale between the spacing and the extent.
  describe_parameter(
    "delays",
    "real",
    unit = function(inputs) {
      if (is.na(inputs$extent[1])) 1 else inputs$extent[1] / sqrt(inputs$n_sites)
    },
    is_length = TRUE,
    is_per_output = TRUE,
    is_relative = TRUE,
    keeps_start = TRUE
  ),
  shifts_input = TRUE,
  formula = function(node, parts) sprintf("delay(%s)", parts)
)

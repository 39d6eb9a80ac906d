#' Starting values for W and kappa
#'
#' Takes `W` from the leading eigenvectors of the outputs' correlation, and
#' leaves the rest of each output's variance to `kappa`. The result is
#' deterministic, and `W` has full column rank. Given stacked data, outputs that
#' share few sites or none are compared at their nearest sites.
#'
#' A fit tries such a start by itself, so this is for building kernels by hand.
#'
#' @param y Numeric matrix or data frame with a column per output, which may
#'   hold `NA`; or the result of [gp_stack_outputs()].
#' @param rank Integer. The number of columns of `W`.
#' @param ... Must be empty.
#' @return A list of `W` and `kappa`, for [coregionalization_kernel()].
#' @examples
#' start <- initialize_coregionalization(airquality[1:4], rank = 2)
#' coregionalization_kernel(4, W = start$W, kappa = start$kappa)
#' @export
initialize_coregionalization <- function(y, rank = 1L, ...) {
  check_dots(...)
  check_required()
  is_stacked <- rlang::is_bare_list(y) && all(c("x", "y", "outputs") %in% names(y))
  if (is_stacked) {
    x <- as_input_matrix(y$x, "x")
    output <- check_output_index(x[, ncol(x)], length(y$outputs), "`x`")
    columns <- response_columns(split(y$y, factor(output, seq_along(y$outputs), y$outputs)))
  } else {
    columns <- response_columns(y)
  }
  rank <- check_count(rank, "rank", lowest = 0L, highest = length(columns))
  sds <- vapply(columns, stats::sd, 1, na.rm = TRUE)
  sds[is.na(sds) | sds == 0] <- 1
  standard <- Map(function(values, sd) (values - mean(values, na.rm = TRUE)) / sd, columns, sds)
  correlation <- if (is_stacked) {
    values <- numeric(length(output))
    values[order(output)] <- unlist(standard)
    kept <- stats::complete.cases(x, values)
    inputs <- x[kept, -ncol(x), drop = FALSE]
    in_core(cpp_nearby_correlation(inputs, output[kept], values[kept], length(columns)))
  } else {
    pairwise_correlation(standard)
  }
  factors <- in_core(cpp_correlation_factors(correlation, rank, core_settings()))
  list(W = unname(sds * factors$W), kappa = unname(sds^2 * factors$kappa))
}

# A pair of outputs with fewer than three shared rows counts as uncorrelated.
pairwise_correlation <- function(columns) {
  if (length(unique(lengths(columns))) > 1) {
    fail("The outputs in `y` differ in length.", hint = "Pass the result of `gp_stack_outputs()`.")
  }
  values <- do.call(cbind, columns)
  correlation <- suppressWarnings(stats::cor(values, use = "pairwise.complete.obs"))
  correlation[is.na(correlation) | crossprod(!is.na(values)) < 3] <- 0
  diag(correlation) <- 1
  correlation
}

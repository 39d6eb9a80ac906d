#' Correlation between the levels of a factor
#'
#' A factor among the inputs of [coregp()] multiplies each term by a correlation
#' between its levels, which is learnt from the data.
#'
#' @param fit A fit from [coregp()], with a factor among its inputs.
#' @param ... Must be empty.
#' @return A list by factor. Each element is a list of correlation matrices by term,
#'   at the values that `coef()` gives.
#' @seealso [output_correlation()], [effect_covariance()].
#' @examples
#' fit <- coregp(uptake ~ log(conc) + Plant, CO2)
#' round(level_correlation(fit)$Plant$term1[1:7, 1:7], 2)
#' @export
level_correlation <- function(fit, ...) {
  check_dots(...)
  check_required()
  fit <- check_fit(fit)
  axes <- axes_with(fit$frame$axes, "level")
  if (length(axes) == 0) {
    fail("This fit has no factor among its inputs.", hint = "Add one, as in `y ~ x + material`.")
  }
  lapply(rlang::set_names(axes, axis_field(axes, "name")), function(axis) {
    leaves <- Filter(function(node) identical(node[["factor"]], axis$name), all_nodes(fit$kernel))
    terms <- vapply(leaves, function(leaf) sub("[.]levels[.].*", "", leaf$labels[1]), "")
    lapply(rlang::set_names(leaves, terms), function(leaf) {
      covariance <- evaluate_kernel(leaf, seq_along(axis$levels))
      structure(as_correlation(covariance), dimnames = list(axis$levels, axis$levels))
    })
  })
}

#' The density of new observations
#'
#' Scores held-out data: the higher, the better the fit predicted them. Each
#' value is scored alone, given the training data.
#'
#' @param fit A `coregp` fit.
#' @param newdata As in [predict.coregp()]. Unless `y` is given, it holds the
#'   responses as the training data did, with any `censored` and
#'   `known_variance` columns.
#' @param y Numeric vector with a value or `NA` for each row of
#'   `predict(fit, newdata)`, a matrix with a column per output, or `NULL`.
#' @param ... Must be empty.
#' @return A numeric vector with a log density for each observed response, on the
#'   data's scale. For a count, a yes/no or a censored value it is a log
#'   probability.
#' @examples
#' parts <- split(two_sines, ~split)
#' fit <- coregp(y ~ x, parts$train, output = "output")
#' mean(log_predictive_density(fit, parts$test))
#' @export
log_predictive_density <- function(fit, newdata, y = NULL, ...) {
  check_dots(...)
  check_fit(fit)
  if (missing(newdata) || is.null(newdata)) {
    rows <- fit$model$observations
  } else if (!is.null(y)) {
    rows <- new_query(fit, newdata)$rows
    if (NCOL(y) > 1) {
      columns <- if (is.matrix(y)) matrix_columns(y) else as.list(y)
      y <- unlist(response_columns(in_output_order(columns, fit$outputs, "y")))
    }
    rows$observed <- check_finite(check_numeric_column(y, "`y`"), "`y`")
    if (length(y) != length(rows$output)) {
      fail(
        "`y` has %s, but `newdata` gives %s.",
        counted(length(y), "value"),
        counted(length(rows$output), "prediction")
      )
    }
    rows <- take(rows, !is.na(rows$observed))
  } else if (is.null(fit$frame)) {
    fail("`y` is needed for a `gp_fit()` model.")
  } else {
    rows <- observed_query(fit, newdata)
    if (length(rows$row) == 0) {
      fail("`newdata` has no observed responses.", hint = "Add them, or give `y`.")
    }
  }
  rows[setdiff(value_fields, names(rows))] <- list(NULL)
  log_density(fit, rows, latent_moments(fit, with_replicates(rows, fit$model, TRUE)))
}

#' The density of new observations
#'
#' Scores held-out data: the higher, the better the fit predicted them. Each
#' value is scored alone, given the training data.
#'
#' @param fit A `coregp` fit.
#' @param newdata As in [predict.coregp()], with any `censored` and
#'   `known_variance` columns. Unless `y` is given, it holds the responses as the
#'   training data did.
#' @param y Vector with a value or `NA` for each row of `predict(fit, newdata)`, a
#'   matrix or data frame with a column per output, or `NULL`. A yes/no output may
#'   be a factor.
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
  check_required(optional = "newdata")
  densities_of(check_any_fit(fit), if (!missing(newdata)) newdata, y)
}

densities_of <- function(fit, newdata, y) UseMethod("densities_of")

#' @export
densities_of.coregp <- function(fit, newdata, y) {
  if (is.null(newdata)) {
    rows <- measurements(fit)
  } else if (!is.null(y)) {
    query <- new_query(fit, newdata)
    rows <- query$rows
    rows$observed <- given_responses(fit, y, rows$output)
    rows <- take(rows, !is.na(rows$observed))
    data <- with_training_units(query$data, fit, "newdata")
    rows <- with_value_details(rows, with_columns_of(fit$frame, data), data)
  } else {
    rows <- observed_query(fit, newdata)
    if (length(rows$row) == 0) {
      fail("`newdata` has no observed responses.", hint = "Add them, or give `y`.")
    }
  }
  rows[setdiff(value_fields, names(rows))] <- list(NULL)
  log_density(fit, rows, latent_mixture(fit, with_replicates(rows, fit$model, TRUE)))
}

# `y` as a number for each prediction, whose outputs are `output`.
given_responses <- function(fit, y, output) {
  classes <- rep_len(fit$frame$classes %||% list(NULL), length(fit$outputs))
  read <- function(x, p) {
    response_values(check_unitless(x, "`y`"), fit$likelihoods[[p]], fit$outputs[p], classes[[p]])
  }
  if (NROW(y) * NCOL(y) != length(output) || !NCOL(y) %in% c(1, length(fit$outputs))) {
    fail(
      "`y` has %s, but `newdata` gives %s.",
      counted(NROW(y) * NCOL(y), "value"),
      counted(length(output), "prediction"),
      hint = "Give a vector, or a column for each output."
    )
  }
  if (NCOL(y) > 1) {
    columns <- if (is.matrix(y)) matrix_columns(y) else as.list(y)
    columns <- in_output_order(columns, fit$outputs, "y")
    return(unlist(Map(read, columns, seq_along(columns)), use.names = FALSE))
  }
  if (is.data.frame(y)) {
    y <- y[[1]]
  }
  by_output(fit, output, function(p, i) list(value = read(replace(y, -i, NA), p)[i]))$value
}

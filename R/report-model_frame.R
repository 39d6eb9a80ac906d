#' A fit's formula, data and residual standard deviation
#'
#' These work as they do for `lm()`. A [gp_fit()] model has no formula or terms.
#'
#' @param x,object,formula A `coregp` fit.
#' @param ... Must be empty.
#' @return
#' * `formula()`: the model's formula, with any `.` spelt out. The trend's is apart
#'   from it, in the argument `mean`.
#' * `terms()`: the terms of that formula.
#' * `model.frame()`: a data frame of the rows that the fit uses: the response as
#'   the formula writes it, the inputs, any output column, and the variables of
#'   `mean`.
#' * `sigma()`: the standard deviation of a measurement about the process, from its
#'   noise and any nugget, on the transformed scale. Several outputs give a named
#'   vector, with `NA` for those without additive noise.
#' @examples
#' fit <- coregp(y ~ x, two_sines, output = "output")
#' formula(fit)
#' head(model.frame(fit))
#' sigma(fit)
#' @importFrom stats formula model.frame sigma terms
#' @export
formula.coregp <- function(x, ...) {
  check_dots(...)
  frame <- check_fit(x, "x")$frame
  if (is.null(frame[["formula"]])) {
    fail("A `gp_fit()` model has no formula.")
  }
  spelt_formula(frame)
}

#' @rdname formula.coregp
#' @export
terms.coregp <- function(x, ...) {
  check_dots(...)
  stats::terms(stats::formula(x))
}

#' @rdname formula.coregp
#' @export
model.frame.coregp <- function(formula, ...) {
  check_dots(...)
  fit <- check_fit(formula, "formula")
  rows <- sort(unique(fit$model$observations$row))
  structure(
    new_table(take(model_variables(fit), rows)),
    row.names = rows,
    terms = if (!is.null(fit$frame[["formula"]])) stats::terms(fit)
  )
}

# The columns of the model frame, for all rows of the data.
model_variables <- function(fit) UseMethod("model_variables", fit$frame)

#' @export
model_variables.coregp_matrix_frame <- function(fit) {
  observations <- fit$model$observations
  own <- list(y = observations$observed, output = output_factor(observations$output, fit$outputs))
  own <- take(own, match(seq_len(nrow(fit$data)), observations$row))
  columns <- c(own["y"], fit$data, if (length(fit$outputs) > 1) own["output"])
  rlang::set_names(columns, make.unique(names(columns)))
}

#' @export
model_variables.coregp_formula_frame <- function(fit) {
  frame <- fit$frame
  responses <- response_values_of(frame, fit$data, "data")
  responses <- Map(
    function(y, transform) {
      if (transform == "none") y else transforms[[transform]]$forward(as.double(y))
    },
    responses,
    attr(responses, "transforms")
  )
  if (length(responses) > 1) {
    responses <- list(do.call(cbind, lapply(responses, as.double)))
  }
  names(responses) <- expression_name(frame$formula[[2]])
  trends <- lapply(Filter(function(own) !is.null(own$terms), frame$trends), function(own) {
    as.list(suppressWarnings(trend_frame(`attr<-`(own$terms, "predvars", own$frozen), fit$data)))
  })
  columns <- c(
    responses,
    input_values(frame, fit$data, "data")[!duplicated(frame$inputs)],
    fit$data[unique(c(frame[["output"]], names(group_variables(frame, fit$data))))],
    unlist(trends, recursive = FALSE)
  )
  columns[!duplicated(names(columns))]
}

#' @rdname formula.coregp
#' @export
sigma.coregp <- function(object, ...) {
  check_dots(...)
  fit <- check_fit(object, "object")
  observations <- fit$model$observations
  rows <- take(observations, rep(1L, length(fit$outputs)))
  rows$output <- seq_along(fit$outputs)
  rows$x[, fit$model$output_column] <- rows$output
  sds <- sqrt(noise_variance(fit) + nugget_variance(fit, rows))
  if (length(sds) == 1) unname(sds) else sds
}

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' Tidy tables of a fit
#'
#' These follow the conventions of the broom package.
#'
#' @param x A `coregp` fit.
#' @param conf.int Logical. Whether to add the limits from [confint.coregp()].
#' @param conf.level Number. Their confidence level, or that of `.lower` and
#'   `.upper`.
#' @param data,newdata Data frames or `NULL`. The rows to predict, as `newdata` in
#'   [predict.coregp()]. The default is the training data.
#' @param ... Must be empty.
#' @return Data frames.
#' * `tidy()`: a row for each entry of `coef()`, with `term`, `estimate` and
#'   `std.error`.
#' * `glance()`: one row, with `logLik`, `AIC`, `BIC`, `df`, `nobs`, `outputs`,
#'   `solver`, `inference` and `converged`.
#' * `augment()`: a row for each row of `predict()`, with the data's columns,
#'   `.output`, `.fitted`, `.se.fit`, `.lower` and `.upper` for the expected value,
#'   and `.observed` and `.resid` where there are responses. Where there is no
#'   mean, as in [predict.coregp()], the median stands in, as it does in `fitted()`.
#' @examples
#' fit <- coregp(y ~ x, two_sines, output = "output")
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' head(augment(fit))
#' @name coregp-tidiers
NULL

# nolint start: object_name_linter.

#' @rdname coregp-tidiers
#' @export
tidy.coregp <- function(x, conf.int = FALSE, conf.level = 0.95, ...) {
  check_dots(...)
  estimate <- stats::coef(x)
  result <- list(
    term = names(estimate),
    estimate = unname(estimate),
    std.error = unname(sqrt(diag(stats::vcov(x))))
  )
  if (check_flag(conf.int, "conf.int")) {
    result[c("conf.low", "conf.high")] <- matrix_columns(stats::confint(x, level = conf.level))
  }
  new_table(result)
}

#' @rdname coregp-tidiers
#' @export
glance.coregp <- function(x, ...) {
  check_dots(...)
  value <- stats::logLik(x)
  new_table(list(
    logLik = as.double(value),
    AIC = stats::AIC(value),
    BIC = stats::BIC(value),
    df = attr(value, "df"),
    nobs = stats::nobs(x),
    outputs = length(x$outputs),
    solver = x$solver,
    inference = x$inference,
    converged = x$converged
  ))
}

#' @rdname coregp-tidiers
#' @export
augment.coregp <- function(x, data = NULL, newdata = NULL, conf.level = 0.95, ...) {
  check_dots(...)
  fit <- check_fit(x, "x")
  newdata <- newdata %||% data
  query <- new_query(fit, newdata)
  rows <- query$rows
  values <- predict_in_tiles(fit, rows, list(type = "expected", level = check_level(conf.level)))
  endless <- which(is.infinite(values$mean))
  if (length(endless) > 0) {
    values <- Map(
      replace,
      values,
      list(endless),
      expected_medians(fit, take(rows, endless), conf.level)
    )
  }
  result <- take(as.list(query$data), rows$row)
  result[c(".output", ".fitted", ".se.fit", ".lower", ".upper")] <-
    c(list(output_factor(rows$output, fit$outputs)), values[c("mean", "sd", "lower", "upper")])
  observed <- if (is.null(newdata)) {
    measurements(fit)
  } else if (has_responses(fit$frame, query$data)) {
    observed_query(fit, newdata)
  }
  if (!is.null(observed)) {
    cell <- function(own) cell_key(own$row, own$output, length(fit$outputs))
    result$.observed <- observed$observed[match(cell(rows), cell(observed))]
    result$.resid <- result$.observed - result$.fitted
  }
  with_geometry(new_table(result))
}

# nolint end

# The columns of predict() for the median of a measurement given the process.
expected_medians <- function(fit, rows, level) {
  latent <- predict_in_tiles(fit, rows, list(type = "latent", level = level))
  by_output(fit, rows$output, function(p, i) {
    transform <- transforms[[fit$model$transforms[p]]]
    own <- take(latent, i)
    replace(lapply(own, transform$inverse), "sd", transform$moments(own$mean, own$sd^2)["sd"])
  })
}

has_responses <- function(frame, data) {
  is_present <- function(response) {
    columns <- intersect(all.vars(response$expression), frame$variables)
    length(columns) > 0 && all(columns %in% names(data))
  }
  any(vapply(frame$responses, is_present, NA)) && all(frame$output %in% names(data))
}

#' Condition a fit on more data
#'
#' The new rows are read as the first ones were: `scale(x)` and the knots of a
#' spline keep their values.
#'
#' With a correlated nugget, a new value joins the first sample at its site that
#' lacks its output, as [predict.coregp()] and [next_observations()] assume. The
#' values in a row of wide data stay together, in the first sample that lacks them
#' all; the stored data mark such rows in a column `.added`.
#'
#' # Readings as they arrive
#'
#' A series of 3,000 or more values takes rows at its end without going over its
#' past, and [predict.coregp()] then forecasts from the last time onwards in the same
#' way. Neither slows as the series grows, and both are exact. This needs a [coregp()]
#' fit with one input, uncensored Gaussian outputs, no delay, a kernel that the
#' state-space solver takes, and at most one value of an output at a time. Anything
#' else that you ask of the fit first takes in those rows with the rest, and only then
#' are they among its stored data. A row may be all `NA`, as when a sensor is silent.
#'
#' @param fit A `coregp` fit.
#' @param data Data frame laid out like the fit's own. For a [gp_fit()] model, a
#'   list of `x`, `y` and perhaps `known_variance`, such as [gp_stack_outputs()]
#'   makes. Values that the fit already holds get a warning, and count as
#'   replicates unless [coregp()] takes them for rows entered twice.
#'   Without a `censored` or `known_variance` column, the new values are not censored
#'   and have no known variance.
#' @param refit Logical. Whether to optimize the parameters again, both afresh and
#'   from the fitted ones. The trend is estimated anew either way.
#' @param ... Must be empty.
#' @return A `coregp` fit.
#' @examples
#' parts <- split(two_sines, ~split)
#' fit <- coregp(y ~ x, parts$train, output = "output")
#' predict(fit, data.frame(x = 0.8, output = "y2"))
#' predict(add_observations(fit, parts$test), data.frame(x = 0.8, output = "y2"))
#' @export
add_observations <- function(fit, data, refit = FALSE, ...) {
  check_dots(...)
  check_required()
  check_flag(refit, "refit")
  (if (!refit) streamed(fit, data)) %||% with_all_rows(check_any_fit(fit), data, refit)
}

# Conditions on the fit's rows and the new ones together.
with_all_rows <- function(fit, data, refit) UseMethod("with_all_rows")

#' @export
with_all_rows.coregp <- function(fit, data, refit) {
  result <- with_more_rows(fit, data, refit)
  observations <- result$model$observations
  is_new <- observations$row > nrow(fit$data)
  columns <- role_columns(result$model, c(input_roles, "output"))
  key <- site_index(cbind(observations$x[, columns, drop = FALSE], observations$observed))
  repeated <- sum(key[is_new] %in% key[!is_new])
  if (repeated > 0) {
    caution(
      "The fit already holds %s of the new data.",
      counted(repeated, "value"),
      hint = "They now count twice, as replicates. Pass only the new rows."
    )
  }
  result$arguments <- fit$arguments
  with_stream(result)
}

#' @export
with_all_rows.coregp_many <- function(fit, data, refit) {
  data <- as_plain_table(data, "data", named_columns(fit$arguments))
  data <- with_training_units(data, fit$groups[[1]]$fit, "data")
  stats::update(fit, data = bind_rows(fit$data, data))
}

with_more_rows <- function(fit, data, refit) UseMethod("with_more_rows", fit$frame)

#' @export
with_more_rows.coregp_matrix_frame <- function(fit, data, refit) {
  if (!is.list(data) || !all(c("x", "y") %in% names(data))) {
    fail(
      "For a `gp_fit()` model, `data` must be a list of `x` and `y`, as `gp_stack_outputs()` makes."
    )
  }
  old <- fit$model$observations
  x <- align_columns(as_input_matrix(data$x, "x"), colnames(old$x))
  if (ncol(x) != ncol(old$x)) {
    fail("`data$x` has %s, but the fit's `x` has %d.", counted(ncol(x), "column"), ncol(old$x))
  }
  column <- fit$model$output_column
  if (!is.null(column)) {
    x[, column] <- stacked_outputs(x[, column], attr(data$x, "outputs"), fit, "data")
  }
  given <- list(x = x, y = data[["y"]], known_variance = data[["known_variance"]])
  given$classes <- fit$frame$classes
  new <- matrix_observations(given, kernel_spec(fit$kernel, old$x), fit$model, fit$likelihoods)
  new$row <- new$row + nrow(fit$data)
  result <- refit_model(fit, join_rows(old, new), refit, afresh = refit)
  result[c("frame", "data")] <- matrix_frame(result$model, nrow(fit$data) + nrow(x), given$classes)
  result
}

#' @export
with_more_rows.coregp_formula_frame <- function(fit, data, refit) {
  frame <- fit$frame
  data <- rows_to_add(fit, data)
  arguments <- fit$arguments
  table <- fit$parameters
  arguments[c("start", "optimize", "fixed")] <- list(
    structure(rlang::set_names(parameter_values(fit), table$label), is_from_fit = refit),
    refit,
    table$label[table$held]
  )
  old <- fit$data
  if (frame$has_replicates && is.null(frame$output)) {
    old[[".added"]] <- old[[".added"]] %||% FALSE
    data[[".added"]] <- TRUE
  }
  result <- fit_frame(
    arguments,
    bind_rows(old, data),
    list(frame = frame, has_priors = isTRUE(fit$model$has_priors))
  )
  if (!refit) {
    result[carried_fields] <- fit[carried_fields]
  }
  result
}

# `data` with the columns and units of the fit's own.
rows_to_add <- function(fit, data) {
  frame <- fit$frame
  data <- with_training_units(read_new_rows(data, frame, "data"), fit, "data")
  # Reading the new rows alone checks them, and reports their own row numbers.
  observed_query(fit, data, "data")
  for (name in setdiff(unlist(frame$censored), names(data))) {
    data[[name]] <- rep(FALSE, nrow(data))
  }
  for (name in setdiff(unlist(frame$known_variance), names(data))) {
    data[[name]] <- numeric(nrow(data))
  }
  data
}

# The rows of both, in the columns and types of the first.
bind_rows <- function(old, new) {
  new_table(Map(
    function(x, name) {
      y <- new[[name]]
      blank <- rep(NA_integer_, nrow(new))
      if (is.null(y) || (is.logical(y) && all(is.na(y)))) {
        y <- take(list(x), blank)[[1]]
      }
      if (is.matrix(x) || is.data.frame(x)) {
        rbind(x, y)
      } else if (is.factor(x)) {
        factor(c(as.character(x), as.character(y)), union(levels(x), levels(as.factor(y))))
      } else if (is.logical(x) && (is.character(y) || is.factor(y))) {
        c(as.character(x), as.character(y))
      } else if (is.factor(y)) {
        c(
          x,
          if (is.numeric(x)) utils::type.convert(as.character(y), as.is = TRUE) else as.character(y)
        )
      } else {
        c(x, y)
      }
    },
    old,
    names(old)
  ))
}

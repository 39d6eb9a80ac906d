# Checks of forecasts: values predicted from the data up to an earlier time, their origin.

# The column of x that is time, and its axis. A model's only input counts as time.
time_input <- function(fit, what) {
  column <- role_columns(fit$model, "time")
  if (length(column) == 0) {
    column <- input_columns(fit$model)
  }
  if (length(column) != 1) {
    fail("%s needs one input that is time.", what, hint = "Name it with `time` in `coregp()`.")
  }
  axis <- Find(function(axis) column %in% axis$columns, fit$frame$axes)
  list(
    times = fit$model$observations$x[, column],
    axis = axis %||% list(name = "x", kind = "number")
  )
}

# Without the filter, each origin costs a fit.
most_refitted_origins <- 20L

# Adds to a plan for cross_validate(): each observation's `origin`, or NA if it is not forecast; how
# far `ahead` of that it is; and the `horizon` in words.
with_origins <- function(plan, fit, horizon, folds) {
  time <- time_input(fit, "`by = \"time\"`")
  times <- time$times
  distinct <- sort(unique(times))
  if (length(distinct) < 3) {
    fail("`by = \"time\"` needs values at three or more times.")
  }
  if (is.null(horizon)) {
    origins <- distinct[-length(distinct)]
    plan$horizon <- "one step"
  } else {
    horizon <- horizon_along(horizon, time$axis, diff(range(distinct)))
    origins <- spaced_origins(distinct, horizon)
    plan$horizon <- paste("up to", format_length(horizon, time$axis))
  }
  window <- findInterval(times, origins, left.open = TRUE)
  plan$is_filtered <- !plan$refit && can_filter(fit)
  used <- sort(unique(window[window > 0]))
  if (is.null(folds)) {
    # The first half of the record is only learnt from.
    used <- used[origins[used] >= min(stats::median(distinct), origins[max(used)])]
    if (!plan$is_filtered) used <- used[evenly_spread(length(used), most_refitted_origins)]
  } else {
    used <- utils::tail(used, check_count(folds, "folds", 1L, length(used)))
  }
  plan$origin <- origins[used][match(window, used)]
  plan$ahead <- times - plan$origin
  plan
}

horizon_along <- function(horizon, axis, span) {
  value <- check_numbers(in_seconds(horizon), "horizon", "positive", single = TRUE)
  value <- in_unit(value, inherits(horizon, "difftime"), list(axis), "horizon")
  if (value >= span) {
    fail(
      "`horizon` is %s, but the data span only %s.",
      format_length(value, axis),
      format_length(span, axis),
      hint = "It is in the unit of time, and not a number of steps."
    )
  }
  value
}

# Origins a `horizon` apart, back from the last of the `times`, with any time after them. A time
# that is an origin but for rounding counts as that origin.
spaced_origins <- function(times, horizon) {
  last <- times[length(times)]
  origins <- unique(last - horizon * (floor((last - times) / horizon + 1e-6) + 1))
  at <- findInterval(origins + 1e-6 * horizon, times)
  pmax(origins[at > 0], times[at])
}

# As held_out(), for each observation that has an `origin`, and NA for the others.
forecast_held_out <- function(fit, origin, plan) {
  # Fitted alone, an output may have nothing to forecast; its first value then stands in.
  held <- if (all(is.na(origin))) 1L else which(!is.na(origin))
  origins <- replace(origin[held], is.na(origin[held]), -Inf)
  columns <- held_out_columns_at(fit, take(as_measured(fit), held), origins, plan)
  lapply(columns, spread_out, !is.na(origin))
}

held_out_columns_at <- function(fit, rows, origins, plan) {
  if (plan$is_filtered) {
    return(held_out_columns(fit, rows, forecast_mixture(fit, rows, origins), plan$level))
  }
  groups <- unname(split(seq_along(origins), match(origins, origins)))
  task <- function(group) list(rows = take(rows, group), origin = origins[group[1]])
  announce_validation(fit, length(groups), "origin", plan$refit)
  map_folds(groups, task, forecast_fold, fit, plan, "Forecasting")
}

forecast_fold <- function(fold, fit, plan) {
  is_past <- time_input(fit, "A forecast")$times <= fold$origin
  others <- take(fit$model$observations, is_past)
  if (!any(is_past)) {
    return(unknown_columns(fit, fold$rows, plan$level))
  }
  past <- refit_model(fit, others, plan$refit)
  unseen_columns(past, fold$rows, plan$level)
}

# Each value's error when forecast from all earlier times, over that forecast's sd. For a Gaussian
# output both are on the transformed scale.
one_step_residuals <- function(fit) {
  times <- time_input(fit, "`type = \"one_step\"`")$times
  distinct <- sort(unique(times))
  origin <- c(NA, distinct)[match(times, distinct)]
  plan <- list(is_filtered = can_filter(fit), refit = FALSE, level = 0.95)
  if (!plan$is_filtered && length(distinct) > 1000) {
    fail(
      "One-step residuals of this model need a fit for each of its %d times.",
      length(distinct),
      hint = "`cross_validate(by = \"time\")` checks a few origins."
    )
  }
  if (length(distinct) == 1) {
    return(rep(NA_real_, length(times)))
  }
  model <- fit$model
  fit$model$transforms[] <- "none"
  fit$model$observations$observed <- model$y
  forecast <- forecast_held_out(fit, origin, plan)
  replace((model$y - forecast$mean) / forecast$sd, is_censored(model$observations), NA)
}

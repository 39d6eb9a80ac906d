#' Cross-validate a fit
#'
#' Predicts each observation from the others, and scores the predictions.
#'
#' `by` sets the question. `"value"` leaves out one value and keeps the other
#' outputs at its site: how well can a gap be filled where the rest were
#' measured? `"site"` leaves out everything at a site: how well is a new place
#' predicted? Neighbouring sites make either optimistic about extrapolation; for
#' that, `"block"` lays a grid over the places and leaves out one square at a time.
#' Make its `size` about the distance from the data at which you mean to predict.
#'
#' `"group"` leaves out all of a subject: how well is a new one predicted before it
#' is measured? Without `group`, it takes the groups of the first random effect.
#'
#' `"time"` forecasts from rolling origins: how well is the future predicted from the
#' past alone? The origins are a `horizon` apart, back from the end of the record through
#' its second half, and each forecasts the values up to the next. Its parameters are
#' those of the whole fit, unless you `refit`. For Gaussian series that the state-space
#' solver takes, this is one pass over the data. Otherwise each origin costs a fit, and
#' at most 20 are used unless `folds` asks for more.
#'
#' A site is a place, with all its times and depths. The place is given by sf points,
#' by longitude and latitude, or by two inputs named as coordinates are, such as `x`
#' and `y`; failing those, by all the inputs that are not dates or times. In a single
#' series, each time is a site.
#'
#' Without `refit`, the trend is estimated anew without the held-out values, and
#' leaving out values or sites is in closed form. For a variational fit that is
#' approximate: the other observations keep their pseudo-observations.
#'
#' The kernel and noise parameters have seen the held-out values, which flatters a
#' fit to few data. A Bayesian fit allows for that, unless it is large and has over ten values
#' of each output for each of their parameters. It reweights its draws for
#' each fold, and fits again the folds that move the posterior too far for weights:
#' at most 20. A large fit has too few draws for that. It deals the folds into five batches,
#' and predicts each fold from all the others, with parameters fitted to the other four
#' batches. Those searches stop early, which can leave an RMSE a few per cent below that
#' with `refit`. A REML or ML fit keeps its parameters unless you `refit`. Folds
#' that need a model of their own follow `future::plan()`.
#'
#' @param fit A `coregp` fit.
#' @param by String: `"value"`, `"site"`, `"block"`, `"group"` or `"time"`.
#' @param folds `NULL`, an integer, or a vector. `NULL` leaves out one value or
#'   site at a time. A count deals them into that many random folds. A vector
#'   gives a fold label for each row of the data. With `by = "time"`, a count takes
#'   that many of the latest origins.
#' @param refit Logical. Whether to optimize the parameters again for each fold.
#' @param independent Logical. Whether to also fit each output alone, with the
#'   same input kernels and trend, and score that on the same folds.
#' @param level Number. The probability of the intervals.
#' @param horizon Number, `difftime` or `NULL`. With `by = "time"`, how far ahead to
#'   forecast, in the unit of time: a year of a monthly `ts` is 1. `NULL` forecasts each
#'   time from the one before.
#' @param size Number or `NULL`. The side of a block, in the unit of the coordinates, or
#'   in km for longitude and latitude. The default is a fifth of the data's extent.
#' @param x The result of `cross_validate()`.
#' @param ... Must be empty.
#' @return A list of class `coregp_cv`.
#'
#'   `predictions` has a row for each observation: its inputs, `output`, `fold`,
#'   `observed`, whether it is `censored`, the columns of [predict.coregp()] for a
#'   new measurement, its quantile `residual` (see [residuals.coregp()]) and its
#'   `log_density`. An input with one of those names
#'   gains a suffix, as in `fold.1`. With `by = "time"` it has only the values that
#'   were forecast, and how far `ahead` of its origin each was.
#'
#'   `scores` has a row for each output: `n`, `rmse` (of the mean), `mae` (of the
#'   median), `nlpd` (the mean negative log density) and `coverage`, on the
#'   data's scale. Only `nlpd` counts censored values. With `independent`, the
#'   columns `rmse_independent` and so on stand beside them.
#' @examples
#' air <- transform(airquality, day = seq_along(Day))
#' fit <- coregp(cbind(log(Ozone), Wind, Temp) ~ day, air, kernel = matern12_kernel())
#' cross_validate(fit, independent = TRUE)
#' cross_validate(fit, folds = air$Month)
#' cross_validate(fit, by = "time", horizon = 7)
#' @export
cross_validate <- function(
  fit,
  by = "value",
  folds = NULL,
  refit = FALSE,
  independent = FALSE,
  level = 0.95,
  horizon = NULL,
  size = NULL,
  ...
) {
  check_dots(...)
  check_required()
  fit <- check_any_fit(fit)
  plan <- list(
    by = check_choice(by, "by", names(validation_questions)),
    refit = check_flag(refit, "refit"),
    independent = check_flag(independent, "independent"),
    level = check_level(level),
    has_folds = !is.null(folds),
    has_labels = length(folds) > 1
  )
  if (by != "block" && !is.null(size)) {
    fail("`size` is the side of a block, so it needs `by = \"block\"`.")
  }
  if (by != "time" && !is.null(horizon)) {
    fail("`horizon` needs `by = \"time\"`.")
  }
  validation_of(fit, plan, folds, horizon, size)
}

validation_of <- function(fit, plan, folds, horizon, size) UseMethod("validation_of")

#' @export
validation_of.coregp <- function(fit, plan, folds, horizon, size) {
  # The Vecchia solver of format 1 can give a left-out value a negative variance.
  if (isTRUE(fit$state$level < 0)) {
    fit$state$level <- 2L
  }
  by <- plan$by
  plan["place"] <- list(if (by == "site") place_inputs(fit))
  plan$size <- if (by == "block") block_size(fit, size)
  plan$size_text <- if (by == "block") format_length(plan$size, block_axis(fit))
  # Whether each fold is one point of the inputs, and so holds few values.
  plan$is_pointwise <- !plan$has_folds && is.null(plan$place) && by %in% c("value", "site")
  if (plan$independent && has_hurdles(fit)) {
    fail(
      "`independent` does not apply to a hurdle.",
      hint = "Cross-validate `update(fit, rank = 0)`."
    )
  }
  check_data_size(length(fit$model$y), ncol(fit$model$observations$covariates), fit$control)
  if (by == "time") {
    plan <- with_origins(plan, fit, horizon, read_column(folds))
  }
  labels <- plan[["origin"]] %||% fold_labels(fit, by, read_column(folds), plan$size)
  kept <- measurement_order(fit)
  values <- take(held_out(fit, labels, plan), kept)
  labels <- labels[kept]
  observations <- measurements(fit)
  is_held <- !is.na(labels)
  scores <- score_table(fit, values)
  scores$n <- tabulate(observations$output[is_held], nrow(scores))
  if (plan$independent) {
    alone <- by_output(fit, observations$output, function(p, i) {
      held_out(output_alone(fit, p), labels[i], plan)
    })
    others <- score_table(fit, alone)[score_names]
    scores[paste0(score_names, "_independent")] <- others
    scores <- scores[c("output", "n", rbind(score_names, paste0(score_names, "_independent")))]
  }
  if (anyNA(values$mean[is_held])) {
    caution(
      "%s cannot be predicted, because without their fold the trend has no data.",
      counted(sum(is.na(values$mean[is_held])), "held-out value"),
      hint = "They are NA, and left out of the scores."
    )
  }
  known <- list(
    fold = labels,
    observed = observations$observed,
    censored = is_censored(observations)
  )
  if (by == "time") {
    known[c("fold", "ahead")] <- list(match(labels, sort(unique(labels))), plan$ahead[kept])
    plan[c("origin", "ahead")] <- NULL
  }
  predictions <- result_table(
    fit,
    row_labels(fit$frame, fit$data),
    take(observations[c("row", "output")], is_held),
    take(c(known, values), is_held)
  )
  structure(
    list(predictions = with_geometry(predictions), scores = scores, plan = plan),
    class = "coregp_cv"
  )
}

#' @rdname cross_validate
#' @export
print.coregp_cv <- function(x, ...) {
  scheme <- if (x$plan$by == "time") {
    origins <- counted(max(x$predictions$fold), "origin")
    sprintf("forecasting %s ahead from %s", x$plan$horizon, origins)
  } else if (x$plan$has_folds) {
    paste("in", counted(length(unique(x$predictions$fold)), "fold"))
  } else {
    sprintf("leaving out one %s at a time", x$plan$by)
  }
  if (!is.null(x$plan$place)) {
    scheme <- sprintf("%s (a site is all rows with the same %s)", scheme, toString(x$plan$place))
  }
  if (!is.null(x$plan$size)) {
    scheme <- sprintf("%s (a block has sides of %s)", scheme, x$plan$size_text)
  }
  cli::cat_line("Cross-validation, ", scheme, if (x$plan$refit) ", with refitting", ":")
  scores <- if (nrow(x$scores) > 50) ranges_over_outputs(x$scores[-1]) else x$scores
  print(scores, digits = 3, row.names = FALSE)
  is_ahead_of_fit <- x$plan$by == "time" && !x$plan$refit
  cli::cat_line(strwrap(c(
    if (!isTRUE(x$plan$has_labels)) paste("This answers:", validation_questions[[x$plan$by]]),
    if (is_ahead_of_fit) "The parameters have seen the future; `refit = TRUE` hides it from them."
  )))
  invisible(x)
}

validation_questions <- c(
  value = "how well is a gap filled, given all other values?",
  site = "how well is a site predicted where nothing was measured?",
  block = "how well is an area with no samples predicted?",
  group = "how well is a new subject predicted?",
  time = "how well is the future predicted from the past alone?"
)

is_censored <- function(observations) {
  if (is.null(observations$censoring)) {
    logical(length(observations$row))
  } else {
    observations$censoring != 0
  }
}

# A label for each observation.
fold_labels <- function(fit, by, folds, size) {
  row <- fit$model$observations$row
  if (length(folds) > 1) {
    n_rows <- nrow(fit$data)
    if (!is.atomic(folds) || length(folds) != n_rows) {
      fail(
        "`folds` must be a count, or a label for each of the data's %s, not %s.",
        counted(n_rows, "row"),
        described(folds)
      )
    }
    if (anyNA(folds[row])) {
      fail("`folds` is missing (NA) in row %d.", row[is.na(folds[row])][1])
    }
    if (length(unique(folds[row])) < 2) {
      fail("`folds` must have at least two different labels.")
    }
    return(unname(folds[row]))
  }
  unit <- switch(
    by,
    site = observation_places(fit$model),
    group = observation_groups(fit),
    block = observation_blocks(fit, size),
    measurement_numbers(fit)
  )
  if (is.null(folds)) {
    return(unit)
  }
  sample(rep_len(seq_len(check_count(folds, "folds", 2L, max(unit))), max(unit)))[unit]
}

score_names <- c("rmse", "mae", "nlpd", "coverage")

score_table <- function(fit, values) {
  scores_by_output(measured_outputs(fit), measurements(fit), values)
}

scores_by_output <- function(outputs, observations, values) {
  y <- replace(observations$observed, is_censored(observations), NA)
  groups <- rows_by_output(observations$output, length(outputs))
  average <- function(x) {
    vapply(groups, function(i) if (all(is.na(x[i]))) NA_real_ else mean(x[i], na.rm = TRUE), 1)
  }
  centre <- ifelse(is.infinite(values$mean), values$median, values$mean)
  new_table(list(
    output = output_factor(seq_along(groups), outputs),
    n = lengths(groups),
    rmse = sqrt(average((y - centre)^2)),
    mae = average(abs(y - values$median)),
    nlpd = -average(values$log_density),
    coverage = average(y >= values$lower & y <= values$upper)
  ))
}

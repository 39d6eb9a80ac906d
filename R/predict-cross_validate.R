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
#' at most 20, or 5 if a fit is slow. If a slow fit has more than 20 such folds, they all
#' keep their weights, and only `refit` removes the flattery. A REML or ML fit keeps its parameters
#' unless you `refit`. Folds that need a model of their own follow `future::plan()`.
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
  if (is_many(fit)) {
    if (check_flag(independent, "independent")) {
      refuse_many("`independent` is")
    }
    by <- check_choice(by, "by", names(validation_questions))
    return(cross_validate_many(check_many(fit), by, folds, check_level(level)))
  }
  fit <- check_fit(fit)
  # The Vecchia solver of format 1 can give a left-out value a negative variance.
  if (isTRUE(fit$state$level < 0)) {
    fit$state$level <- 2L
  }
  plan <- list(
    by = check_choice(by, "by", names(validation_questions)),
    refit = check_flag(refit, "refit"),
    level = check_level(level),
    has_folds = !is.null(folds),
    has_labels = length(folds) > 1,
    place = if (by == "site") place_inputs(fit)
  )
  if (by != "block" && !is.null(size)) {
    fail("`size` is the side of a block, so it needs `by = \"block\"`.")
  }
  plan$size <- if (by == "block") block_size(fit, size)
  plan$size_text <- if (by == "block") format_length(plan$size, block_axis(fit))
  # Whether each fold is one point of the inputs, and so holds few values.
  plan$is_pointwise <- !plan$has_folds && is.null(plan$place) && by %in% c("value", "site")
  if (check_flag(independent, "independent") && has_hurdles(fit)) {
    fail(
      "`independent` does not apply to a hurdle.",
      hint = "Cross-validate `update(fit, rank = 0)`."
    )
  }
  check_data_size(length(fit$model$y), ncol(fit$model$observations$covariates), fit$control)
  if (by == "time") {
    plan <- with_origins(plan, fit, horizon, read_column(folds))
  } else if (!is.null(horizon)) {
    fail("`horizon` needs `by = \"time\"`.")
  }
  labels <- plan[["origin"]] %||% fold_labels(fit, by, read_column(folds), plan$size)
  kept <- measurement_order(fit)
  values <- take(held_out(fit, labels, plan), kept)
  labels <- labels[kept]
  observations <- measurements(fit)
  is_held <- !is.na(labels)
  scores <- score_table(fit, values)
  scores$n <- tabulate(observations$output[is_held], nrow(scores))
  if (independent) {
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

# The columns of predict(), `residual` and `log_density`, for each observation without its fold.
held_out <- function(fit, labels, plan) {
  if (plan$by == "time") {
    return(forecast_held_out(fit, labels, plan))
  }
  fold <- match(labels, unique(labels))
  plan$forgets <- forgets_folds(fit)
  is_cheap <- max(tabulate(fold)) <= largest_cheap_block(fit)
  if (
    plan$refit ||
      joins_hurdles(fit, fold) ||
      (!plan$is_pointwise && !(is_cheap && fit$inference == "exact"))
  ) {
    return(predict_folds(fit, seq_along(fold), fold, plan))
  }
  drawn <- if (plan$forgets) with_drawn_mixture(fit) else fit
  announce_validation(fit, length(component_weights(drawn)), "posterior draw")
  parts <- call_engines(drawn, cpp_leave_out, fold)
  latent <- new_mixture(parts, component_weights(drawn))
  # Outliers get pseudo-observations of negative precision. Without a value that offsets them, the
  # rest may give no distribution, and have to be approximated anew.
  again <- fold[which(rowSums(latent$variance < 0) > 0)]
  if (plan$forgets) {
    weights <- fold_weights(drawn, parts, fold)
    latent$weight <- weights[fold, , drop = FALSE]
    again <- c(again, refitted_folds(unreliable_folds(weights), fit))
  }
  again <- which(fold %in% again)
  latent$variance[again, ] <- NA
  columns <- held_out_columns(
    drawn,
    as_measured(fit),
    with_left_out_gates(latent, drawn),
    plan$level
  )
  if (length(again) > 0) {
    columns <- Map(replace, columns, list(again), predict_folds(fit, again, fold, plan))
  }
  columns
}

# The same for the observations `held`, by a new fit for each of their folds.
predict_folds <- function(fit, held, fold, plan) {
  groups <- unname(split(held, fold[held]))
  announce_validation(fit, length(groups), "fold", plan$refit || plan$forgets)
  map_folds(groups, identity, predict_fold, fit, plan, "Cross-validating")
}

# Calls `work(task(group), fit, plan)` for each group of indices, and joins the columns that it
# gives in the order of those indices.
map_folds <- function(groups, task, work, fit, plan, name) {
  task_of <- function(k) task(groups[[k]])
  parts <- map_tasks(length(groups), task_of, work, without_data(fit), plan, name = name)
  take(bind_tables(parts), order(unlist(groups)))
}

predict_fold <- function(held, fit, plan) {
  observations <- fit$model$observations
  rows <- take(as_measured(fit), held)
  # Fitted alone, an output may lie wholly in one fold.
  if (length(held) == length(fit$model$y)) {
    return(unknown_columns(fit, rows, plan$level))
  }
  others <- take(observations, -held)
  # The rest may be too few to estimate the parameters, which only a `refit` insists on.
  rest <- if (!plan$refit && plan$forgets) {
    tryCatch(
      suppressWarnings(refit_model(fit, others, TRUE), "coregp_warning"),
      coregp_error = function(error) NULL
    )
  }
  rest <- rest %||% refit_model(fit, others, plan$refit)
  unseen_columns(rest, rows, plan$level)
}

# For `rows` that the fit has not seen.
unseen_columns <- function(fit, rows, level) {
  latent <- suppressWarnings(latent_mixture(fit, rows), "coregp_trend_warning")
  held_out_columns(fit, rows, latent, level)
}

unknown_columns <- function(fit, rows, level) {
  unknown <- rep(NA_real_, length(rows$output))
  latent <- new_mixture(list(list(mean = unknown, variance = unknown)))
  held_out_columns(component_fit(fit, 1L), rows, latent, level)
}

# `latent` is a mixture of the fit's components, whose weights may differ from row to row.
held_out_columns <- function(fit, rows, latent, level) {
  latent <- with_row_details(latent, rows)
  density <- log_density(fit, rows, latent)
  latent$variance <- latent$variance + (rows$known_variance %||% 0)
  columns <- by_predictive(fit, rows$output, latent, function(predictive, i) {
    c(
      summarize_predictive(predictive, list(type = "response", level = level)),
      list(residual = normal_scores(predictive, take(rows, i)))
    )
  })
  c(columns, list(log_density = density))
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

# Output p's own model, fitted to its values alone.
output_alone <- function(fit, p) {
  model <- fit$model
  observations <- take(model$observations, model$observations$output == p)
  observations$output[] <- 1L
  observations$x[, model$output_column] <- 1
  layout <- layout_of(model)
  layout[c("outputs", "transforms", "covariate_names")] <- take(
    layout[c("outputs", "transforms", "covariate_names")],
    p
  )
  variances <- lapply(term_matrices(fit), function(b) b[p, p])
  kernel <- map_nodes(kernel_alone(fit, p), function(node) {
    if (declares(node, "shifts_input")) {
      return(node$parts[[1]])
    }
    if (!declares(node, "mixes_outputs")) {
      return(node)
    }
    variance <- if (is.null(node$term)) {
      node_matrix(node)[p, p]
    } else {
      variances[[sprintf("term%d", node$term)]]
    }
    alone <- coregionalization_kernel(1, 0, kappa = variance)
    alone$relative_sd <- node$relative_sd
    alone
  })
  table <- described_parameters(fit)
  labels <- parameter_table(kernel, fit$likelihoods[p])$label
  fixed <- intersect(table$label[table$held & !declared(table, "is_per_output")], labels)
  plan <- new_plan(fit$optimized, fixed, "auto", "auto", fit$control)
  fit_model(new_model(observations, layout, fit$likelihoods[p]), kernel, fit$likelihoods[p], plan)
}

# A fit's kernel without what the rules of ?default_model add for several outputs: the later columns
# of the first term, and a nugget that output p's own noise takes in.
kernel_alone <- function(fit, p) {
  choices <- fit$frame$choices
  has_nugget <- !is.null(choices$nugget) && family_of(fit$likelihoods[[p]])$absorbs_nugget
  without_added <- function(sum) {
    dropped <- c(seq_along(choices$leaders)[-1], if (has_nugget) length(sum$parts))
    if (length(dropped) == 0) sum else sum_or_single(sum$parts[-dropped])
  }
  if (declares(fit$kernel, "rotates_inputs")) {
    replace(fit$kernel, "parts", list(lapply(fit$kernel$parts, without_added)))
  } else {
    without_added(fit$kernel)
  }
}

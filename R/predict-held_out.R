# Predictions of each observation from those outside its fold.

# The columns of predict(), `residual` and `log_density`, for each observation without its fold.
held_out <- function(fit, labels, plan) {
  if (plan$by == "time") {
    return(forecast_held_out(fit, labels, plan))
  }
  fold <- match(labels, unique(labels))
  plan$forgets <- forgets_folds(fit)
  is_cheap <- max(tabulate(fold)) <= largest_cheap_block(fit)
  has_closed_form <- !joins_hurdles(fit, fold) &&
    (plan$is_pointwise || (is_cheap && fit$inference == "exact"))
  needs_batches <- plan$forgets && !has_draws_to_reweight(fit)
  if (plan$refit || !has_closed_form || (needs_batches && max(fold) <= n_batches)) {
    predict_folds(fit, seq_along(fold), fold, plan)
  } else if (needs_batches) {
    groups <- unname(split(seq_along(fold), fold_batches(fit, fold)))
    announce_validation(fit, length(groups), "refit", is_refit = TRUE, stops_early = is_slow(fit))
    map_folds(groups, identity, predict_batch, fit, c(plan, list(fold = fold)), "Cross-validating")
  } else {
    left_out_columns(fit, fold, plan)
  }
}

# Each fold of a batch is predicted from all other folds, with parameters from the other batches.
predict_batch <- function(held, fit, plan) {
  plan$forgets <- FALSE
  take(left_out_columns(with_mixture_without(fit, held), plan$fold, plan, held), held)
}

# In closed form. Only the observations that are `wanted` get a new fit where that fails.
left_out_columns <- function(fit, fold, plan, wanted = seq_along(fold)) {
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
  again <- intersect(again, wanted)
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
  stops_early <- !plan$refit && isTRUE(plan$forgets) && is_slow(fit)
  announce_validation(fit, length(groups), "fold", plan$refit || plan$forgets, stops_early)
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
  rows <- take(as_measured(fit), held)
  # Fitted alone, an output may lie wholly in one fold.
  if (length(held) == length(fit$model$y)) {
    return(unknown_columns(fit, rows, plan$level))
  }
  rest <- (if (!plan$refit && plan$forgets) fit_without(fit, held)) %||%
    refit_model(fit, take(fit$model$observations, -held), plan$refit)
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

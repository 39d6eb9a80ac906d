# From the arguments of coregp() to what fit_model() takes.

# `context` may hold an earlier fit's `frame` and `has_priors`, to read the data as that fit did,
# and `warm` and `deadline` for the plan.
fit_frame <- function(arguments, data, context = list()) {
  fit_prepared(prepare_fit(arguments, data, context))
}

# As prepare_frame(), with the kernel `specified`, the `plan` and the `arguments` to keep.
prepare_fit <- function(arguments, data, context = list()) {
  plan <- do.call(new_plan, arguments[c("optimize", "fixed", "inference", "solver", "control")])
  prior <- check_prior(arguments$prior, check_method(arguments$method))
  prepared <- prepare_frame(arguments, data, context)
  built <- build_kernel(arguments, prepared$frame, prepared$likelihoods)
  prepared$specified <- specify(built$kernel, prepared$likelihoods, prepared$model$observations$x)
  if (is.null(context$frame)) {
    prepared <- with_scaled_inputs(prepared, arguments)
  }
  arguments["start"] <- list(start_in_units(arguments$start, prepared))
  table <- prepared$specified$table
  structural <- c(built$absent, table$label[is_held_by_form(table)])
  plan[c("start", "structural", "fill_held")] <- list(arguments$start, structural, TRUE)
  plan$prior <- start_in_units(prior, prepared)
  plan[names(context)] <- context
  report_trend(prepared$model)
  arguments <- kept_arguments(arguments, prepared$data, prepared$frame$formula)
  c(prepared, list(plan = plan, arguments = arguments))
}

fit_prepared <- function(prepared) {
  fit <- fit_model(prepared$model, prepared$specified, prepared$plan)
  kept <- c("frame", "data", "arguments")
  fit[kept] <- prepared[kept]
  fit
}

# What update() repeats, without the environments that its formulas came in.
kept_arguments <- function(
  arguments,
  data,
  formula = detach_formula(arguments$formula, names(data))
) {
  arguments$formula <- formula
  others <- intersect(c("mean", "noise"), names(arguments))
  arguments[others] <- rapply(
    arguments[others],
    detach_formula,
    how = "replace",
    columns = names(data)
  )
  arguments
}

prepare_frame <- function(arguments, data, context = list()) {
  data <- training_table(data, arguments)
  frame <- without_gates(context$frame) %||% new_frame(arguments, data)
  likelihoods <- resolve_likelihoods(arguments$likelihood, frame$outputs)
  likelihoods <- simulator_likelihoods(likelihoods, arguments$deterministic %||% FALSE)
  frame$trials <- trial_columns(arguments$trials, likelihoods)
  frame$has_replicates <- FALSE
  frame$ts_frequency <- frame$ts_frequency %||% attr(data, "ts_frequency")

  training <- training_cells(frame, data, arguments, likelihoods)
  likelihoods <- with_noise_effects(likelihoods, training$frame)
  training <- split_hurdles(training$frame, training$cells, likelihoods)
  likelihoods <- training$likelihoods
  frame <- training$frame
  cells <- training$cells
  frame$choices <- frame$choices %||% choose_model(arguments, frame, cells, likelihoods)
  frame$has_replicates <- needs_replicates(arguments, frame)
  if (frame$has_replicates) {
    cells$x <- cbind(cells$x, 1)
    cells <- number_replicates(cells, frame, data[[".added"]] %||% FALSE)
  }

  layout <- frame_layout(frame, "REML")
  layout$has_priors <- context$has_priors %||% (arguments$method == "Bayes" && arguments$optimize)
  layout$is_deterministic <- isTRUE(arguments$deterministic)
  layout$has_levels <- !is.null(arguments$fidelity)
  layout$level_order <- if (layout$has_levels) {
    match_outputs(arguments$fidelity, frame$outputs, "fidelity")
  }
  is_variational <- arguments$inference == "variational" || any(is_approximated(cells, likelihoods))
  if (arguments$method == "ML" || (is_variational && !layout$has_priors)) {
    layout$method <- "ML"
  }
  list(
    frame = frame,
    data = data,
    likelihoods = likelihoods,
    model = new_model(cells, layout, likelihoods)
  )
}

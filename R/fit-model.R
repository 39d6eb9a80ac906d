# The one fitter behind gp_fit() and coregp(). `specified` is from specify(). `plan` holds their
# arguments `optimize`, `fixed`, `start`, `inference`, `solver` and `control`, and may hold:
#   structural  labels of parameters that the model's form holds at their present values
#   prior       the user's ranges, for a model that `has_priors`
#   warm        named values to try as a start, beside those from the data
#   deadline    a time at which to give up, with an error of class `coregp_deadline`
#   fill_held   whether a held parameter that the user did not set takes a value from the data
fit_model <- function(model, specified, plan) {
  control <- plan$control
  likelihoods <- specified$likelihoods
  spec <- specified$spec
  table <- planned_parameters(specified$table, spec, model, plan)
  fit <- list(
    kernel = specified$kernel,
    likelihoods = likelihoods,
    outputs = model$outputs,
    inference = choose_inference(model, likelihoods, table, plan$inference),
    neighbours = control$neighbours %||% default_neighbours,
    optimized = plan$optimize,
    requested_solver = plan$solver,
    model = model,
    control = control,
    format_version = format_version
  )
  forget_engine()
  spec <- with_held_values(spec, table)
  engine <- new_engine(fit, spec, replace(table$value, is.na(table$value), 1))
  on.exit(if (!identical(cache$engine, engine)) cpp_engine_release(engine))
  solver <- use_solver(engine, fit, plan$solver)
  fit[c("solver", "flops")] <- solver[c("name", "flops")]

  is_bayesian <- plan$optimize && isTRUE(model$has_priors) && !all(table$held)
  counts <- if (plan$optimize) count_starts(fit, table, is_bayesian) else c(0L, 0L)
  n_starts <- counts[1]
  starts <- starting_values(table, spec, fit, counts[2], isTRUE(plan$fill_held))
  table$unit <- starts$unit
  further <- list(
    probes = probe_function(table, spec, starts, n_starts, is_bayesian),
    earlier = starts$earlier
  )
  fit$parameters <- with_bounds(table, model, likelihoods)[saved_columns]
  announce_fit(fit, n_starts, engine)

  report <- if (plan$optimize) watch(plan$deadline) %||% progress_bar(control, "Fitting")
  job <- if (is_bayesian) {
    posterior_job(
      engine,
      fit,
      n_starts,
      report,
      list(prior = plan$prior, first = starts$candidates[[1]])
    )
  } else {
    search_job(engine, fit, n_starts, report)
  }
  result <- job$search(starts$candidates, !table$held & plan$optimize, further)
  if (plan$optimize && isTRUE(model$is_deterministic) && isTRUE(model$has_levels)) {
    table$fresh <- starts$fresh$value
    result <- with_straight_levels(
      result,
      table,
      spec,
      model,
      list(own = job, plain = search_job(engine, fit, 1L, report))
    )
  }
  kinked <- if (plan$optimize) kinked_delays(spec, table)
  if (length(kinked) > 0) {
    result <- settle_delays(result, kinked, table, c(job, spacing = delay_spacing(spec, model)))
  }
  fit <- with_result(fit, in_standard_axes(result, spec, !table$held & plan$optimize, job))
  if (is_bayesian) {
    return(with_posterior(fit, engine, report))
  }
  keep_engine(engine, fit)
  fit
}

# `search(candidates, free, further)` optimizes the parameters that `free` marks;
# `objective(values)` only evaluates.
search_job <- function(engine, fit, n_starts, report = NULL) {
  settings <- core_settings(fit$control)
  options <- c(
    fit$control[c("max_iterations", "tolerance")],
    list(starts = n_starts, report = report)
  )
  options$enough_agreeing <- if (is.null(fit$control$starts)) max(4L, n_starts %/% 2L)
  list(
    search = function(candidates, free, further = no_further_starts) {
      request <- list(free = core_parameters(fit$parameters, free), candidates = candidates)
      in_core(cpp_fit(engine, c(request, options, further), settings))
    },
    objective = function(values) in_core(cpp_objective(engine, values, FALSE, settings))
  )
}

with_values <- function(fit, values) {
  n_own <- length(likelihood_values(fit$likelihoods))
  is_kernel <- seq_along(values) <= length(values) - n_own
  fit$kernel <- set_kernel_values(fit$kernel, values[is_kernel])
  fit$likelihoods <- set_likelihood_values(fit$likelihoods, values[!is_kernel])
  fit
}

with_result <- function(fit, result) {
  fit <- with_values(fit, result$values)
  fit$converged <- result$outcome <= 2L
  fit$message <- if (result$outcome == 2L && !solver_abilities(fit)$is_exact) {
    "converged to within the error of the approximation"
  } else {
    outcomes[result$outcome]
  }
  fit$evaluations <- result$evaluations
  # An approximation that had to be made finer costs more than was planned.
  fit$flops <- max(fit$flops, result$flops)
  fit$jitter <- rlang::set_names(result$jitter, fit$outputs)
  fit$posterior <- result$posterior
  fit$state <- result[setdiff(
    names(result),
    c("values", "outcome", "evaluations", "flops", "jitter", "posterior")
  )]
  if (!fit$converged) {
    hint <- "Try a simpler model, or more `starts` or `max_iterations` in `coregp_control()`."
    caution(
      "The fit did not converge: %s.",
      fit$message,
      hint = hint,
      class = "coregp_convergence_warning"
    )
  }
  check_accuracy(fit$state$accuracy)
  structure(fit, class = "coregp")
}

watch <- function(deadline) {
  if (is.null(deadline)) {
    return(NULL)
  }
  function(...) {
    if (Sys.time() > deadline) rlang::abort("The time is up.", "coregp_deadline", trace = NULL)
  }
}

# In the order of Outcome in src/optimizer/trust_region.h, and then one for the pseudo-observations.
outcomes <- c(
  "converged",
  "converged to the limit of floating-point precision",
  "it reached the iteration limit",
  "no step raises the objective, although its gradient is not zero",
  "the variational approximation did not settle"
)

new_plan <- function(optimize, fixed, inference, solver, control) {
  list(
    optimize = check_flag(optimize, "optimize"),
    fixed = fixed,
    inference = check_choice(inference, "inference", c("auto", "exact", "variational")),
    solver = check_choice(solver, "solver", c("auto", solver_names())),
    control = check_control(control)
  )
}

planned_parameters <- function(table, spec, model, plan) {
  table$started <- logical(length(table$value))
  table$structural <- table$label %in% plan$structural
  fresh <- apply_warm(table, plan$warm)
  table <- apply_start(fresh, plan$start)
  table$structural[redundant_parameters(spec)] <- TRUE
  table$held <- held_parameters(table, plan$fixed)
  check_repeats_agree(model, noise_free_outputs(table))
  if (plan$optimize) {
    table <- hold_unobserved(table, model)
    if (is_from_fit(plan$start)) {
      table <- with_earlier_apart(table, fresh)
    }
    if (sum(!table$held) > limits$parameters) {
      fail(
        "The model has %s, over the limit of %d.",
        counted(sum(!table$held), "free parameter"),
        limits$parameters,
        hint = "Lower the rank, or use fewer terms."
      )
    }
  }
  table
}

# For each output, whether some of its values need pseudo-observations.
is_approximated <- function(observations, likelihoods) {
  censored <- unique(observations$output[observations$censoring != 0])
  is_conjugate <- function(likelihood, is_censored) {
    # Parameters may be unset so far, and their values do not matter.
    ones <- matrix(rep(1, length(likelihood$values)))
    in_core(cpp_is_conjugate(core_likelihood(likelihood, ones), is_censored))
  }
  !vapply(seq_along(likelihoods), function(p) is_conjugate(likelihoods[[p]], p %in% censored), NA)
}

choose_inference <- function(model, likelihoods, table, requested) {
  approximate <- is_approximated(model$observations, likelihoods)
  if (requested == "exact" && any(approximate)) {
    fail(
      "Exact inference needs Gaussian outputs with no censoring, unlike %s.",
      listed(model$outputs[approximate]),
      hint = "Use `inference = \"auto\"`."
    )
  }
  noise_free <- intersect(
    which(approximate),
    noise_free_outputs(table)
  )
  if (length(noise_free) > 0) {
    fail(
      "Output %s is censored, so its noise variance cannot be 0.",
      quoted(model$outputs[noise_free[1]])
    )
  }
  if (any(approximate) || requested == "variational") "variational" else "exact"
}

# The same model on other observations. The search, if any, starts from the fit's own values, and if
# `afresh` also as that fit's own search did.
refit_model <- function(fit, observations, optimize, afresh = FALSE) {
  table <- fit$parameters
  plan <- new_plan(
    optimize,
    table$label[table$held],
    fit$inference,
    fit$requested_solver,
    fit$control
  )
  if (plan$inference == "exact") {
    plan$inference <- "auto"
  }
  plan$start <- rlang::set_names(parameter_values(fit), table$label)
  plan$structural <- table$label[table$structural]
  if (afresh) {
    attr(plan$start, "is_from_fit") <- TRUE
    fit$kernel <- fit$arguments$kernel
  }
  plan$prior <- fit$posterior$ranges
  model <- new_model(observations, layout_of(fit$model), fit$likelihoods)
  result <- fit_model(model, specify(fit$kernel, fit$likelihoods, observations$x), plan)
  if (!optimize) {
    result[carried_fields] <- fit[carried_fields]
  }
  result
}

carried_fields <- c("parameters", "optimized", "converged", "message", "posterior")

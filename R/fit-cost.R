# The memory and time that a fit takes, beside what its solver declares; see check-resources.R.

# What R and the engine hold for `n` observations whose trend has `width` columns. The design is
# dense in its orthogonal basis.
data_bytes <- function(n, width) 8 * (as.numeric(n) * (24 + 8 * width) + 12 * width^2)

# The same for a fit, with its pseudo-observations and the copies that the search keeps of them.
model_bytes <- function(fit) {
  n <- length(fit$model$y)
  data_bytes(n, ncol(fit$model$observations$covariates)) + 800 * n * (fit$inference != "exact")
}

check_data_size <- function(n, width, control) {
  is_wide <- width > widest_unpacked
  check_memory(
    data_bytes(n, width),
    control,
    paste0(
      "A fit to ",
      counted(n, "observation"),
      if (is_wide) paste(" with a trend of", counted(width, "column"))
    ),
    if (is_wide) "Give `mean` fewer terms or levels," else "Use fewer observations,"
  )
}

# The evaluations that one start takes, roughly.
evaluations_per_start <- function(fit) 15 + 2 * sqrt(sum(!fit$parameters$held))

# Pseudo-observations take a few solves to settle in each evaluation.
evaluation_flops <- function(fit) fit[["flops"]] * if (fit$inference == "exact") 1 else 2

# The evaluations of a search from `n_starts`, and those of the sampler after it.
planned_evaluations <- function(fit, n_starts) {
  is_sampled <- n_starts > 0 && isTRUE(fit$model$has_priors)
  steps <- min(evaluations_per_start(fit), fit$control$max_iterations + 3)
  list(
    search = max(1, ceiling(n_starts * steps)),
    sampler = if (is_sampled) chain_budget(fit, which(!fit$parameters$held))$evaluations else 0
  )
}

# An approximate solver takes most steps at its coarsest level, for a third of the work, and on
# large data with the part of them that src/inference/pilot.cpp chooses. Choosing its approximation
# and the last steps then cost about six whole evaluations.
planned_flops <- function(fit, planned) {
  search <- planned$search
  if (!solver_abilities(fit)$is_exact) {
    n <- length(fit$model$y)
    search <- 6 + search / 3 * if (n < 12000) 1 else max(6000 / n, 0.1)
  }
  (search + planned$sampler) * evaluation_flops(fit)
}

announce_fit <- function(fit, n_starts, engine) {
  # The sampler's budget takes a pass over the data, which is not worth it for a cheap model.
  if (is.null(fit$control$evaluations) && n_starts * fit$flops < 0.01 * flops_per_second) {
    return()
  }
  planned <- planned_evaluations(fit, n_starts)
  announce_if_slow(
    planned_flops(fit, planned),
    fit$control,
    "This fit",
    paste0(
      solver_at_work(fit),
      ", in about ",
      counted(planned$search, "evaluation"),
      if (planned$sampler > 0) sprintf(" and %d more to draw from the posterior", planned$sampler)
    ),
    other_solvers(solver_costs(engine, fit), fit$solver, fit$control)
  )
}

# A new row costs each component about what an observation costs an evaluation.
announce_prediction <- function(fit, n) {
  n_components <- length(component_weights(fit))
  announce_if_slow(
    fit[["flops"]] * n_components * (1 + n / length(fit$model$y)),
    fit$control,
    paste("Predicting", counted(n, "value")),
    paste0(
      solver_at_work(fit),
      if (n_components > 1) sprintf(", for each of %d posterior draws", n_components)
    )
  )
}

refit_flops <- function(fit) planned_flops(fit, planned_evaluations(fit, 1L))

# The work is `count` times an evaluation, or a search if it `is_refit`, for each `noun`. A search
# that `stops_early`, as in fit_without(), takes about a quarter of a whole fit.
announce_validation <- function(fit, count, noun, is_refit = FALSE, stops_early = FALSE) {
  announce_if_slow(
    count * if (is_refit) refit_flops(fit) / (1 + 3 * stops_early) else evaluation_flops(fit),
    fit$control,
    "This cross-validation",
    paste0(solver_at_work(fit), if (count > 1) paste(", for each of", counted(count, noun))),
    if (is_refit && noun == "fold") {
      "Each of those folds needs a fit of its own. Fewer `folds` would be quicker."
    }
  )
}

solver_at_work <- function(fit) {
  sprintf(
    "the %s solver works through %s",
    quoted(fit$solver),
    counted(length(fit$model$y), "observation")
  )
}

# A sentence for each solver but this one: what rules it out, or that it would be much quicker.
other_solvers <- function(costs, solver, control) {
  sentences <- lapply(setdiff(names(costs), solver), function(name) {
    cost <- costs[[name]]
    if (cost$obstacle != "") {
      sprintf("The %s solver does not apply: %s.", quoted(name), cost$obstacle)
    } else if (cost$bytes > control$memory_limit) {
      sprintf("The %s solver needs %s.", quoted(name), format_bytes(cost$bytes))
    } else if (cost$flops < costs[[solver]]$flops / 2) {
      sprintf("`solver = %s` would be quicker.", quoted(name))
    }
  })
  unlist(sentences)
}

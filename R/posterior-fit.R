# A Bayesian fit: the posterior's mode, and draws around it.
#
# The fit's own values are the mode. Its `posterior` holds:
#   prior, forms   from core_prior() and triangular_forms()
#   z, values      the mode's coordinates, and its values in triangular form
#   log_prior      at the mode
#   ranges         the user's `prior`
#   draws          a column of values for each draw; NULL if the parameters matter too little
#   is_sampled     whether the draws describe the posterior better than a normal at the mode does
#   mixture        the few draws that predictions use; NULL if the mode alone will do

# As search_job(), for the posterior's mode. `plan` has the user's `prior` and the `first` start.
posterior_job <- function(engine, fit, n_starts, report, plan) {
  table <- described_parameters(fit)
  ranges <- prior_ranges(plan$prior, table)
  table$value <- plan$first
  forms <- triangular_forms(fit, table, seq_along(table$held) %in% ranges$index, plan$first)
  rows <- prior_table(fit, table, forms, ranges)
  job <- search_job(engine, fit, n_starts, report)
  job$search <- function(candidates, free, further = no_further_starts) {
    options <- list(
      max_iterations = fit$control$max_iterations,
      tolerance = max(fit$control$tolerance, mode_tolerance(fit)),
      starts = n_starts,
      report = report
    )
    prior <- core_prior(take(rows, free[rows$index]), fit)
    triangular <- function(candidates) lapply(candidates, in_triangular_form, forms, table$lower)
    options$candidates <- triangular(candidates)
    options[names(further)] <- map_further_starts(further, triangular)
    result <- in_core(cpp_posterior_mode(engine, prior, options, core_settings(fit$control)))
    # The sampler also moves any parameters that this search held, so it needs their coordinates.
    if (!all(free[rows$index])) {
      prior <- core_prior(rows, fit)
      options[c("candidates", "max_iterations")] <- list(list(result$values), 0L)
      options[names(further)] <- no_further_starts
      whole <- in_core(cpp_posterior_mode(engine, prior, options, core_settings(fit$control)))
      result[c("z", "log_prior")] <- whole[c("z", "log_prior")]
    }
    result$posterior <- c(
      result[c("z", "values", "log_prior")],
      list(prior = prior, forms = forms, ranges = plan$prior)
    )
    result[c("z", "log_prior")] <- NULL
    result
  }
  job
}

# The mode is then within a hundredth of a posterior sd. The slower the fit, the more this grows, up
# to a seventh of an sd or a hundredth for each parameter. A community always gets the latter: its
# loadings can turn together at almost no cost, which changes no prediction. A simulator always
# gets the former: without noise, smaller gains are lost in rounding.
mode_tolerance <- function(fit) {
  n_free <- sum(!fit$parameters$held)
  for_slowness <- min((least_chain / affordable_evaluations(fit))^2, max(n_free, 200))
  for_rounding <- if (isTRUE(fit$model$is_deterministic)) 200
  5e-5 * max(1, for_slowness, for_rounding, if (is_community(fit$likelihoods)) n_free)
}

# Adds the draws to a fit whose `engine` is at the mode.
with_posterior <- function(fit, engine, report) {
  posterior <- fit$posterior
  presented <- function(values) with_own_noise(values, posterior$forms, fit$parameters$lower)
  budget <- chain_budget(fit, posterior$prior$index)
  if (budget$evaluations > 0) {
    chain <- c(posterior[c("z", "values")], budget, list(seed = 1L, report = report))
    chain$held <- held_in_turn(fit, budget$held)
    draws <- in_core(cpp_posterior_draws(
      engine,
      posterior$prior,
      chain,
      core_settings(fit$control)
    ))
    fit$posterior$is_sampled <- ncol(draws) >= enough_draws && length(budget$held) == 0
    draws <- draws[, evenly_spread(ncol(draws), most_draws), drop = FALSE]
    draws[] <- apply(draws, 2, presented)
    fit$posterior$draws <- draws
    fit$posterior$mixture <- if (budget$rounds > 0) {
      even_mixture(draws)
    } else {
      thinned_mixture(fit, engine, cbind(presented(posterior$values), draws), budget$components)
    }
    fit$state$coefficient_covariance <- mixed_trend_covariance(fit, engine)
    fit$evaluations <- fit$evaluations + budget$evaluations
  }
  values <- presented(posterior$values)
  fit <- with_values(fit, values)
  if (budget$evaluations == 0 && identical(values, posterior$values)) {
    keep_engine(engine, fit)
  }
  fit
}

# The sets of coordinates that the chain's trajectories hold in turn, each with those `held` always.
# A simulator's output can be fitted so exactly that its parameters allow only tiny steps. Where
# each output leads a term, it therefore has a turn of its own.
held_in_turn <- function(fit, held) {
  if (!isTRUE(fit$model$is_deterministic)) {
    return(list(held))
  }
  owner <- fit$parameters$output
  term <- additive_terms(kernel_spec(fit$kernel, fit$model$observations$x), length(owner))
  for (form in Filter(function(form) ncol(form$loadings) == 1, fit$posterior$forms)) {
    owner[is.na(owner) & term == term[form$loadings[1]]] <- c(form$pivots, NA)[1]
  }
  owner <- owner[fit$posterior$prior$index]
  leaders <- unique(owner[!seq_along(owner) %in% held])
  if (anyNA(leaders)) list(held) else lapply(leaders, function(p) union(held, which(owner != p)))
}

# The draws that intervals for the parameters come from, or NULL.
summary_draws <- function(fit) if (isTRUE(fit$posterior$is_sampled)) fit$posterior$draws

# Of the trend's coefficients about their values at the mode.
mixed_trend_covariance <- function(fit, engine) {
  mixture <- fit$posterior$mixture
  if (is.null(mixture)) {
    return(fit$state$coefficient_covariance)
  }
  search <- search_job(engine, fit, 0L)$search
  parts <- lapply(seq_along(mixture$weights), function(k) {
    own <- search(list(mixture$values[, k]), logical(nrow(mixture$values)))
    mixture$weights[k] *
      (own$coefficient_covariance + tcrossprod(own$coefficients - fit$state$coefficients))
  })
  Reduce(`+`, parts)
}

# The normal approximation at the mode: parameter values a small `step` along each of its axes, and
# the `log_determinant` of its precision.
posterior_axes <- function(fit, step) {
  engine <- resumed_engine(fit)
  on.exit(cpp_engine_release(engine))
  posterior <- fit$posterior
  in_core(cpp_posterior_axes(engine, posterior$prior, posterior, step, core_settings(fit$control)))
}

# As parameter_root(), from that normal.
posterior_root <- function(fit) {
  step <- 1e-6
  key <- list(engine_key(fit), fit$posterior)
  if (!identical(cache$root_key, key)) {
    values <- cbind(fit$posterior$values, posterior_axes(fit, step)$values)
    values[] <- apply(values, 2, with_own_noise, fit$posterior$forms, fit$parameters$lower)
    cache$root <- (values[, -1, drop = FALSE] - values[, 1]) / step
    cache$root_key <- key
  }
  cache$root
}

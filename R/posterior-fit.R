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

# With fewer, the chain's error in a posterior sd is greater than that of the normal approximation.
enough_draws <- 60L

most_draws <- 400L

# How many `evaluations` the chain gets, the coordinates that it leaves at the mode (`held`), and
# the most `components` that predictions may mix. `index` lists the parameters that it samples.
#
# Estimating p parameters from n values adds about p / n to a prediction's variance. The effort
# follows that share, for the output where it is greatest, as far as about a second allows. That
# is too little to move the hundreds of parameters of a community.
#
# A chain that is cut short predicts no better than draws from a normal approximation, at two
# evaluations each. So those are a slow fit's components, and it has some `rounds` of them. A scarce
# output's posterior is further from normal. It is worth three rounds, or a chain of half the usual
# least, if that has four evaluations for each parameter.
chain_budget <- function(fit, index) {
  owner <- fit$parameters$output[index]
  shares <- parameter_shares(fit, index)
  share <- max(shares, 0, na.rm = TRUE)
  components <- min(max(round(30 * share), 4), 6)
  is_scarce <- share > 0.1
  least <- if (is_scarce) max(least_chain / 2, 4 * length(index)) else least_chain
  is_normal <- is.null(fit$control$evaluations) && affordable_evaluations(fit) < least
  rounds <- is_normal * if (is_scarce) 3L else 1L
  evaluations <- fit$control$evaluations %||%
    if (share < negligible_share || is_community(fit$likelihoods)) {
      0
    } else if (is_normal) {
      rounds * (2 * components + 1)
    } else {
      min(3000 * share, affordable_evaluations(fit), 1600)
    }
  # Beside a scarce output, a plentiful one's narrow posterior would only shorten the steps.
  is_known <- shares < negligible_share / 4 & share >= negligible_share
  list(
    evaluations = as.integer(evaluations),
    components = components,
    rounds = rounds,
    held = which(is_known[owner] %in% TRUE)
  )
}

# That share for each output; NA for one with no values.
parameter_shares <- function(fit, index) {
  owner <- fit$parameters$output[index]
  n_outputs <- length(fit$outputs)
  counts <- pmin(informative_counts(fit$model), count_sites(fit$model))
  counts[counts == 0] <- NA
  (tabulate(owner, n_outputs) + sum(is.na(owner)) / n_outputs) / counts + station_shares(fit)
}

# However long the records, each station gives one value of what lasts there. That has two
# variances: the field's and the station effects'.
station_shares <- function(fit) {
  white <- nodes_with(kernel_spec(fit$kernel, fit$model$observations$x), "is_white")
  is_of_places <- function(leaf) setequal(leaf$columns, role_columns(fit$model, "space"))
  if (!any(vapply(white, is_of_places, NA))) {
    return(0)
  }
  output <- fit$model$observations$output
  n_outputs <- length(fit$outputs)
  is_first <- !duplicated(cell_key(observation_places(fit$model), output, n_outputs))
  2 / pmax(tabulate(output[is_first], n_outputs), 1)
}

negligible_share <- 0.045

affordable_evaluations <- function(fit) 8e10 / fit$flops / if (fit$inference == "exact") 1 else 3

# The evaluations that `enough_draws` take.
least_chain <- 4 * enough_draws

is_slow <- function(fit) affordable_evaluations(fit) < least_chain

# For each output, its values other than the commonest: a run of zeros says little.
informative_counts <- function(model) {
  by_output <- rows_by_output(model$observations$output, length(model$outputs))
  vapply(
    by_output,
    function(i) length(i) - max(tabulate(match(model$y[i], model$y[i])) - 1L, 0L),
    1L
  )
}

# The user's `prior`, as the `index` of each parameter that it names and a `lower` and `upper` end.
prior_ranges <- function(prior, table) {
  matches <- match_parameters(as.character(names(prior)), table$label, "prior")
  rows <- Map(
    function(index, range, name) {
      index <- index[!table$held[index]]
      if (length(index) == 0) {
        fail(
          "`prior` names %s, which the fit does not estimate.",
          quoted(name),
          hint = "Leave it out of `prior`, or out of `fixed`."
        )
      }
      if (range[1] <= 0 && any(parameter_roles[table$role[index]] != "real")) {
        fail(
          "The prior for %s must be above 0, but starts at %s.",
          quoted(name),
          quoted(range[1]),
          hint = "It is on the log scale, so give a small positive number."
        )
      }
      is_outside <- range[2] <= table$lower[index] | range[1] >= table$upper[index]
      if (any(is_outside)) {
        k <- index[is_outside][1]
        fail(
          "The prior for %s is outside the values that it can take with these data, %s to %s.",
          quoted(table$label[k]),
          format_each(table$lower[k]),
          format_each(table$upper[k]),
          hint = "Give it in the data's units."
        )
      }
      list(
        index = index,
        lower = rep(range[1], length(index)),
        upper = rep(range[2], length(index))
      )
    },
    matches,
    prior,
    names(prior)
  )
  # A name that matches fewer parameters is the more particular, and so comes first.
  none <- list(index = integer(), lower = numeric(), upper = numeric())
  bind_tables(c(list(none), rows[order(lengths(matches))]))
}

check_prior <- function(prior, method) {
  if (is.null(prior) || (rlang::is_bare_list(prior) && length(prior) == 0)) {
    return(NULL)
  }
  if (!rlang::is_bare_list(prior) || !rlang::is_named(prior) || anyDuplicated(names(prior))) {
    fail(
      "`prior` must be a list with distinct parameter names, not %s.",
      described(prior),
      hint = "Write it as in `list(length_scale = c(100, 5000))`."
    )
  }
  if (method != "Bayes") {
    fail("`prior` needs `method = \"Bayes\"`, not %s.", quoted(method))
  }
  for (name in names(prior)) {
    range <- check_numbers(in_seconds(prior[[name]]), name)
    if (length(range) != 2 || range[1] >= range[2]) {
      fail(
        "The prior for %s must be a lower and a higher number, not %s.",
        quoted(name),
        described(unname(range)),
        hint = "They are the ends of a 95% range. To hold a value, use `start` and `fixed`."
      )
    }
    if (startsWith(name, "mean[")) {
      fail(
        "Trend coefficients take no prior.",
        hint = "Put a known part of the trend in `offset()`."
      )
    }
  }
  prior
}

check_method <- function(method) check_choice(method, "method", c("Bayes", "REML", "ML"))

# How much work a Bayesian fit spends on integrating over its parameters.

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

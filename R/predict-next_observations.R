#' Where to sample next
#'
#' Ranks possible observations by how much each would lower the variance of one
#' output's process, averaged over a region, for each unit of cost. A cheap
#' output that is strongly related to the target can beat the target itself.
#'
#' Each candidate is scored alone, so neighbouring ones score alike. To choose
#' several, take the best, pass it to [add_observations()], and ask again. For a
#' likelihood that is not Gaussian, or a Bayesian fit, the fall in variance is
#' that of the best linear predictor.
#'
#' @param fit A `coregp` fit.
#' @param candidates Data frame or matrix, as `newdata` in [predict.coregp()].
#'   Without an output column, every output is a candidate at every row.
#' @param target String or integer. The output to learn about.
#' @param cost Positive numbers: one for all outputs, one for each, or some by
#'   name (the rest cost 1).
#' @param region Data frame or matrix of the inputs over which the target's
#'   variance is averaged. The default is those of `candidates`. At most 1,000
#'   evenly spread rows are used.
#' @param ... Must be empty.
#' @return A data frame, best first: the inputs, `output`, the `reduction` in the
#'   target's mean variance, `cost`, and their ratio, `score`. An input with one
#'   of those names gains a suffix, as in `cost.1`.
#' @examples
#' fit <- coregp(y ~ x, subset(two_sines, split == "train"), output = "output")
#' grid <- data.frame(x = seq(0, 1, by = 0.05))
#' head(next_observations(fit, grid, target = "y2", cost = c(y1 = 1, y2 = 10)))
#' @export
next_observations <- function(fit, candidates, target, cost = 1, region = NULL, ...) {
  check_dots(...)
  check_required(optional = "target")
  fit <- check_fit(fit)
  if (missing(target) || length(target) != 1) {
    fail("`target` must be one of the outputs, %s.", listed(fit$outputs))
  }
  target <- match_outputs(target, fit$outputs, "target")
  cost <- unlist(
    per_output(check_numbers(cost, "cost", "positive"), fit$outputs, "cost", 1),
    use.names = FALSE
  )
  query <- new_query(fit, candidates, argument = "candidates")
  rows <- with_replicates(query$rows, fit$model, TRUE)
  reference <- reference_rows(
    fit,
    region %||% candidates,
    target,
    if (is.null(region)) "candidates" else "region"
  )
  squares <- lapply(in_blocks(length(rows$output), 1000L), function(i) {
    both <- join_rows(reference, take(rows, i))
    own <- seq_along(reference$output)
    colMeans(joint_covariance(fit, both, "latent", fit$model$transforms)[own, -own, drop = FALSE]^2)
  })
  precision <- by_predictive(
    fit,
    rows$output,
    latent_mixture(fit, rows),
    function(predictive, i) list(value = observation_precision(fit, predictive)),
    transforms = rep("none", length(fit$outputs))
  )$value
  reduction <- as.double(unlist(squares)) * precision
  values <- list(
    reduction = reduction,
    cost = cost[rows$output],
    score = reduction / cost[rows$output]
  )
  best <- order(-values$score)
  with_geometry(result_table(fit, query$inputs, take(rows, best), take(values, best)))
}

# The target output at the distinct inputs of `region`.
reference_rows <- function(fit, region, target, argument) {
  rows <- new_query(fit, region, fit$outputs[target], argument, at_all_rows = TRUE)$rows
  rows <- take(rows, !is_incomplete(rows))
  if (length(rows$row) == 0) {
    fail("There are no complete rows of inputs to average over.")
  }
  site <- site_index(rows$x)
  kept <- match(evenly_spread(max(site), 1000), site)
  with_replicates(take(rows, kept), fit$model, FALSE)
}

# An observation lowers a variance by its latent value's squared covariance with it, times this.
observation_precision <- function(fit, predictive) {
  variance <- predictive$normal$variance
  if (!predictive$is_linear) {
    slope <- hermite_coefficients(predictive, 2L)[, 1]
    return(slope^2 / variance / response_moments(predictive)$sd^2)
  }
  p <- predictive$output
  total <- variance + predictive$family$noise(predictive$likelihood$values) + fit$jitter[p]
  # A noise-free value that is already known has only rounding error left to explain.
  ifelse(total > 1e-12 * fit$model$trend$blocks[[p]]$spread, 1 / total, 0)
}

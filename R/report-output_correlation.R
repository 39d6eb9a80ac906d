#' Correlations between outputs, with intervals
#'
#' The correlation of the outputs' processes at one place, on the transformed or
#' link scale. With several terms, the first rows are for their `"total"`: the
#' noise-free process, so without any nugget. Those of each term follow.
#'
#' A nugget's variances cannot be told from the noise, so its own correlations are
#' poorly determined. [summary.coregp()] gives those of the whole error instead.
#'
#' The intervals are on Fisher's scale. For a Bayesian fit they describe the
#' posterior, and the estimate is its median. Otherwise they come
#' from the curvature of the likelihood, and stay finite and one-sided at a
#' correlation of 1 or -1.
#'
#' @param fit A `coregp` fit.
#' @param level Number. The confidence level.
#' @param outputs Character, integer or `NULL`. Only the pairs among these outputs.
#' @param ... Must be empty.
#' @return A data frame with `term`, `output1`, `output2`, `estimate`, `lower`
#'   and `upper`. A pair is left out of a term that gives one of them no
#'   variance.
#' @examples
#' air <- transform(airquality, day = seq_along(Day))
#' output_correlation(coregp(cbind(log(Ozone), Wind, Temp) ~ day, air))
#' @export
output_correlation <- function(fit, level = 0.95, outputs = NULL, ...) {
  check_dots(...)
  check_required()
  check_level(level)
  correlations_of(check_any_fit(fit), level, outputs)
}

correlations_of <- function(fit, level, outputs) UseMethod("correlations_of")

#' @export
correlations_of.coregp <- function(fit, level, outputs) {
  table <- correlation_table(fit, level)
  shown <- fit$outputs[chosen_outputs(fit, outputs)]
  take_table(table, which(table$output1 %in% shown & table$output2 %in% shown))
}

# `choose(fit, components)` gives a named list of some covariance_components().
correlation_table <- function(fit, level, choose = correlation_components) {
  pairs <- which(lower.tri(diag(length(fit$outputs))), arr.ind = TRUE)
  evaluate <- component_function(fit)
  chosen <- choose(fit, evaluate())
  kept <- lapply(chosen, function(b) {
    pairs[diag(b)[pairs[, 1]] > 0 & diag(b)[pairs[, 2]] > 0, , drop = FALSE]
  })
  # For each pair of each chosen component, as columns: the covariance and the two variances.
  moments <- function(values) {
    do.call(
      rbind,
      Map(
        function(b, own) cbind(b[own], diag(b)[own[, 1]], diag(b)[own[, 2]]),
        choose(fit, evaluate(values))[names(chosen)],
        kept
      )
    )
  }
  all <- do.call(rbind, kept)
  summarize <- if (is.null(summary_draws(fit))) linearized_correlations else drawn_correlations
  limits <- if (nrow(all) > 0) summarize(fit, moments, level) else matrix(0, 0, 3)
  new_table(list(
    term = rep(names(chosen), vapply(kept, nrow, 1L)),
    output1 = fit$outputs[all[, 2]],
    output2 = fit$outputs[all[, 1]],
    estimate = limits[, 1],
    lower = pmin(limits[, 2], limits[, 1]),
    upper = pmax(limits[, 3], limits[, 1])
  ))
}

pair_correlations <- function(moments) {
  pmin(pmax(moments[, 1] / sqrt(moments[, 2] * moments[, 3]), -1), 1)
}

# These two give columns of the estimate and its lower and upper limits.
drawn_correlations <- function(fit, moments, level) {
  scores <- apply(fit$posterior$draws, 2, function(values) {
    atanh(pair_correlations(moments(values)) * (1 - 1e-15))
  })
  tanh(central_limits(matrix(scores, ncol = ncol(fit$posterior$draws)), level))
}

# By the delta method. A covariance is quadratic in W, so its central differences are exact.
linearized_correlations <- function(fit, moments, level) {
  values <- parameter_values(off_boundary(fit))
  at <- moments(values)
  root <- parameter_root(fit)
  step <- 1e-4
  variance <- numeric(nrow(at))
  for (k in seq_len(ncol(root))) {
    slopes <- (moments(values + step * root[, k]) - moments(values - step * root[, k])) / (2 * step)
    slope <- slopes[, 1] - at[, 1] / 2 * (slopes[, 2] / at[, 2] + slopes[, 3] / at[, 3])
    variance <- variance + slope^2 / (at[, 2] * at[, 3])
  }
  cbind(
    pair_correlations(moments(parameter_values(fit))),
    correlation_interval(pair_correlations(at), sqrt(variance), level)
  )
}

as_correlation <- function(covariance) covariance / tcrossprod(sqrt(diag(covariance)))

# The total of the terms, if there is more than one, and then those that can relate outputs.
correlation_components <- function(fit, components) {
  terms <- components$terms
  if (!is.null(fit$arguments$own_kernel)) {
    terms <- Filter(function(b) sum(diag(b) > 0) > 1, terms)
  }
  if (length(terms) == 1 && length(components$terms) == 1) terms else c(components["total"], terms)
}

# The estimates of correlation_table() as matrices, with no intervals.
correlation_matrices <- function(fit, choose = correlation_components) {
  evaluate <- component_function(fit)
  draws <- summary_draws(fit) %||% as.matrix(parameter_values(fit))
  drawn <- apply(
    draws,
    2,
    function(values) lapply(choose(fit, evaluate(values)), as_correlation),
    simplify = FALSE
  )
  lapply(rlang::set_names(names(drawn[[1]])), function(term) {
    own <- lapply(drawn, `[[`, term)
    if (length(own) == 1) {
      own[[1]]
    } else {
      apply(array(unlist(own), c(dim(own[[1]]), length(own))), 1:2, stats::median)
    }
  })
}

#' Correlations between outputs, with intervals
#'
#' The correlation of the outputs' processes at one place, on the transformed or
#' link scale. With several terms there is a row for each term, and one for their
#' `"total"`: the noise-free process, so without any nugget.
#'
#' A nugget's variances cannot be told from the noise, so its own correlations are
#' poorly determined. [summary.coregp()] gives those of the whole error instead.
#'
#' The intervals come from the curvature of the likelihood. They are on Fisher's
#' scale, and stay finite and one-sided at a correlation of 1 or -1.
#'
#' @param fit A `coregp` fit.
#' @param level Number. The confidence level.
#' @param ... Must be empty.
#' @return A data frame with `term`, `output1`, `output2`, `estimate`, `lower`
#'   and `upper`. A pair is left out of a term that gives one of them no
#'   variance.
#' @examples
#' air <- transform(airquality, day = seq_along(Day))
#' output_correlation(coregp(cbind(log(Ozone), Wind, Temp) ~ day, air))
#' @export
output_correlation <- function(fit, level = 0.95, ...) {
  check_dots(...)
  check_required()
  check_level(level)
  fit <- check_fit(fit)
  components <- covariance_components(fit)
  nearby <- covariance_components(off_boundary(fit))
  correlation_table(fit, correlation_components(fit, components), nearby, level)
}

# `components` is a named list of some of the fit's components. `nearby` is all of
# covariance_components() just off the boundary, where the intervals are taken.
correlation_table <- function(fit, components, nearby, level) {
  nearby <- c(nearby$terms, nearby[c("total", "noise")])
  pairs <- which(lower.tri(diag(length(fit$outputs))), arr.ind = TRUE)
  covariance <- if (nrow(pairs) > 0) parameter_covariance(fit)
  tables <- lapply(names(components), function(term) {
    own <- components[[term]]
    variance <- diag(own$value)
    kept <- pairs[variance[pairs[, 1]] > 0 & variance[pairs[, 2]] > 0, , drop = FALSE]
    estimate <- pmin(pmax(as_correlation(own$value)[kept], -1), 1)
    near <- nearby[[term]]
    se <- vapply(seq_along(estimate), function(k) correlation_se(near, kept[k, ], covariance), 1)
    interval <- correlation_interval(pmin(pmax(as_correlation(near$value)[kept], -1), 1), se, level)
    list(
      term = rep(term, nrow(kept)),
      output1 = fit$outputs[kept[, 2]],
      output2 = fit$outputs[kept[, 1]],
      estimate = estimate,
      lower = pmin(interval[, 1], estimate),
      upper = pmax(interval[, 2], estimate)
    )
  })
  new_table(bind_tables(tables))
}

as_correlation <- function(covariance) covariance / tcrossprod(sqrt(diag(covariance)))

# The terms that can relate outputs, and their total if there is more than one term.
correlation_components <- function(fit, components = covariance_components(fit)) {
  terms <- components$terms
  if (!is.null(fit$arguments$own_kernel)) {
    terms <- Filter(function(own) sum(diag(own$value) > 0) > 1, terms)
  }
  if (length(terms) == 1 && length(components$terms) == 1) {
    terms
  } else {
    c(terms, list(total = components$total))
  }
}

# By the delta method.
correlation_se <- function(component, pair, covariance) {
  p <- pair[1]
  q <- pair[2]
  value <- component$value
  slope <- component$slope
  gradient <- (slope(p, q) -
    value[p, q] / 2 * (slope(p, p) / value[p, p] + slope(q, q) / value[q, q])) /
    sqrt(value[p, p] * value[q, q])
  used <- which(gradient != 0)
  sqrt(max(0, gradient[used] %*% covariance[used, used, drop = FALSE] %*% gradient[used]))
}

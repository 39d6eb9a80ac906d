# The mean of a measurement as a function g(f) of the noise-free process: predict(type = "expected")
# through a link or a transform. g averages the inverse link over the predictive's `scatter`.

# `f` has one or more values for each row of the predictive, a column at a time.
expected_value <- function(predictive, f, scatter = predictive$scatter) {
  moments_at(predictive, f, scatter)$mean
}

# g rises with f, so its quantiles are those of f.
summarize_expected <- function(predictive, level, threshold) {
  limit <- if (!is.null(threshold)) invert_expected(predictive, threshold)
  result <- summarize_normals(at_average_scatter(predictive), level, limit, predictive$control)
  quantiles <- names(interval_probabilities(level))
  result[quantiles] <- lapply(result[quantiles], expected_value, predictive = predictive)
  result$mean <- response_moments(predictive)$mean
  result$sd <- if (!is.null(predictive$rate)) {
    (result$mean + predictive$shift) * sqrt(expm1(predictive$rate^2 * predictive$normal$variance))
  } else {
    sqrt(rowSums(hermite_coefficients(predictive)^2))
  }
  result$sd[is.infinite(result$mean)] <- Inf
  result
}

# Each component has a scatter, and so a g, of its own. This moves its latent values to those that
# give the same mean under the average scatter, so that one g serves all.
#
# Extra scatter d raises g by about d g'' / 2, as a move of f by d g'' / (2 g') would. Take that
# `drift` as linear in f, so that g' is an exponential or a normal density. Then the move below is
# exact for any d. That covers a log or probit scale, and is close for the others.
at_average_scatter <- function(predictive) {
  latent <- predictive$latent
  scatter <- predictive$scatter
  extra <- latent$nugget + rep(predictive$noises, each = length(scatter)) - scatter
  if (!all(is.finite(extra)) || all(abs(extra) <= 1e-12 * scatter)) {
    return(latent)
  }
  centre <- predictive$normal$mean
  span <- sqrt(2 * predictive$normal$variance + 1e-2 * scatter)
  below <- scatter_drift(predictive, centre - span)
  above <- scatter_drift(predictive, centre + span)
  slope <- ifelse(span > 0, pmin((above - below) / (2 * span), 0), 0)
  scale <- 1 / sqrt(pmax(1 - 2 * slope * extra, 1e-2))
  shift <- (below + above) * extra * scale^2 / (1 + scale)
  latent$mean <- centre + scale * (latent$mean - centre) + shift
  latent$variance <- scale^2 * latent$variance
  latent
}

# g'' / (2 g') by central differences, or 0 where g is flat to rounding.
scatter_drift <- function(predictive, f) {
  if (!is.null(predictive$rate)) {
    return(rep(predictive$rate / 2, length(f)))
  }
  step <- 0.1 * sqrt(predictive$scatter)
  g <- matrix(expected_value(predictive, c(f - step, f, f + step)), ncol = 3)
  rise <- g[, 3] - g[, 1]
  ifelse(rise > 1e-9 * g[, 3], (g[, 3] - 2 * g[, 2] + g[, 1]) / (step * rise), 0)
}

# The first `order` coefficients of g in orthonormal Hermite polynomials of the standardized matched
# normal, after the constant: their squares sum to its variance.
hermite_coefficients <- function(predictive, order = 30L) {
  if (!is.null(predictive$rate)) {
    return(exponential_coefficients(predictive, order))
  }
  rule <- cpp_gauss_hermite(40L)
  polynomials <- matrix(1, nrow(rule), order + 1L)
  polynomials[, 2] <- rule[, 1]
  for (k in seq_len(order - 1L)) {
    polynomials[, k + 2] <- (rule[, 1] * polynomials[, k + 1] - sqrt(k) * polynomials[, k]) /
      sqrt(k + 1)
  }
  normal <- predictive$normal
  values <- expected_value(predictive, c(normal$mean + outer(sqrt(normal$variance), rule[, 1])))
  values <- matrix(values, ncol = nrow(rule))
  (values - values[, nrow(rule) / 2]) %*% (rule[, 2] * polynomials[, -1])
}

# Number k is the mean times s^k / sqrt(k!), where s is the sd of the exponent.
exponential_coefficients <- function(predictive, order) {
  sd <- predictive$rate * sqrt(predictive$normal$variance)
  result <- matrix((response_moments(predictive)$mean + predictive$shift) * sd, length(sd), order)
  for (k in seq_len(order)[-1]) {
    result[, k] <- result[, k - 1] * sd / sqrt(k)
  }
  result
}

# For each row, the f at which g is `target`, by bisection.
invert_expected <- function(predictive, target) {
  if (is.na(target)) {
    return(NA_real_)
  }
  code <- function(x) match(x, unique(x))
  kind <- code(cell_key(
    code(predictive$scatter),
    code(predictive$core$trials %||% 1),
    length(predictive$scatter)
  ))
  first <- !duplicated(kind)
  distinct <- predictive$scatter[first]
  predictive$core$trials <- predictive$core$trials[first]
  low <- rep(-150, length(distinct))
  high <- -low
  for (step in 1:60) {
    middle <- (low + high) / 2
    is_above <- !(expected_value(predictive, sinh(middle), distinct) <= target) %in% TRUE
    high[is_above] <- middle[is_above]
    low[!is_above] <- middle[!is_above]
  }
  sinh(high)[kind]
}

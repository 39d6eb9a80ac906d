# Quantile residuals (Dunn and Smyth, 1996): the normal score of each value's place in its own
# predictive distribution. If the model is right they are standard normal, whatever the likelihood.

quantile_residuals <- function(fit) {
  plan <- list(by = "value", refit = FALSE, level = 0.95, is_pointwise = TRUE)
  held_out(fit, measurement_numbers(fit), plan)$residual[measurement_order(fit)]
}

# `rows` are the observations of the output that `predictive` is for. A count, an exact zero or a
# censored value takes up a range of probabilities, and gets a point in that range.
normal_scores <- function(predictive, rows) {
  if (is_gated(predictive)) {
    predictive <- given_presence(predictive)
  }
  cdf <- function(y) {
    limit <- predictive$transform$forward(y)
    below <- in_core(cpp_response_cdf(predictive$core, measured_latent(predictive), limit))
    if (is_gated(predictive)) (y >= 0) * (1 - predictive$presence * (1 - below)) else below
  }
  upper <- lower <- cdf(rows$observed)
  if (predictive$family$is_discrete || any(rows$observed == 0)) {
    lower <- cdf(rows$observed - if (predictive$family$is_discrete) 1 else .Machine$double.xmin)
  }
  lower[rows$censoring < 0] <- 0
  upper[rows$censoring > 0] <- 1
  probability <- lower + (upper - lower) * uniform_by_cell(rows$row, rows$output)
  stats::qnorm(pmin(pmax(probability, 1e-15), 1 - 1e-15))
}

# Fixed numbers that pass for independent uniform ones: a quadratic Weyl sequence, whose terms are
# uncorrelated at every lag.
uniform_by_cell <- function(row, output) {
  ((row %% 999983)^2 * (sqrt(5) - 1) / 2 + row * output * sqrt(2)) %% 1
}

#' @rdname likelihoods
#' @param precision Positive numbers or `NULL`, given as `variance` is.
#' @export
beta_likelihood <- function(precision = NULL, ...) {
  check_dots(...)
  new_likelihood("beta", list(precision = precision))
}

families$beta <- describe_family(
  "beta_likelihood()",
  parameters = list(
    precision = describe_parameter(
      "precision",
      bounds = c(1e-1, 1e7),
      prior = c(2, 1000),
      # Near a half, the logit has a variance of about 4 / precision.
      start = function(variance, noise_share, level) {
        2 + 1 / (noise_share * variance * level * (1 - level))
      },
      is_shape = TRUE,
      power = -1
    )
  ),
  support = describe_support(
    "a proportion above 0 and below 1",
    function(y) y > 0 & y < 1,
    advice = paste(
      "Divide percentages by 100. For successes out of a known number, use",
      "`binomial_likelihood()`."
    )
  ),
  link = "logit",
  # The logits of values very near 0 or 1 would rule the trend's start.
  working = function(y) stats::qlogis(0.98 * y + 0.02 * mean(y)),
  averages = c(response = "beta", expected = "beta")
)

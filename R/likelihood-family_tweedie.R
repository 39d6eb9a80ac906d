#' @rdname likelihoods
#' @param power,dispersion Positive numbers or `NULL`, given as `variance` is. The
#'   `power` is between 1 and 2.
#' @export
tweedie_likelihood <- function(power = NULL, dispersion = NULL, ...) {
  check_dots(...)
  likelihood <- new_likelihood("tweedie", list(power = power, dispersion = dispersion))
  power <- likelihood$values$power
  if (any(power <= 1 | power >= 2)) {
    fail(
      "`power` must be between 1 and 2, not %s.",
      quoted(power[power <= 1 | power >= 2][[1]]),
      hint = "At 1 it is `poisson_likelihood()`, and at 2 `gamma_likelihood()`."
    )
  }
  likelihood
}

families$tweedie <- describe_family(
  "tweedie_likelihood()",
  parameters = list(
    power = describe_parameter(
      "power",
      bounds = c(1.01, 1.99),
      prior = c(1.15, 1.95),
      start = function(variance, noise_share, level) 1.5,
      is_shape = TRUE,
      power = 1
    ),
    # Its unit is that of y to the power 2 - p, which is unknown, so its range and prior are wide.
    dispersion = describe_parameter(
      "dispersion",
      bounds = c(1e-12, 1e12),
      prior = c(1e-4, 1e4),
      start = function(variance, noise_share, level) sqrt(level) * variance * (0.5 + noise_share),
      unit = function(variance, noise_share, level) sqrt(level),
      power = 0.01
    )
  ),
  support = describe_support("0 or above", function(y) y >= 0, also = "hurdle_likelihood()"),
  link = "log",
  working = function(y) log(y + if (any(y > 0)) mean(y) / 4 else 1),
  trend_family = function() stats::quasipoisson(),
  averages = c(response = "same_family", expected = "lognormal"),
  total = function(values, n) {
    list(power = values$power, dispersion = values$dispersion * n^(1 - values$power))
  }
)

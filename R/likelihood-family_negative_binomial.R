#' @rdname likelihoods
#' @export
negative_binomial_likelihood <- function(size = NULL, ...) {
  check_dots(...)
  new_likelihood("negative_binomial", list(size = size))
}

families$negative_binomial <- describe_family(
  "negative_binomial_likelihood()",
  parameters = list(
    size = describe_parameter(
      "size",
      bounds = c(1e-3, 1e6),
      prior = c(0.2, 100),
      start = function(variance, noise_share, level) 1 / noise_share,
      is_shape = TRUE,
      power = -1
    )
  ),
  support = count_support,
  link = "log",
  working = function(y) log(y + 0.5),
  trend_family = function() stats::poisson(),
  averages = c(response = "same_family", expected = "lognormal"),
  total = function(values, n) list(size = n * values$size)
)

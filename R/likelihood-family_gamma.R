#' @rdname likelihoods
#' @param shape Positive numbers or `NULL`, given as `variance` is.
#' @export
gamma_likelihood <- function(shape = NULL, ...) {
  check_dots(...)
  new_likelihood("gamma", list(shape = shape))
}

families$gamma <- describe_family(
  "gamma_likelihood()",
  parameters = list(
    shape = describe_parameter(
      "shape",
      bounds = c(1e-2, 1e6),
      start = function(variance, noise_share, level) 1 / (noise_share * variance),
      prior = c(0.3, 300),
      is_shape = TRUE,
      power = -1
    )
  ),
  support = describe_support("above 0", function(y) y > 0),
  link = "log",
  takes_hurdle = TRUE,
  working = log,
  averages = c(response = "same_family", expected = "lognormal"),
  total = function(values, n) list(shape = n * values$shape)
)

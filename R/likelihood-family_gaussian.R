#' @rdname likelihoods
#' @export
gaussian_likelihood <- function(variance = NULL, ...) {
  check_dots(...)
  new_likelihood("gaussian", list(variance = variance))
}

families$gaussian <- describe_family(
  "gaussian_likelihood()",
  parameters = list(
    variance = describe_parameter(
      "noise",
      "variance",
      "non-negative",
      start = function(variance, noise_share, level) noise_share * variance,
      unit = function(variance, noise_share, level) variance,
      is_noise = TRUE,
      power = 1
    )
  ),
  support = real_support,
  link = "identity",
  working = identity,
  noise = function(values) values$variance,
  is_gaussian = TRUE,
  takes_hurdle = TRUE
)

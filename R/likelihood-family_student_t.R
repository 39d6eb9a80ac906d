#' @rdname likelihoods
#' @export
student_t_likelihood <- function(scale = NULL, df = NULL, ...) {
  check_dots(...)
  new_likelihood("student_t", list(scale = scale, df = df))
}

families$student_t <- describe_family(
  "student_t_likelihood()",
  parameters = list(
    scale = describe_parameter(
      "scale",
      start = function(variance, noise_share, level) sqrt(noise_share * variance / 2),
      is_noise_sd = TRUE,
      power = 2
    ),
    df = describe_parameter(
      "df",
      bounds = c(2.1, 1e3),
      prior = c(2.7, 50),
      start = function(variance, noise_share, level) 4,
      is_shape = TRUE,
      power = -1
    )
  ),
  support = real_support,
  link = "identity",
  working = identity,
  # The inverse of the Fisher information, which exists for any degrees of freedom.
  noise = function(values) values$scale^2 * (values$df + 3) / (values$df + 1),
  is_heavy_tailed = TRUE
)

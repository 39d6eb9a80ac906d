#' Kernels on the inputs
#'
#' A kernel gives the covariance between the values of a process at two inputs.
#' Below, \eqn{t = x - x'}, \eqn{r^2 = \sum_d (t_d / \ell_d)^2} with \eqn{\ell}
#' the length scale, and \eqn{v} is the variance.
#'
#' | Kernel | Covariance | Use |
#' |---|---|---|
#' | `matern12_kernel()` | \eqn{v e^{-r}} | Rough: prices, soil |
#' | `matern32_kernel()` | \eqn{v (1 + \sqrt{3} r) e^{-\sqrt{3} r}} | A sound default |
#' | `matern52_kernel()` | \eqn{v (1 + \sqrt{5} r + 5 r^2 / 3) e^{-\sqrt{5} r}} | Smooth |
#' | `rbf_kernel()` | \eqn{v e^{-r^2 / 2}} | Very smooth: simulations |
#' | `spherical_kernel()` | \eqn{v (1 - 3r/2 + r^3/2)}, and 0 from \eqn{r = 1} | Up to 3 columns |
#' | `rational_quadratic_kernel()` | \eqn{v (1 + r^2 / (2 \alpha))^{-\alpha}} | Many scales |
#' | `periodic_kernel()` | \eqn{v \exp(-2 \sum_d \sin^2(\pi t_d / p) / \ell_d^2)} | Any cycle |
#' | `cosine_kernel()` | \eqn{v \cos(2 \pi t / p)} | A sine wave, on one column |
#' | `linear_kernel()` | \eqn{v\, x \cdot x'} | A random slope |
#' | `constant_kernel()` | \eqn{v} | A random level |
#' | `white_noise_kernel()` | \eqn{v} where the rows are equal, else 0 | A nugget |
#'
#' On one input, `periodic_kernel()` runs on the state-space solver, alone or times a
#' Matérn kernel. It is written there as a sum of harmonics, which is within \eqn{10^{-12} v}
#' of the formula. That takes about \eqn{4 + 7 / \ell} harmonics, and needs
#' \eqn{\ell \ge 0.03}. [harmonic_kernel()] is a cheaper cycle.
#'
#' In a fit, a value that you give is a starting value, and one that you leave
#' out starts from the data. `optimize = FALSE` and `fixed` hold values instead.
#'
#' In [coregp()], `white_noise_kernel()` is noise only as a term of its own over
#' all the inputs. On some of them, or in a product with another kernel, it is
#' part of the process: an effect for each subject, say, or a field for each year.
#'
#' @param variance Positive number.
#' @param length_scale Positive numbers: one for all columns, or one for each.
#'   For dates and times in [coregp()], a `difftime`, or a list that mixes those
#'   with numbers. Elsewhere a `difftime` counts in seconds.
#' @param alpha Positive number. The smaller it is, the wider the mix of scales.
#' @param period Positive number or `difftime`: \eqn{p}.
#' @param ... Must be empty.
#' @return A kernel: an immutable value of class `coregp_kernel`.
#' @seealso [matern_kernel()] for any smoothness, [sum_kernel()] to combine
#'   kernels, [coregionalization_kernel()] for the outputs, and [evaluate_kernel()].
#' @examples
#' evaluate_kernel(matern32_kernel(length_scale = 2), 1:3)
#'
#' # A daily cycle that changes from week to week.
#' matern32_kernel(length_scale = 7) * cosine_kernel(period = 1)
#' @name input_kernels
NULL

#' @rdname input_kernels
#' @export
matern12_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("matern12")
}

kernel_types$matern12 <- describe_kernel(
  variance_parameter,
  length_scale_parameter(),
  roughness = 1,
  has_corner = TRUE
)

#' @rdname input_kernels
#' @export
matern32_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("matern32")
}

kernel_types$matern32 <- describe_kernel(
  variance_parameter,
  length_scale_parameter(),
  roughness = 1 / 3
)

#' @rdname input_kernels
#' @export
matern52_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("matern52")
}

kernel_types$matern52 <- describe_kernel(
  variance_parameter,
  length_scale_parameter(),
  roughness = 1 / 5
)

#' @rdname input_kernels
#' @export
rbf_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("rbf")
}

kernel_types$rbf <- describe_kernel(variance_parameter, length_scale_parameter(), roughness = 0)

#' @rdname input_kernels
#' @export
spherical_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("spherical")
}

kernel_types$spherical <- describe_kernel(
  variance_parameter,
  length_scale_parameter(stretch = 2.5),
  most_columns = 3,
  roughness = 0.9,
  has_corner = TRUE
)

#' @rdname input_kernels
#' @export
rational_quadratic_kernel <- function(variance = 1, length_scale = 1, alpha = 1, ...) {
  check_dots(...)
  new_leaf("rational_quadratic")
}

kernel_types$rational_quadratic <- describe_kernel(
  variance_parameter,
  length_scale_parameter(),
  # At the upper bound it has become the RBF kernel.
  describe_parameter("alpha", bounds = c(1e-3, 1e5), is_shape = TRUE),
  roughness = 0.1
)

#' @rdname input_kernels
#' @export
periodic_kernel <- function(variance = 1, length_scale = 1, period = 1, ...) {
  check_dots(...)
  new_leaf("periodic")
}

kernel_types$periodic <- describe_kernel(
  variance_parameter,
  # It is measured against the sine of the phase, and so is no length.
  describe_parameter(
    "length_scale",
    is_shape = TRUE,
    is_per_column = TRUE,
    adds_optima = TRUE,
    least_for_state_space = 0.03
  ),
  period_parameter
)

#' @rdname input_kernels
#' @export
cosine_kernel <- function(variance = 1, period = 1, ...) {
  check_dots(...)
  new_leaf("cosine")
}

kernel_types$cosine <- describe_kernel(
  variance_parameter,
  period_parameter,
  most_columns = 1,
  is_cycle = TRUE
)

#' @rdname input_kernels
#' @export
linear_kernel <- function(variance = 1, ...) {
  check_dots(...)
  new_leaf("linear")
}

kernel_types$linear <- describe_kernel(variance_parameter, mean_variance = sum)

#' @rdname input_kernels
#' @export
constant_kernel <- function(variance = 1, ...) {
  check_dots(...)
  new_leaf("constant")
}

kernel_types$constant <- describe_kernel(variance_parameter, reads_values = FALSE)

#' @rdname input_kernels
#' @export
white_noise_kernel <- function(variance = 1, ...) {
  check_dots(...)
  new_leaf("white_noise")
}

kernel_types$white_noise <- describe_kernel(
  variance_parameter,
  is_white = TRUE,
  reads_values = FALSE
)

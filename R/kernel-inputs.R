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
#' In a fit, a value that you give is a starting value, and one that you leave
#' out starts from the data. `optimize = FALSE` and `fixed` hold values instead.
#'
#' @param variance Positive number.
#' @param length_scale Positive numbers: one for all columns, or one for each.
#'   For dates and times in [coregp()], a `difftime`, or a list that mixes those
#'   with numbers. Elsewhere a `difftime` counts in seconds.
#' @param alpha Positive number. The smaller it is, the wider the mix of scales.
#' @param period Positive number or `difftime`: \eqn{p}.
#' @param ... Must be empty.
#' @return A kernel: an immutable value of class `coregp_kernel`.
#' @seealso [sum_kernel()] to combine kernels, [coregionalization_kernel()] for
#'   the outputs, and [evaluate_kernel()].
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

#' @rdname input_kernels
#' @export
matern32_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("matern32")
}

#' @rdname input_kernels
#' @export
matern52_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("matern52")
}

#' @rdname input_kernels
#' @export
rbf_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("rbf")
}

#' @rdname input_kernels
#' @export
spherical_kernel <- function(variance = 1, length_scale = 1, ...) {
  check_dots(...)
  new_leaf("spherical")
}

#' @rdname input_kernels
#' @export
rational_quadratic_kernel <- function(variance = 1, length_scale = 1, alpha = 1, ...) {
  check_dots(...)
  new_leaf("rational_quadratic")
}

#' @rdname input_kernels
#' @export
periodic_kernel <- function(variance = 1, length_scale = 1, period = 1, ...) {
  check_dots(...)
  new_leaf("periodic")
}

#' @rdname input_kernels
#' @export
cosine_kernel <- function(variance = 1, period = 1, ...) {
  check_dots(...)
  new_leaf("cosine")
}

#' @rdname input_kernels
#' @export
linear_kernel <- function(variance = 1, ...) {
  check_dots(...)
  new_leaf("linear")
}

#' @rdname input_kernels
#' @export
constant_kernel <- function(variance = 1, ...) {
  check_dots(...)
  new_leaf("constant")
}

#' @rdname input_kernels
#' @export
white_noise_kernel <- function(variance = 1, ...) {
  check_dots(...)
  new_leaf("white_noise")
}

#' The Matérn kernel of any smoothness
#'
#' With \eqn{r} the distance in length scales, as in [input_kernels], and
#' \eqn{s = \sqrt{2 \nu}\, r}, the covariance is
#' \deqn{v \frac{2^{1 - \nu}}{\Gamma(\nu)} s^\nu K_\nu(s).}
#' The process has as many derivatives as there are whole numbers from 1 that lie
#' below \eqn{\nu}. Smoothness 0.5, 1.5 and 2.5 give [matern12_kernel()],
#' [matern32_kernel()] and [matern52_kernel()], and the limit is [rbf_kernel()].
#'
#' A fit holds a `smoothness` that you give, and otherwise estimates it between
#' 0.1 and 50. Data say little about it unless some sites are close together. Held
#' at 0.5, 1.5 or 2.5, the kernel can use the state-space solver.
#'
#' @inheritParams input_kernels
#' @param smoothness Positive number: \eqn{\nu}.
#' @return A kernel.
#' @examples
#' evaluate_kernel(matern_kernel(smoothness = 1), 1:3)
#'
#' lake <- data.frame(year = c(time(LakeHuron)), level = c(LakeHuron))
#' coef(coregp(level ~ year, lake, kernel = matern_kernel()))
#' @export
matern_kernel <- function(variance = 1, length_scale = 1, smoothness = 1.5, ...) {
  check_dots(...)
  new_leaf("matern")
}

kernel_types$matern <- describe_kernel(
  variance_parameter,
  length_scale_parameter(),
  describe_parameter(
    "smoothness",
    bounds = c(0.1, 50),
    prior = c(0.35, 5),
    is_shape = TRUE,
    is_held_if_given = TRUE
  ),
  roughness = function(values) 1 / (2 * values$smoothness),
  has_corner = function(values) is.na(values$smoothness) || values$smoothness <= 0.5
)

#' A cycle made of harmonics
#'
#' A sum of sine waves on one column, whose periods are \eqn{p, p/2, \dots, p/J}:
#' \deqn{k(t) = v \sum_{j = 1}^J s_j \cos(2 \pi j t / p),}
#' with shares \eqn{s_j} that sum to 1 and are proportional to \eqn{j^{-d}}. Unlike
#' [periodic_kernel()], it averages zero over a period, and it can have a sharp peak
#' from few harmonics. Times a Matérn kernel it is a cycle that slowly changes, as in
#' the [default_model] of a series.
#'
#' @inheritParams input_kernels
#' @param decay Positive number: \eqn{d}. The larger it is, the nearer the cycle is to
#'   one sine wave.
#' @param harmonics Positive number, up to 256 and rounded up: \eqn{J}. A fit never
#'   changes it.
#' @inherit input_kernels return
#' @seealso [input_kernels].
#' @examples
#' evaluate_kernel(harmonic_kernel(period = 12), 0, 0:12)
#' @export
harmonic_kernel <- function(variance = 1, decay = 2, harmonics = 6, period = 1, ...) {
  check_dots(...)
  leaf <- new_leaf("harmonic")
  if (leaf$values$harmonics > 256) {
    fail("`harmonics` must be at most 256, not %s.", quoted(harmonics))
  }
  leaf
}

kernel_types$harmonic <- describe_kernel(
  variance_parameter,
  describe_parameter("decay", bounds = c(0.01, 30), prior = c(0.7, 6), is_shape = TRUE),
  describe_parameter("harmonics", bounds = c(1, 256), is_shape = TRUE, is_held = TRUE),
  period_parameter,
  most_columns = 1,
  is_cycle = TRUE
)

#' Two correlated sine waves
#'
#' Synthetic data, after the recipe of the coregionalisation example of GPflow.
#' Output `y1` is \eqn{\sin(6x)} plus noise of sd 0.03, at 100 points of
#' \eqn{[0, 1]}. Output `y2` is \eqn{\sin(6x + 0.7)} plus noise of sd 0.1, at 50
#' other points of \eqn{[0, 0.5]}, so it runs 0.117 ahead of `y1`. The test rows
#' are `y2` without noise on \eqn{(0.5, 1]}.
#'
#' @format A data frame with 200 rows and the columns `x`, `output` (`"y1"` or
#'   `"y2"`), `y` and `split` (`"train"` or `"test"`).
#' @examples
#' plot(coregp(y ~ x, subset(two_sines, split == "train"), output = "output"))
"two_sines"

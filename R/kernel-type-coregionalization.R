#' The kernel on the outputs
#'
#' The covariance between outputs \eqn{p} and \eqn{q} is the entry
#' \eqn{B_{pq}} of \eqn{B = W W^\top + \mathrm{diag}(\kappa)}. The columns of
#' \eqn{W} are patterns that the outputs share, and \eqn{\kappa} is the variance
#' that each has to itself.
#'
#' The kernel takes exactly one input column, which holds the output's index in
#' `1..n_outputs`. Beside other inputs it goes through [select_dimensions()].
#'
#' # The model
#'
#' Its product with an input kernel \eqn{k} is the *intrinsic coregionalization
#' model* (ICM),
#' \deqn{\mathrm{cov}(f_p(x), f_q(x')) = B_{pq}\, k(x, x'),}
#' in which all outputs vary on the same length scale. A sum of such products is
#' the *linear model of coregionalization* (LMC), in which the outputs can be
#' related in one way at short range and in another at long range.
#'
#' # Three facts about the parameters
#'
#' **`W` is identified only up to rotation and sign.** For any orthogonal
#' \eqn{Q}, \eqn{WQ} gives the same \eqn{B}, so two equally good fits can have
#' different `W`. Report \eqn{B}, from [coregionalization_matrix()], or the
#' correlations, from [output_correlation()]. The degrees of freedom of
#' `logLik()` leave the rotations out.
#'
#' **`W = 0` is a stationary point.** The gradient for `W` vanishes there
#' whatever the data say, so a gradient method would stay and report independent
#' outputs. The same goes for the difference between equal columns. The fit
#' leaves by itself: it also starts from the outputs' empirical correlation, and
#' it follows upward curvature away from a saddle. To keep outputs independent,
#' use `rank = 0` or `fixed = "W"`.
#'
#' **The scale of \eqn{B} trades off against the input kernel's variance.**
#' Doubling one and halving the other changes nothing. The fit therefore holds a
#' variance that only multiplies a coregionalization kernel. With the default
#' variance of 1, \eqn{B} is the covariance of the outputs, in the data's units.
#'
#' @param n_outputs Integer. The number of outputs, \eqn{P}.
#' @param rank Integer. The number of columns of `W`, from 0 to \eqn{P}. A
#'   matrix `W` sets it when it is not given.
#' @param W Numeric \eqn{P} by `rank` matrix, or its values in column-major
#'   order. The default, zero, makes the outputs independent.
#' @param kappa Non-negative numbers, one per output. The default is 1. An entry
#'   given as exactly 0 is held at 0.
#' @param ... Must be empty.
#' @return A kernel.
#' @references
#' Bonilla, E. V., Chai, K. M. A. and Williams, C. K. I. (2008). Multi-task
#' Gaussian process prediction. *Advances in Neural Information Processing
#' Systems* 20, 153-160.
#'
#' Álvarez, M. A., Rosasco, L. and Lawrence, N. D. (2012). Kernels for
#' vector-valued functions: a review. *Foundations and Trends in Machine
#' Learning* 4(3), 195-266. \doi{10.1561/2200000036}
#' @seealso [gp_fit()], and [coregp()], which builds this kernel for you.
#' @examples
#' kernel <- coregionalization_kernel(n_outputs = 2, rank = 1, W = c(1, 0.5), kappa = c(0.1, 0.2))
#' coregionalization_matrix(kernel)
#' evaluate_kernel(kernel, matrix(c(1, 2, 2)))
#'
#' # An ICM, on rows of (input, output index).
#' icm <- select_dimensions(rbf_kernel(length_scale = 0.5), 1) * select_dimensions(kernel, 2)
#' evaluate_kernel(icm, rbind(c(0, 1), c(0, 2), c(0.3, 2)))
#'
#' # An LMC: add a rough term, in which the outputs are opposed.
#' opposed <- coregionalization_kernel(2, W = c(0.3, -0.3), kappa = c(0.01, 0.01))
#' icm + select_dimensions(matern12_kernel(), 1) * select_dimensions(opposed, 2)
#' @export
coregionalization_kernel <- function(
  n_outputs,
  rank = 1L,
  W = NULL, # nolint: object_name_linter.
  kappa = NULL,
  ...
) {
  check_dots(...)
  check_required()
  n_outputs <- check_count(n_outputs, "n_outputs", highest = limits$outputs)
  if (missing(rank) && is.matrix(W)) {
    rank <- ncol(W)
  }
  rank <- check_count(rank, "rank", lowest = 0L, highest = n_outputs)
  given <- c("W", "kappa")[!c(is.null(W), is.null(kappa))]
  loadings <- W %||% numeric(n_outputs * rank)
  if (length(loadings) != n_outputs * rank || (is.matrix(W) && nrow(W) != n_outputs)) {
    fail(
      "`W` must be %d by %d (`n_outputs` by `rank`), but it has %s.",
      n_outputs,
      rank,
      if (is.matrix(W)) sprintf("%d by %d", nrow(W), ncol(W)) else counted(length(W), "value")
    )
  }
  if (rank > 0) {
    check_numbers(loadings, "W")
  }
  kappa <- check_numbers(kappa %||% 1, "kappa", "non-negative")
  if (!length(kappa) %in% c(1, n_outputs)) {
    fail("`kappa` has %s for %s.", counted(length(kappa), "value"), counted(n_outputs, "output"))
  }
  values <- list(
    W = matrix(as.double(loadings), n_outputs, rank),
    kappa = rep_len(kappa, n_outputs)
  )
  new_kernel("coregionalization", values, given)
}

kernel_types$coregionalization <- describe_kernel(
  describe_parameter("W", "real", is_per_output = TRUE, is_loading = TRUE),
  describe_parameter("kappa", "variance", "non-negative", is_per_output = TRUE),
  most_columns = 1,
  mixes_outputs = TRUE,
  dimensions = function(values) list(n_outputs = nrow(values$W), rank = ncol(values$W)),
  formula = function(node, parts) sprintf("B(rank %d)", ncol(node$values$W))
)

#' The covariance between outputs
#'
#' Gives \eqn{B = W W^\top + \mathrm{diag}(\kappa)} for each
#' [coregionalization_kernel()] in a kernel or a fit.
#'
#' @param x A kernel, or a `coregp` fit.
#' @return An unnamed list of matrices, in the order of the terms. For a fit
#'   they are in the units of the (transformed) data, with the outputs' names.
#' @seealso [output_correlation()] for correlations with intervals.
#' @examples
#' coregionalization_matrix(coregp(y ~ x, two_sines, output = "output"))
#' @export
coregionalization_matrix <- function(x) {
  check_required()
  if (!inherits(x, "coregp")) {
    return(lapply(nodes_with(check_whole_kernel(x, "x"), "mixes_outputs"), node_matrix))
  }
  lapply(unname(term_matrices(check_fit(x, "x"))), `dimnames<-`, list(x$outputs, x$outputs))
}

# Each term's B, by name. A term whose columns have length scales of their own has a node for each.
term_matrices <- function(fit) {
  nodes <- term_nodes(fit$kernel)
  by_term <- split(lapply(nodes, node_matrix), factor(names(nodes), unique(names(nodes))))
  lapply(by_term, Reduce, f = `+`)
}

node_matrix <- function(node) evaluate_kernel(node, seq_along(node$values$kappa))

# The coregionalization nodes of a kernel or spec, named by term and in the user's order.
term_nodes <- function(kernel) {
  nodes <- nodes_with(kernel, "mixes_outputs")
  number <- vapply(seq_along(nodes), function(i) nodes[[i]]$term %||% i, 1L)
  rlang::set_names(nodes, sprintf("term%d", number))[order(number)]
}

#' Fit a Gaussian process from matrices and a kernel
#'
#' Fits a zero-mean model by maximum likelihood, to `y` as it is given. For data
#' frames, trends and transforms, use [coregp()], which calls the same fitter.
#'
#' The output column is the one that the coregionalization kernels act on; with
#' none, there is one output. Rows where `y` is `NA` are left out.
#'
#' # The search
#'
#' The kernel's own values are tried as a start beside several taken from the
#' data. From the best, the optimizer takes trust-region Newton steps on the
#' average information, and stops by the size of the gradient. A variance may
#' end at its lower bound (for noise, 1e-10 of the output's variance), which is a
#' valid optimum. Besides those named in `fixed`, the fit holds a `kappa` or
#' noise variance given as 0, a variance that only repeats the scale of another
#' factor in a product, and the first delay.
#'
#' If the covariance matrix has no Cholesky factor, as can happen without noise,
#' the smallest workable jitter is added to its diagonal: from 1e-13 of each
#' output's prior variance (1e-11 while optimizing), up to 1e-6. `$jitter` and
#' `print()` show it.
#'
#' # Solvers
#'
#' With \eqn{n} observations, \eqn{N} sites and \eqn{P} outputs:
#'
#' | Solver | Applies to | Time |
#' |---|---|---|
#' | `"dense"` | Anything | \eqn{n^3} |
#' | `"kronecker"` | One ICM term and nuggets, at shared sites | \eqn{N^3} |
#' | `"state_space"` | One input and Matérn terms | \eqn{n P^2} |
#' | `"vecchia"` | Any kernel, approximately | \eqn{n} |
#'
#' `"auto"` takes the exact solver of least estimated cost. It takes `"vecchia"`
#' only if that cost is above the dense solver's at about 8,000 observations,
#' and ten times Vecchia's own. `vignette("solvers")` gives the conditions in
#' full. A job that would pass `memory_limit` in [coregp_control()] is refused.
#'
#' @param x Numeric matrix, data frame or vector of inputs, with a row per
#'   observation, such as [gp_stack_outputs()] makes.
#' @param y Numeric vector, or a matrix of one column.
#' @param kernel A kernel on the columns of `x`.
#' @param likelihood A likelihood; see [likelihoods].
#' @param known_variance Numeric vector or `NULL`. An error variance for each
#'   observation, added to that of a Gaussian likelihood.
#' @param optimize Logical. `FALSE` keeps the parameters as they are given.
#' @param fixed Character vector or `NULL`. Parameters to hold, named as in
#'   `coef()`. A name without its path or its index, such as `"W"`, holds every
#'   match.
#' @param inference String: `"auto"`, `"exact"` or `"variational"`. `"auto"` is
#'   exact when every output is Gaussian and uncensored.
#' @param solver String: `"auto"`, `"dense"`, `"kronecker"`, `"state_space"` or
#'   `"vecchia"`.
#' @param control A list from [coregp_control()].
#' @param ... Must be empty.
#' @return A plain list of class `coregp`, which `saveRDS()` can store. Its
#'   documented fields are the fitted `kernel`, the `solver` and `inference`
#'   used, the names of the `outputs`, whether it `converged` and a `message` on
#'   that, the number of objective `evaluations` over all starts, and the
#'   `jitter` for each output.
#' @seealso [predict.coregp()], [summary.coregp()], [coregp-methods].
#' @examples
#' train <- split(two_sines[two_sines$split == "train", ], ~output)
#' stacked <- gp_stack_outputs(lapply(train, `[[`, "x"), lapply(train, `[[`, "y"))
#' kernel <- select_dimensions(matern32_kernel(), 1) *
#'   select_dimensions(coregionalization_kernel(n_outputs = 2, rank = 1), 2)
#' fit <- gp_fit(stacked$x, stacked$y, kernel)
#' fit
#' predict(fit, cbind(0.75, 1:2))
#' @export
gp_fit <- function(
  x,
  y,
  kernel,
  likelihood = gaussian_likelihood(),
  known_variance = NULL,
  optimize = TRUE,
  fixed = NULL,
  inference = "auto",
  solver = "auto",
  control = coregp_control(),
  ...
) {
  check_dots(...)
  check_required()
  plan <- new_plan(optimize, fixed, inference, solver, control)
  kernel <- check_kernel(kernel)
  kernel_table(kernel)
  names <- attr(x, "outputs")
  x <- as_input_matrix(x, "x")
  spec <- kernel_spec(kernel, x)
  layout <- matrix_layout(spec, names, likelihood)
  likelihoods <- resolve_likelihoods(likelihood, layout$outputs)
  layout$classes <- if (length(layout$outputs) == 1) list(response_classes(y))
  observations <- matrix_observations(
    list(x = x, y = y, known_variance = known_variance),
    spec,
    layout,
    likelihoods
  )
  fit <- fit_model(new_model(observations, layout, likelihoods), kernel, likelihoods, plan)
  fit$n_rows <- nrow(x)
  fit$arguments <- list(
    kernel = kernel,
    likelihood = likelihood,
    optimize = optimize,
    fixed = fixed,
    inference = inference,
    solver = solver,
    control = plan$control
  )
  fit
}

matrix_layout <- function(spec, names, likelihood) {
  readers <- unique(output_readers(spec))
  if (length(readers) > 1) {
    fail(
      "Coregionalization and delay kernels must agree on the output column and number of outputs."
    )
  }
  column <- if (length(readers) == 1) readers[[1]]$column
  n_outputs <- if (length(readers) == 1) readers[[1]]$n_outputs else 1L
  leaves <- Filter(function(node) length(node$parts) == 0, all_nodes(spec))
  for (leaf in leaves) {
    if (
      !leaf$type %in% c("coregionalization", "constant", "white_noise") &&
        any(leaf$columns %in% column)
    ) {
      caution(
        "`%s_kernel()` also covers column %d, the output index, and treats it as an input.",
        leaf$type,
        column,
        hint = "Wrap it in `select_dimensions()` to give it the inputs alone."
      )
    }
  }
  if (length(names) > 1 && length(names) != n_outputs) {
    report <- if (is.null(column) || n_outputs > length(names)) caution else fail
    report(
      "`x` was stacked from %s, but the kernel has %d.",
      counted(length(names), "output"),
      n_outputs,
      hint = "Multiply the input kernel by a `coregionalization_kernel()` of that many outputs."
    )
  }
  named <- if (inherits(likelihood, "coregp_likelihood")) names(likelihood$parts)
  is_new <- all(nzchar(named)) && !any(named %in% paste0("y", seq_len(n_outputs)))
  if (is.null(names) && is_new) {
    names <- named
  }
  if (length(names) != n_outputs) {
    names <- paste0("y", seq_len(n_outputs))
  }
  list(
    outputs = check_output_names(as.character(names)),
    transforms = rep("none", n_outputs),
    output_column = column,
    covariate_names = rep(list(character()), n_outputs),
    method = "ML"
  )
}

# `data` holds the matrix `x`, and `y` and `known_variance` as the user gave them.
matrix_observations <- function(data, spec, layout, likelihoods) {
  x <- data$x
  y <- data$y
  if (NCOL(y) != 1) {
    fail(
      "`y` must be one column, not %d.",
      NCOL(y),
      hint = "Stack several outputs with `gp_stack_outputs()`."
    )
  }
  if (is.data.frame(y)) {
    y <- y[[1]]
  }
  y <- if (length(layout$outputs) == 1) {
    response_values(y, likelihoods[[1]], layout$outputs, layout$classes[[1]])
  } else {
    check_finite(check_numeric_column(y, "`y`"), "`y`")
  }
  if (length(y) != nrow(x)) {
    fail("`x` has %s, but `y` has %s.", counted(nrow(x), "row"), counted(length(y), "value"))
  }
  row <- which(!is.na(y))
  # Rows that are left out need not be valid.
  if (length(row) < length(y)) {
    x[is.na(y), ] <- 1
  }
  x <- check_kernel_inputs(x, spec, "x")[row, , drop = FALSE]
  dimnames(x) <- list(NULL, colnames(x))
  known <- data$known_variance
  if (!is.null(known)) {
    known <- check_numeric_column(known, "`known_variance`")
    if (!length(known) %in% c(1, length(y))) {
      fail(
        "`known_variance` has %s for %s.",
        counted(length(known), "value"),
        counted(length(y), "observation")
      )
    }
    known <- check_known_variance(rep_len(known, length(y))[row], row)
  }
  list(
    x = x,
    observed = y[row],
    output = matrix_outputs(x, layout),
    row = row,
    covariates = matrix(0, length(row), 0),
    offset = NULL,
    known_variance = known,
    censoring = NULL
  )
}

matrix_outputs <- function(x, layout) {
  if (is.null(layout$output_column)) rep(1L, nrow(x)) else as.integer(x[, layout$output_column])
}

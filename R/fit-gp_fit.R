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
#' The search then probes around its optimum, one parameter at a time: multiples
#' and fractions of each period, and other peaks of the periodogram; and each
#' length scale at the finest that the data resolve. With more than two `starts`,
#' or for a term that has died or whose length is beyond the data, it probes lengths
#' up to three times the data's diameter. It starts again from the most promising
#' probes. A period that was given is not probed, nor a value named in the `start`
#' of [coregp()]. A refit, or a fit that starts from an earlier one, searches as a
#' fresh fit does and then from the earlier values.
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
#' | `"stations"` | Space times Matérn in time, at \eqn{M} stations | \eqn{n P^2 M^2} |
#' | `"block"` | Groups of \eqn{b} values, sharing \eqn{m} times or levels | \eqn{n b^2 + m^3 P^3} |
#' | `"block_grid"` | The same, with a shared curve interpolated | \eqn{n b^2} |
#' | `"factor"` | Over 8 outputs, whose terms' ranks sum to \eqn{F < P} | \eqn{(P + F^3) N^3} |
#' | `"vecchia"` | Anything, approximately | \eqn{n} |
#'
#' Replicates are first reduced to their means, exactly, and \eqn{n} counts those.
#' `"auto"` takes the exact solver of least estimated cost. It takes `"vecchia"`
#' only if that cost is above the dense solver's at about 4,000 observations,
#' and ten times Vecchia's own; with variational inference, from about 1,400.
#' It takes `"block_grid"` wherever that saves two thirds of the time, unless the
#' exact cost is tiny. `vignette("solvers")` gives the conditions in full.
#' A job that would pass `memory_limit` in [coregp_control()] is refused.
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
#' @param solver String: `"auto"`, `"dense"`, `"kronecker"`, `"state_space"`,
#'   `"stations"`, `"block"`, `"block_grid"`, `"factor"` or `"vecchia"`.
#' @param control A list from [coregp_control()].
#' @param method String. `"ML"` maximizes the likelihood, as does `"REML"` with no
#'   trend. `"Bayes"` integrates over the parameters; see [priors].
#' @param prior Named list or `NULL`. Under `"Bayes"`, a 95% range in the data's
#'   units for any parameter, named as for `fixed`, in place of its default prior.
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
  method = "ML",
  prior = NULL,
  ...
) {
  check_dots(...)
  check_required()
  plan <- new_plan(optimize, fixed, inference, solver, control)
  plan$prior <- lapply(check_prior(prior, check_method(method)), in_seconds)
  kernel <- check_whole_kernel(kernel)
  names <- attr(x, "outputs")
  x <- as_input_matrix(x, "x")
  spec <- kernel_spec(kernel, x)
  layout <- matrix_layout(spec, ncol(x), names, likelihood)
  layout$has_priors <- method == "Bayes" && optimize
  likelihoods <- resolve_likelihoods(likelihood, layout$outputs)
  if (any(vapply(likelihoods, is_hurdle, NA))) {
    fail("A hurdle adds an output to the kernel, so it needs `coregp()`.")
  }
  classes <- if (length(layout$outputs) == 1) list(response_classes(y))
  observations <- matrix_observations(
    list(x = x, y = y, known_variance = known_variance, classes = classes),
    spec,
    layout,
    likelihoods
  )
  if (optimize && checks_values(plan$control)) {
    report_suspect_values(observations, layout, likelihoods)
  }
  fit <- fit_model(
    new_model(observations, layout, likelihoods),
    specify(kernel, likelihoods, x),
    plan
  )
  fit[c("frame", "data")] <- matrix_frame(fit$model, nrow(x), classes)
  fit$arguments <- list(
    kernel = kernel,
    likelihood = likelihood,
    optimize = optimize,
    fixed = fixed,
    inference = inference,
    solver = solver,
    control = plan$control,
    method = method,
    prior = prior
  )
  fit
}

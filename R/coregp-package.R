#' coregp: multi-output Gaussian processes
#'
#' Predicts several related outputs from one another, with honest uncertainty,
#' and shows how they are related. Start with [coregp()], or with
#' `vignette("coregp")`. [auto_coregp()] chooses the model too, and [gp_fit()]
#' takes matrices and a kernel that you build yourself.
#'
#' # Stability
#'
#' The interface is experimental. It may change in a minor release, and NEWS
#' lists every change. A kernel or fit saved with `saveRDS()` carries a format
#' version, and opens in every later release.
#'
#' # Limits
#'
#' Beyond these, a job is refused at once:
#'
#' * 1,000 outputs, or 100,000 at shared sites (see [many_outputs]);
#' * 5,000 free parameters, and 30 levels of a factor that is an input;
#' * kernels nested 50 deep;
#' * values beyond 1e100 in size;
#' * a job that needs more than `memory_limit` in
#'   [coregp_control()], 8 GB by default;
#' * \eqn{2^{31} - 1} rows, as for any R matrix. Sizes are 64-bit within.
#'
#' An interrupt takes effect within about a second.
#'
#' # Conditions
#'
#' Errors have the class `coregp_error`, and warnings `coregp_warning`. A fit,
#' prediction or cross-validation that is estimated to take over a minute first
#' says so, and why, in a message of class `coregp_slow_message`.
#'
#' # Options
#'
#' `coregp.threads`, `coregp.progress` and `coregp.memory_limit` set defaults of
#' [coregp_control()]. For `coregp.backend` and `coregp.dispatch`, see
#' [coregp_backend()].
#'
#' @aliases coregp-package
#' @keywords internal
#' @useDynLib coregp, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom rlang .data
#' @importFrom stats AIC BIC anova coef confint fitted logLik na.omit nobs predict
#' @importFrom stats residuals simulate update vcov
"_PACKAGE"

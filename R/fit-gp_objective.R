#' The objective of a fit, as a function
#'
#' For profiling, checking gradients, or using another optimizer or a sampler.
#'
#' @param fit A `coregp` fit.
#' @return A list. `par` holds the parameters that the fit does not hold, named
#'   as in `coef()`, with `W` and delays as they are and the rest on the log
#'   scale. `fn(par)` is the objective that the fit maximizes, so that at `par`
#'   it equals `logLik(fit)`; its derivatives are in the attribute `"gradient"`.
#'   `fn(par, gradient = FALSE)` is quicker and gives the value alone.
#' @examples
#' objective <- gp_objective(coregp(y ~ x, two_sines, output = "output"))
#' objective$fn(objective$par)
#' @export
gp_objective <- function(fit) {
  check_required()
  fit <- check_fit(fit)
  table <- fit$parameters
  values <- parameter_values(fit)
  free <- which(!table$held)
  logged <- is_logged(table)[free]
  par <- rlang::set_names(values[free], table$label[free])
  par[logged] <- log(par[logged])
  shift <- objective_shift(fit$model)
  settings <- core_settings(fit$control)
  engine <- NULL
  fn <- function(par, gradient = TRUE) {
    if (!is.numeric(par) || length(par) != length(free) || !all(is.finite(par))) {
      fail("`par` must hold %s.", counted(length(free), "finite number"))
    }
    if (is.null(engine) || !cpp_engine_is_alive(engine)) {
      engine <<- resumed_engine(fit)
    }
    slope <- rep(1, length(par))
    slope[logged] <- par[logged] <- exp(par[logged])
    values[free] <- par
    result <- in_core(cpp_objective(engine, values, isTRUE(gradient), settings))
    value <- result[1] + shift
    if (isTRUE(gradient)) {
      attr(value, "gradient") <- `names<-`(slope * result[1L + free], table$label[free])
    }
    value
  }
  list(par = par, fn = fn)
}

#' Standard methods for a fit
#'
#' `logLik()` is on the data's scale, with the Jacobian of any transform, so that
#' `AIC()` compares transforms whatever the units. Under REML an output's
#' log-Jacobian is multiplied by \eqn{(n - p) / n}, for its \eqn{n} values and
#' \eqn{p} coefficients. For a variational fit it is the ELBO, a lower bound. Its
#' `df` counts the parameters that the data can tell apart: rotations of `W` do
#' not count, and a term has no more than its \eqn{B} has entries.
#'
#' The square root's slope is infinite at zero. An exact zero takes the mean slope
#' from 0 to half the lowest decile of the output's positive values, as if rounded
#' to that step. This is a convention, so compare such a fit with another
#' transform by its errors in [cross_validate()], not by its likelihood.
#'
#' For a Bayesian fit, `coef()` is the posterior's mode and `logLik()` the REML
#' log-likelihood there. `anova()` needs maxima, so it refits such fits by ML.
#'
#' `AIC()` and `BIC()` warn about fits that cannot be compared, and `anova()`
#' refuses them: those of different data or methods, and REML fits with different
#' trends. The test of `anova()` assumes that the models are nested, and is
#' conservative where the smaller one has a variance at zero.
#'
#' `update()` fits again to the stored data, with any rows that
#' [add_observations()] added.
#'
#' @param object,x A `coregp` fit.
#' @param ... For `AIC()`, `BIC()` and `anova()`, more fits. For `update()`, the
#'   arguments of [coregp()] or [gp_fit()] to change. Otherwise, must be empty.
#' @param k Number. The penalty for each parameter.
#' @param formula. Formula. Changes to the formula, as in [update.formula()].
#' @param type String. `"response"` residuals are observed less fitted;
#'   `"pearson"` ones are standardized by the mean and sd of a new measurement
#'   with the same `known_variance`. `"one_step"` ones are the errors of forecasts
#'   from all earlier times, over their sds, and on the transformed scale. Under a
#'   sound model, each output's are uncorrelated in time and have variance 1. They
#'   are `NA` until the past determines the trend, and for censored values.
#'
#'   `"quantile"` residuals are the ones that check a fit. Each is the normal score
#'   of a value in its leave-one-out distribution (see [cross_validate()]), so under
#'   a sound model they are standard normal for any likelihood. A count, an exact zero
#'   or a censored value covers a range of scores, and takes a pseudo-random one that
#'   is the same at every call. Scores stop at about 8 either way.
#' @return As for other models. `fitted()` and `residuals()` have a value for
#'   each observation, on the data's scale: in the order of the rows for long
#'   data, and output by output for wide. Where Student-t noise under a transform
#'   leaves no mean, they use the median. `noise_variance()` gives, for each
#'   output, the variance of its Gaussian or Student-t noise on the transformed
#'   scale (without any nugget), or `NA` for another likelihood.
#' @examples
#' air <- transform(airquality, day = seq_along(Day))
#' joint <- coregp(cbind(log(Ozone), Temp) ~ day, air)
#' coef(joint)
#' noise_variance(joint)
#' anova(update(joint, rank = 0), joint)
#' @name coregp-methods
NULL

#' @rdname coregp-methods
#' @export
coef.coregp <- function(object, ...) {
  check_dots(...)
  object <- check_fit(object, "object")
  trend <- trend_estimates(object)
  shown <- shown_parameters(object)
  rlang::set_names(
    c(parameter_values(object)[shown], trend$value),
    c(object$parameters$label[shown], trend$name)
  )
}

# coregp() leaves out the variances of 1 that only multiply a B.
shown_parameters <- function(fit) {
  table <- described_parameters(fit)
  is_unit <- table$structural & is_kernel_variance(table) & table$value == 1
  # A model that was chosen by rule also leaves out the entries of W and kappa that it does not
  # have.
  is_absent <- table$structural & table$value == 0 & !is.null(fit$frame$choices$leaders)
  which(!(is_unit & fit$frame$builds_kernel) & !is_absent & !declared(table, "is_hidden"))
}

#' @rdname coregp-methods
#' @param fit A `coregp` fit.
#' @export
noise_variance <- function(fit) {
  check_required()
  noise_of(check_any_fit(fit))
}

noise_of <- function(fit) UseMethod("noise_of")

#' @export
noise_of.coregp <- function(fit) {
  vapply(
    fit$likelihoods,
    function(likelihood) {
      if (!family_of(likelihood)$is_additive) {
        return(NA_real_)
      }
      in_core(cpp_response_moments(core_likelihood(likelihood), 0, 0))$variance
    },
    1
  )
}

#' @rdname coregp-methods
#' @export
logLik.coregp <- function(object, ...) {
  check_dots(...)
  object <- check_fit(object, "object")
  model <- object$model
  n <- length(model$y)
  p <- length(object$state$coefficients)
  structure(
    object$state$value + objective_shift(model),
    df = count_identifiable(object) + p,
    nobs = if (model$method == "REML") n - p else n,
    nall = n,
    class = "logLik"
  )
}

#' @rdname coregp-methods
#' @export
nobs.coregp <- function(object, ...) length(measurement_order(check_fit(object, "object")))

#' @rdname coregp-methods
#' @export
fitted.coregp <- function(object, ...) {
  check_dots(...)
  object <- check_fit(object, "object")
  with_excluded(object, fitted_moments(object)$mean)
}

#' @rdname coregp-methods
#' @export
residuals.coregp <- function(object, type = "response", ...) {
  check_dots(...)
  type <- check_choice(type, "type", c("response", "pearson", "one_step", "quantile"))
  object <- check_fit(object, "object")
  rows <- measurements(object)
  if (type == "quantile") {
    return(with_excluded(object, quantile_residuals(object)))
  }
  if (type == "one_step") {
    if (has_hurdles(object)) {
      fail("A hurdle has no one-step residuals.", hint = "Use `cross_validate()`.")
    }
    return(with_excluded(object, one_step_residuals(object)))
  }
  if (type == "response") {
    return(with_excluded(object, rows$observed - fitted_moments(object)$mean))
  }
  moments <- fitted_moments(object, rows$known_variance %||% 0)
  report_infinite_means(object, rows$output[is.infinite(moments$sd)])
  with_excluded(object, (rows$observed - moments$mean) / moments$sd)
}

with_excluded <- function(fit, values) {
  excluded <- fit$frame$excluded
  if (is.null(excluded)) values else stats::naresid(structure(excluded, class = "exclude"), values)
}

# The uncertainty of the parameters, from the posterior or the observed information.

# A direction in which the likelihood is flat gets a standard error of about 30 of its own units.
least_information <- 1e-3

# The fit with its variances just off their lower bounds. Exactly there, a variance has no slope in
# the optimizer's coordinate, and its uncertainty would be lost in the change of scale.
off_boundary <- function(fit) {
  table <- fit$parameters
  values <- parameter_values(fit)
  nudged <- table$role == 2L & !table$held & fit$optimized & is.null(fit$posterior)
  values[nudged] <- pmax(values, table$lower + 1e-10 * table$unit)[nudged]
  with_values(fit, values)
}

# R, with a row for each kernel and likelihood parameter, such that R R' is their covariance on
# their natural scales. `identified` leaves out the moves of W and kappa that do not change any B.
parameter_root <- function(fit, identified = FALSE) {
  draws <- summary_draws(fit)
  if (!is.null(draws)) {
    (draws - rowMeans(draws)) / sqrt(ncol(draws) - 1)
  } else if (!is.null(fit$posterior)) {
    posterior_root(fit)
  } else {
    likelihood_root(fit, identified)
  }
}

likelihood_root <- function(fit, identified) {
  table <- described_parameters(fit)
  free <- !table$held & fit$optimized
  free[profiled_delays(fit)] <- FALSE
  result <- matrix(0, length(free), sum(free))
  if (!any(free)) {
    return(result)
  }
  observed <- observed_information(off_boundary(fit), free)
  spectrum <- eigen(observed$information, symmetric = TRUE)
  variances <- 1 / pmax(abs(spectrum$values), least_information)
  if (identified) {
    is_in_b <- declared(table, "is_per_output") & !declared(table, "is_length")
    in_b <- colSums(spectrum$vectors[is_in_b[free], , drop = FALSE]^2) > 0.9
    variances[in_b & abs(spectrum$values) < 0.05] <- 0
  }
  result[free, ] <- spectrum$vectors * outer(observed$slopes, sqrt(variances))
  result
}

# For each row of `draws`: the median, and a lower and an upper limit. Each side is taken to be half
# of a normal, which allows for skewness and needs far fewer draws than the tails' own quantiles.
central_limits <- function(draws, level) {
  centre <- apply(draws, 1, stats::median)
  sides <- cbind(
    -sqrt(rowMeans(pmin(draws - centre, 0)^2)),
    sqrt(rowMeans(pmax(draws - centre, 0)^2))
  )
  centre + cbind(0, sqrt(2) * stats::qnorm((1 + level) / 2) * sides)
}

# It costs an evaluation or two per parameter, so the last one is remembered.
observed_information <- function(fit, free) {
  key <- list(engine_key(fit), free)
  if (!identical(cache$information_key, key)) {
    forget_engine()
    engine <- resumed_engine(fit)
    on.exit(cpp_engine_release(engine))
    at <- list(
      free = core_parameters(fit$parameters, free),
      values = parameter_values(fit),
      report = progress_bar(fit$control, "Standard errors", sum(free))
    )
    cache$information <- in_core(cpp_information(engine, at, core_settings(fit$control)))
    cache$information_key <- key
  }
  cache$information
}

# Intervals for a quantity that cannot be negative. Well away from zero they are on the log scale;
# near it they become linear, where the log scale would make them endless.
root_interval <- function(estimate, se, level) {
  shift <- boundary_shift(estimate, se)
  step <- stats::qnorm((1 + level) / 2) * se / (estimate + shift)
  step[se == 0] <- 0
  pmax(estimate + (estimate + shift) * expm1(cbind(-step, step)), 0)
}

boundary_shift <- function(distance, se) 2 * se^2 / pmax(distance, 1e-6 * se, 1e-300)

# Intervals for a correlation, through its angle: on Fisher's scale in the interior, and linear in
# the angle near -1 and 1, where Fisher's scale would give the whole range.
correlation_interval <- function(estimate, se, level) {
  angle <- acos(estimate)
  se <- pmin(se / pmax(sin(angle), 1e-12), 10)
  shift <- boundary_shift(pmin(angle, pi - angle), se)
  squeeze <- pi / (pi + 2 * shift)
  inner <- (angle + shift) * squeeze
  step <- stats::qnorm((1 + level) / 2) * se * squeeze / sin(inner)
  ends <- 2 * atan(tan(inner / 2) * exp(cbind(step, -step))) / squeeze - shift
  ends <- unname(cos(pmin(pmax(ends, 0), pi)))
  ends[which(se == 0), ] <- estimate[which(se == 0)]
  ends
}

#' The uncertainty of a fit's parameters
#'
#' For a Bayesian fit both describe the posterior: from its draws, or where it has
#' few or none, from the normal that approximates it. See [priors].
#'
#' Otherwise they come from the curvature of the objective at its maximum. That takes an
#' evaluation or two for each parameter, so with more than 100, exact inference on
#' an exact solver uses the average information, which agrees with it in large
#' samples. Parameters that the fit holds have zero variance, and so do all but
#' the trend under `optimize = FALSE`.
#'
#' Intervals respect their bounds. They are on the log scale for positive
#' parameters, and reach down to zero for a variance that the data cannot tell
#' from zero. They stop at the ends of the range that the fit searches, such as
#' 2.1 and 1000 for a Student-t `df`; the data then set no limit on that side.
#' A delay under a Matérn-1/2 or spherical kernel has a likelihood with
#' corners, so its interval comes from the profile likelihood.
#'
#' `W` and `kappa` are not unique, and their standard errors leave out every
#' change that keeps \eqn{B} the same. Where `W` alone can give an output's variance, a
#' Bayesian fit holds its `kappa` at zero, so that interval has no width. Use
#' [output_correlation()] to say how outputs are related.
#'
#' @param object A `coregp` fit.
#' @param parm Character names or integer positions in `coef(object)`. The
#'   default is all.
#' @param level Number. The confidence level.
#' @param ... Must be empty.
#' @return `vcov()` gives a covariance matrix, and `confint()` a matrix of lower
#'   and upper limits, on the scale of `coef()`.
#' @examples
#' fit <- coregp(y ~ x, two_sines, output = "output")
#' confint(fit, c("length_scale", "noise"))
#' sqrt(diag(vcov(fit)))
#' @export
vcov.coregp <- function(object, ...) {
  check_dots(...)
  object <- check_fit(object, "object")
  names <- names(stats::coef(object))
  shown <- shown_parameters(object)
  own <- seq_along(names) <= length(shown)
  result <- matrix(0, length(names), length(names), dimnames = list(names, names))
  result[own, own] <- tcrossprod(parameter_root(object, identified = TRUE)[shown, , drop = FALSE])
  result[!own, !own] <- trend_estimates(object)$covariance
  for (k in profiled_delays(object)) {
    result[match(k, shown), match(k, shown)] <- (diff(profile_interval(object, k, 0.95)) /
      2 /
      stats::qnorm(0.975))^2
  }
  result
}

#' @rdname vcov.coregp
#' @export
confint.coregp <- function(object, parm, level = 0.95, ...) {
  check_dots(...)
  check_level(level)
  object <- check_fit(object, "object")
  estimate <- stats::coef(object)
  chosen <- seq_along(estimate)
  if (!missing(parm)) {
    chosen <- if (is.numeric(parm)) {
      chosen[parm]
    } else {
      unlist(match_parameters(parm, names(estimate), "parm"))
    }
    if (anyNA(chosen)) fail("`parm` must be positions from 1 to %d.", length(estimate))
  }
  shown <- shown_parameters(object)
  table <- take(object$parameters, shown[chosen])
  se <- sqrt(diag(stats::vcov(object)))[chosen]
  estimate <- estimate[chosen]
  z <- stats::qnorm((1 + level) / 2)
  result <- estimate + outer(se, c(-z, z))
  positive <- which(table$role == 1L)
  result[positive, ] <- (estimate * exp(outer(pmin(se / estimate, 30), c(-z, z))))[positive, ]
  result[positive, 1] <- pmax(result[, 1], pmin(table$lower, estimate))[positive]
  result[positive, 2] <- pmin(result[, 2], pmax(table$upper, estimate))[positive]
  variances <- which(table$role == 2L & se > 0)
  # The optimizer's coordinate for a variance is the root of its excess over the floor.
  floor <- table$lower[variances]
  root <- sqrt(parameter_values(off_boundary(object))[shown[chosen][variances]] - floor)
  result[variances, ] <- root_interval(root, se[variances] / (2 * root), level)^2 +
    outer(floor, 0:1)
  result[variances, 1] <- pmin(result[variances, 1], estimate[variances])
  result[variances, 2] <- pmax(result[variances, 2], estimate[variances])
  drawn <- which(!is.na(table$role) & se > 0 & !is.null(summary_draws(object)))
  if (length(drawn) > 0) {
    result[drawn, ] <- drawn_limits(object, shown[chosen][drawn], level)
  }
  for (k in which(shown[chosen] %in% profiled_delays(object))) {
    result[k, ] <- profile_interval(object, shown[chosen][k], level)
  }
  percent <- format(100 * c(1 - level, 1 + level) / 2, trim = TRUE, scientific = FALSE, digits = 3)
  dimnames(result) <- list(names(estimate), paste(percent, "%"))
  result
}

# For the parameters at `index`, from the posterior's draws. The limits take in the mode.
drawn_limits <- function(fit, index, level) {
  table <- take(described_parameters(fit), index)
  draws <- fit$posterior$draws[index, , drop = FALSE]
  is_logged <- parameter_roles[table$role] != "real"
  floor <- ifelse(declared(table, "is_shape"), table$lower, 0)[is_logged]
  draws[is_logged, ] <- log(draws[is_logged, ] - floor)
  limits <- central_limits(draws, level)[, -1, drop = FALSE]
  limits[is_logged, ] <- pmin(exp(limits[is_logged, ]) + floor, table$upper[is_logged])
  cbind(pmin(limits[, 1], table$value), pmax(limits[, 2], table$value))
}

#' The joint covariance of predictions
#'
#' @param fit A `coregp` fit.
#' @inheritParams predict.coregp
#' @return A matrix with a row and a column for each row of
#'   `predict(fit, newdata, outputs)`. It is on the transformed scale, before any
#'   back-transformation. Repeated rows are separate measurements.
#' @examples
#' fit <- coregp(y ~ x, two_sines, output = "output")
#' predict_covariance(fit, data.frame(x = c(1.1, 1.2)))
#' @export
predict_covariance <- function(fit, newdata = NULL, outputs = NULL, type = "response", ...) {
  check_dots(...)
  check_required()
  type <- check_choice(type, "type", prediction_types)
  covariance_of(check_any_fit(fit), newdata, outputs, type)
}

covariance_of <- function(fit, newdata, outputs, type) UseMethod("covariance_of")

#' @export
covariance_of.coregp <- function(fit, newdata, outputs, type) {
  none <- rep("none", length(fit$outputs))
  check_size <- function(n) {
    is_plain <- length(component_weights(fit)) == 1 &&
      (type == "latent" || all(is_linear_output(fit, seq_along(fit$outputs), none)))
    check_joint_size(fit, n, n, "A covariance matrix", if (is_plain) 3 else 6)
  }
  rows <- new_query(fit, newdata, outputs, check_size = check_size)$rows
  if (type != "latent" && any(has_gate(fit, rows))) {
    return(hurdle_covariance(fit, rows, type))
  }
  rows <- with_replicates(rows, fit$model, type == "response", joint = TRUE)
  joint_covariance(fit, rows, type, none)
}

# A joint result of `n` rows holds some `copies` of itself, and the rows' design in full.
check_joint_size <- function(fit, n, columns, what, copies) {
  trend <- 6 * length(fit$model$trend$prior_precision)
  check_matrix_size(n, columns, fit$control, what, copies + trend / max(columns, 1))
}

# The covariance of rows whose replicates are set, after the inverse of `transforms`. Through a
# nonlinear mean it is a power series in the latent correlation (Mehler's formula).
joint_covariance <- function(fit, rows, type, transforms) {
  prepared <- core_rows(fit$model, rows)
  known <- prepared$known
  if (!any(known)) {
    return(matrix(NA_real_, length(known), length(known)))
  }
  rows <- take(rows, known)
  is_linear <- type == "latent" || all(is_linear_output(fit, unique(rows$output), transforms))
  joint <- latent_covariance(fit, prepared$core, needs_means = !is_linear)
  covariance <- joint$covariance
  latent <- with_row_details(joint$latent, rows)
  if (type == "expected" && !is_linear) {
    latent$nugget <- nugget_mixture(fit, rows)
  }
  each <- function(summarize) by_predictive(fit, rows$output, latent, summarize, transforms)
  if (!is_linear) {
    coefficients <- each(function(predictive, i) {
      terms <- hermite_coefficients(predictive)
      rlang::set_names(matrix_columns(terms), seq_len(ncol(terms)))
    })
    covariance <- mehler_series(do.call(cbind, unname(coefficients)), covariance)
  }
  if (type == "response") {
    diag(covariance) <- each(function(predictive, i) response_moments(predictive))$sd^2
  }
  if (all(known)) covariance else spread_out(t(spread_out(covariance, known)), known)
}

# The `covariance` of the latent values at `core` rows: the components' mean covariance, plus the
# covariance of their means. `latent` is as from latent_mixture(), but has means of zero where
# nothing needs them.
latent_covariance <- function(fit, core, needs_means) {
  weights <- component_weights(fit)
  is_mixed <- length(weights) > 1
  parts <- vector("list", length(weights))
  for (k in seq_along(weights)) {
    own <- call_engine(fit, cpp_covariance, core, component = k)
    parts[[k]] <- list(mean = numeric(nrow(own)), variance = diag(own))
    if (needs_means || is_mixed) {
      parts[[k]]$mean <- c(predict_components(fit, core, k)[[1]]$mean) + core$offset
    }
    covariance <- if (!is_mixed) own else weights[k] * own + if (k > 1) covariance else 0
  }
  latent <- new_mixture(parts, weights)
  if (is_mixed) {
    deviations <- sqrt(latent$weight) * (latent$mean - mixture_mean(latent, "mean"))
    covariance <- covariance + tcrossprod(deviations)
  }
  list(covariance = covariance, latent = latent)
}

mehler_series <- function(coefficients, covariance) {
  squares <- coefficients^2
  matters <- colSums(squares > 1e-12 * rowSums(squares), na.rm = TRUE) > 0
  orders <- seq_len(max(1, which(matters)))
  in_core(cpp_mehler_series(coefficients[, orders, drop = FALSE], covariance))
}

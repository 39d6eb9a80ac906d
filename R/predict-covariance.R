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
  fit <- check_fit(fit)
  rows <- new_query(fit, newdata, outputs)$rows
  check_matrix_size(length(rows$output), length(rows$output), fit$control, "A covariance matrix")
  rows <- with_replicates(rows, fit$model, type == "response", joint = TRUE)
  joint_covariance(fit, rows, type, rep("none", length(fit$outputs)))
}

# The covariance of rows whose replicates are set, after the inverse of `transforms`. Through a
# nonlinear mean it is a power series in the latent correlation (Mehler's formula).
joint_covariance <- function(fit, rows, type, transforms) {
  prepared <- core_rows(fit$model, rows)
  covariance <- if (any(prepared$known)) {
    call_engine(fit, cpp_covariance, prepared$core)
  } else {
    diag(0)
  }
  rows <- take(rows, prepared$known)
  channels <- lapply(seq_along(fit$outputs), function(p) channel_of(fit, p, transforms[p]))
  is_linear <- type == "latent" || all(vapply(channels[unique(rows$output)], `[[`, NA, "is_linear"))
  latent <- list(mean = numeric(nrow(covariance)), variance = diag(covariance))
  if (!is_linear) {
    latent$mean <- latent_moments(fit, rows)$mean
  }
  nugget <- if (type == "expected") nugget_variance(fit, rows) else numeric(nrow(covariance))
  if (!is_linear) {
    coefficients <- matrix(0, nrow(covariance), 30)
    for (p in unique(rows$output)) {
      i <- which(rows$output == p)
      coefficients[i, ] <- hermite_coefficients(channels[[p]], take(latent, i), nugget[i])
    }
    covariance <- mehler_series(coefficients, covariance)
  }
  if (type == "response") {
    diag(covariance) <- by_output(fit, rows$output, function(p, i) {
      response_moments(channels[[p]], take(latent, i))
    })$sd^2
  }
  if (all(prepared$known)) {
    covariance
  } else {
    spread_out(t(spread_out(covariance, prepared$known)), prepared$known)
  }
}

mehler_series <- function(coefficients, covariance) {
  correlation <- covariance / tcrossprod(pmax(sqrt(diag(covariance)), 1e-150))
  squares <- coefficients^2
  matters <- colSums(squares > 1e-12 * rowSums(squares), na.rm = TRUE) > 0
  result <- 0
  for (k in rev(seq_len(max(1, which(matters))))) {
    result <- correlation * (result + tcrossprod(coefficients[, k]))
  }
  result
}

# The log of a fit's marginal likelihood, on the data's scale, by Laplace's approximation. A fit
# that estimated no parameters needs none.
log_evidence <- function(fit) log_likelihood_at_mode(fit) + log_parameter_volume(fit)

# With the trend integrated out under a proper prior, so that any two models can be compared.
log_likelihood_at_mode <- function(fit) {
  model <- fit$model
  # REML has integrated over the trend without the constant of a proper prior.
  trend <- if (model$method == "REML") {
    sds <- rep(2.5 * output_scales(fit), diff(model$trend$first))
    has_prior <- model$trend$prior_precision > 0
    sum(stats::dnorm(
      0,
      sd = replace(sds, has_prior, model$trend$prior_precision[has_prior]^-0.5),
      log = TRUE
    ))
  }
  sum(fit$state$value, trend, log_jacobian(model, model$observations))
}

# The prior density at the mode, times the volume of the normal that matches the posterior there.
log_parameter_volume <- function(fit) {
  posterior <- fit$posterior
  if (is.null(posterior)) {
    return(0)
  }
  prior <- posterior$prior$prior
  # Each factor of the prior scales one coordinate of its own.
  constants <- c(
    stats::dt(0, prior$df, log = TRUE),
    log(prior$weight[prior$factor == prior$coordinate])
  )
  posterior$log_prior +
    sum(constants) +
    (length(prior$df) * log(2 * pi) - posterior_axes(fit, 0)$log_determinant) / 2
}

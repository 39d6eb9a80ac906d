# The predictive distribution of one output at some rows: a latent mixture (R/predict-mixture.R), a
# likelihood for each of its components, and a transform.
#
# Probabilities come from the mixture itself. Means and sds come from the normal that matches it,
# with the likelihood's parameters averaged. That is exact where the output is linear in the latent
# value. Elsewhere, the exact mean would be infinite or ruled by the widest component.

prediction_types <- c("response", "latent", "expected")

#   normal      the matched normal of each row
#   varying     the variance of any noise that varies, by row and component. The likelihoods then
#               have none, and `latent` holds it apart, as it does a nugget.
#   core        the likelihood of each component, for C++, with any `trials` of each row
#   likelihood  the one with their average parameters
#   noises      the variance of each component's additive noise, or zeros
#   scatter     for each row, the average variance that noise, and a nugget that `latent` holds
#               apart, add before the inverse link or transform
#   rate, shift that inverse is exp(rate f) - shift, unless `rate` is NULL
new_predictive <- function(fit, p, latent, transform = fit$model$transforms[p]) {
  likelihood <- fit$likelihoods[[p]]
  family <- family_of(likelihood)
  values <- likelihood_components(fit, p)
  core <- core_likelihood(likelihood, values)
  if (!is.null(fit$posterior$mixture)) {
    averages <- core$values^core$powers %*% component_weights(fit)
    likelihood$values[seq_along(averages)] <- as.list(c(averages)^(1 / core$powers))
  }
  varying <- NULL
  if (!is.null(likelihood$noise_effects)) {
    varying <- varying_noise(values, latent$noise_covariates)
    latent$nugget <- (latent$nugget %||% 0) + varying
    core$values[] <- likelihood$values$variance <- 0
  }
  core$trials <- if (family$has_trials) c(latent$trials)
  noises <- numeric(ncol(core$values))
  if (family$is_additive) {
    noises <- in_core(cpp_response_moments(core, noises, noises))$variance
  }
  rate <- transforms[[transform]]$rate %||% if (family$link == "log") 1
  # The exponential of a t variable has no mean.
  is_unbounded <- any(is.infinite(noises)) || (!is.null(rate) && family$is_heavy_tailed)
  scatter <- if (is_unbounded) rep(Inf, nrow(latent$weight)) else c(latent$weight %*% noises)
  list(
    output = p,
    latent = latent,
    varying = varying,
    normal = matched_normal(latent),
    family = family,
    core = core,
    likelihood = likelihood,
    noises = noises,
    scatter = if (is.null(latent$nugget)) scatter else scatter + mixture_mean(latent, "nugget"),
    transform = transforms[[transform]],
    is_linear = transform == "none" && family$is_additive,
    rate = rate,
    shift = transforms[[transform]]$shift %||% 0,
    control = fit$control
  )
}

# The mixture that the likelihoods apply to.
measured_latent <- function(predictive) {
  latent <- predictive$latent
  if (!is.null(predictive$varying)) {
    latent$variance <- latent$variance + predictive$varying
  }
  latent
}

# The values of output p's likelihood, with a column for each component.
likelihood_components <- function(fit, p) {
  own <- as.double(unlist(fit$likelihoods[[p]]$values))
  values <- fit$posterior$mixture$values
  if (is.null(values)) {
    return(matrix(own))
  }
  rows <- which(fit$parameters$output == p)
  values[rows[seq_along(own) + length(rows) - length(own)], , drop = FALSE]
}

is_linear_output <- function(fit, p, transforms) {
  transforms[p] == "none" & families_are(fit$likelihoods[p], "is_additive")
}

# Applies summarize(predictive, rows of its output) to each output, as by_output() does.
by_predictive <- function(fit, output, latent, summarize, transforms = fit$model$transforms) {
  by_output(fit, output, function(p, i) {
    own <- if (length(i) == length(output)) latent else take(latent, i)
    summarize(new_predictive(fit, p, own, transforms[p]), i)
  })
}

# Applies summarize(p, rows of that output) and weaves the resulting columns together.
by_output <- function(fit, output, summarize) {
  if (length(output) == 1 && !is.na(output)) {
    return(summarize(output, 1L))
  }
  groups <- rows_by_output(output, length(fit$outputs))
  present <- c(which(lengths(groups) > 0), if (all(lengths(groups) == 0)) 1L)
  if (length(groups[[present[1]]]) == length(output)) {
    return(summarize(present[1], groups[[present[1]]]))
  }
  result <- list()
  for (p in present) {
    columns <- summarize(p, groups[[p]])
    for (name in names(columns)) {
      if (is.null(result[[name]])) {
        result[[name]] <- rep(NA_real_, length(output))
      }
      result[[name]][groups[[p]]] <- columns[[name]]
    }
  }
  result
}

# A list of `mean`, `sd`, `median`, `lower`, `upper` and, with a threshold, `exceedance`, for the
# `type`, `level` and `threshold` of a request. A response's latent mixture includes the nugget.
summarize_predictive <- function(predictive, request) {
  level <- request$level
  threshold <- request$threshold[[predictive$output]]
  if (is_gated(predictive) && request$type != "latent") {
    summarize <- if (request$type == "response") {
      summarize_hurdle_response
    } else {
      summarize_hurdle_expected
    }
    summarize(predictive, level, threshold)
  } else if (request$type == "response") {
    summarize_response(predictive, level, threshold)
  } else if (request$type == "latent" || predictive$is_linear) {
    summarize_normals(predictive$latent, level, threshold, predictive$control, predictive$normal)
  } else {
    summarize_expected(predictive, level, threshold)
  }
}

summarize_response <- function(predictive, level, threshold) {
  transform <- predictive$transform
  limit <- if (!is.null(threshold)) transform$forward(threshold)
  result <- probability_columns(
    predictive$core,
    measured_latent(predictive),
    level,
    limit,
    predictive$control
  )
  quantiles <- names(interval_probabilities(level))
  result[quantiles] <- lapply(result[quantiles], transform$inverse)
  c(response_moments(predictive), result)
}

# The mean and sd of a measurement.
response_moments <- function(predictive) {
  normal <- predictive$normal
  moments_at(predictive, normal$mean, normal$variance + predictive$scatter)
}

# The same, where the argument of the inverse link or transform has this mean and variance.
moments_at <- function(predictive, mean, variance) {
  variance <- rep_len(variance, length(mean)) + 0 * mean
  if (!predictive$family$is_additive) {
    core <- core_likelihood(predictive$likelihood)
    core$trials <- predictive$core$trials
    moments <- in_core(cpp_response_moments(core, mean, variance))
    return(list(mean = moments$mean, sd = sqrt(moments$variance)))
  }
  if (!predictive$is_linear && any(is.infinite(variance))) {
    return(list(mean = variance, sd = variance))
  }
  predictive$transform$moments(mean, variance)
}

# `output` holds the outputs of results that are infinite.
report_infinite_means <- function(fit, output) {
  if (length(output) == 0) {
    return()
  }
  has_none <- families_are(fit$likelihoods, "is_heavy_tailed") & fit$model$transforms != "none"
  for (p in intersect(which(has_none), output)) {
    caution(
      "Output %s has no mean or sd: Student-t noise on the %s scale makes them infinite.",
      quoted(fit$outputs[p]),
      fit$model$transforms[p],
      hint = "Use the `median` and interval of a single \"response\", or `type = \"latent\"`.",
      class = "coregp_infinite_mean_warning"
    )
  }
}

# The log density of `values` (observations' fields), on the data's scale. `latent` includes the
# nugget.
log_density <- function(fit, values, latent) {
  density <- function(predictive, own) {
    data <- core_data(model_response(own, fit$model, fit$likelihoods, predictive$output), own)
    own$output <- rep(predictive$output, length(own$observed))
    in_core(cpp_response_density(predictive$core, measured_latent(predictive), data)) +
      log_jacobian(fit$model, own)
  }
  by_predictive(fit, values$output, latent, function(predictive, i) {
    own <- take(values[value_fields], i)
    if (is_gated(predictive)) {
      list(value = hurdle_log_density(predictive, own, density))
    } else {
      list(value = density(predictive, own))
    }
  })$value
}

# Of a measurement at each observation, with a nugget of its own. The median stands in for a mean
# that does not exist.
fitted_moments <- function(fit, known_variance = 0) {
  rows <- measurements(fit)
  latent <- latent_mixture(fit, with_replicates(rows, fit$model, FALSE), nugget_apart = TRUE)
  latent$variance <- latent$variance + known_variance
  by_predictive(fit, rows$output, latent, function(predictive, i) {
    moments <- if (is_gated(predictive)) {
      hurdle_moments(given_presence(predictive))
    } else {
      response_moments(predictive)
    }
    endless <- is.infinite(moments$mean)
    moments$mean[endless] <- predictive$transform$inverse(predictive$normal$mean[endless])
    moments
  })
}

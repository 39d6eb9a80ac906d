# From a normal latent value, `latent` = list(mean, variance), to what users ask about.

prediction_types <- c("response", "latent", "expected")

interval_probabilities <- function(level) {
  c(median = 0.5, lower = (1 - level) / 2, upper = (1 + level) / 2)
}

# How one output's measurements come from its latent value.
channel_of <- function(fit, p, transform = fit$model$transforms[p]) {
  likelihood <- fit$likelihoods[[p]]
  list(
    core = core_likelihood(likelihood),
    transform = transforms[[transform]],
    is_linear = transform == "none" && support_of(likelihood) == "real",
    # The exponential of a t variable has no mean.
    is_unbounded = transform == "log" && likelihood$family == "student_t",
    is_transformed = transform != "none"
  )
}

response_moments <- function(channel, latent) {
  moments <- in_core(cpp_response_moments(channel$core, latent))
  variance <- if (channel$is_unbounded) moments[, 2] + Inf else moments[, 2]
  if (channel$is_transformed && any(is.infinite(variance))) {
    return(list(mean = variance, sd = variance))
  }
  channel$transform$moments(moments[, 1], variance)
}

# `output` holds the outputs of results that are infinite.
report_infinite_means <- function(fit, output) {
  has_none <- family_names(fit$likelihoods) == "student_t" & fit$model$transforms != "none"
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

# The mean of a measurement given the noise-free process `f`.
expected_value <- function(channel, f, nugget) {
  response_moments(channel, list(mean = f, variance = rep_len(nugget, length(f))))$mean
}

# The first `order` coefficients of that mean in orthonormal Hermite polynomials of the standardized
# process, after the constant: their squares sum to its variance.
hermite_coefficients <- function(channel, latent, nugget, order = 30L) {
  rule <- cpp_gauss_hermite(40L)
  polynomials <- matrix(1, nrow(rule), order + 1L)
  polynomials[, 2] <- rule[, 1]
  for (k in seq_len(order - 1L)) {
    polynomials[, k + 2] <- (rule[, 1] * polynomials[, k + 1] - sqrt(k) * polynomials[, k]) /
      sqrt(k + 1)
  }
  values <- expected_value(
    channel,
    c(latent$mean + outer(sqrt(latent$variance), rule[, 1])),
    nugget
  )
  values <- matrix(values, ncol = nrow(rule))
  (values - values[, nrow(rule) / 2]) %*% (rule[, 2] * polynomials[, -1])
}

# A list of `mean`, `sd`, `median`, `lower`, `upper` and, with a threshold, `exceedance`. For a
# response, `latent` includes the nugget; otherwise `nugget` is its variance.
summarize_output <- function(channel, latent, type, level, threshold = NULL, nugget = 0) {
  probabilities <- interval_probabilities(level)
  if (type == "response") {
    quantiles <- lapply(probabilities, function(p) {
      channel$transform$inverse(in_core(cpp_response_quantile(channel$core, latent, p)))
    })
    exceedance <- if (!is.null(threshold)) {
      list(
        exceedance = 1 -
          in_core(cpp_response_cdf(channel$core, latent, channel$transform$forward(threshold)))
      )
    }
    return(c(response_moments(channel, latent), quantiles, exceedance))
  }
  sd <- sqrt(latent$variance)
  result <- c(
    list(mean = latent$mean, sd = sd),
    lapply(probabilities, function(p) latent$mean + stats::qnorm(p) * sd)
  )
  if (type == "expected" && !channel$is_linear) {
    result[names(probabilities)] <- lapply(
      result[names(probabilities)],
      expected_value,
      channel = channel,
      nugget = nugget
    )
    result$mean <- response_moments(
      channel,
      list(mean = latent$mean, variance = latent$variance + nugget)
    )$mean
    result$sd <- expected_sd(channel, latent, nugget, result$mean)
    result$sd[is.infinite(result$mean)] <- Inf
    if (!is.null(threshold)) threshold <- invert_expected(channel, threshold, nugget)
  }
  if (!is.null(threshold)) {
    result$exceedance <- stats::pnorm(threshold, latent$mean, sd, lower.tail = FALSE)
  }
  result
}

expected_sd <- function(channel, latent, nugget, mean) {
  is_exponential <- identical(channel$transform$inverse, exp) ||
    families[[channel$core$family]]$support == "count"
  if (is_exponential) {
    return(mean * sqrt(expm1(latent$variance)))
  }
  sqrt(rowSums(hermite_coefficients(channel, latent, nugget)^2))
}

# The latent value at which the mean of a measurement is `target`, by bisection.
invert_expected <- function(channel, target, nugget) {
  if (is.na(target)) {
    return(NA_real_)
  }
  distinct <- unique(nugget)
  low <- rep(-150, length(distinct))
  high <- -low
  for (step in 1:60) {
    middle <- (low + high) / 2
    is_above <- !(expected_value(channel, sinh(middle), distinct) <= target) %in% TRUE
    high[is_above] <- middle[is_above]
    low[!is_above] <- middle[!is_above]
  }
  sinh(high)[match(nugget, distinct)]
}

# Applies summarize(p, rows of that output) and weaves the resulting columns together.
by_output <- function(fit, output, summarize) {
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

# The log density of `values` (observations' fields), on the data's scale. `latent` includes the
# nugget.
log_density <- function(fit, values, latent) {
  density <- by_output(fit, values$output, function(p, i) {
    own <- take(values[value_fields], i)
    y <- model_response(own, fit$model, fit$likelihoods, p)
    likelihood <- core_likelihood(fit$likelihoods[[p]])
    list(value = in_core(cpp_response_density(likelihood, take(latent, i), core_data(y, own))))
  })
  density$value + log_jacobian(fit$model, values)
}

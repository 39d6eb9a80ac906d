# Predictions of a hurdle output: zero, or with probability plogis(g) an amount whose mean is
# proportional to exp(f). In each component of a mixture, the gate's g and the amount's f are
# jointly normal; see R/likelihood-hurdle.R.
#
# The latent mixture of f then also holds `gate_mean`, `gate_variance` and `gate_covariance`.

gate_fields <- c("gate_mean", "gate_variance", "gate_covariance")

# A gate with this logit is open, to the last digit. The rows of other outputs have it.
always_open <- 50

with_open_gates <- function(latent) {
  replace(latent, gate_fields, lapply(c(always_open, 0, 0), array, dim(latent$mean)))
}

with_gates <- function(latent, fit, rows) {
  if (length(fit$likelihoods) == 1) {
    return(latent)
  }
  gated <- which(has_gate(fit, rows) & !is.na(latent$mean[, 1]))
  # Terms are of the latent process alone.
  if (length(gated) == 0 || !is.null(fit$model$parts)) {
    return(latent)
  }
  latent <- with_open_gates(latent)
  both <- with_gate_rows(take(rows, gated), fit$likelihoods, fit$model$output_column)
  latent$gate_mean[gated, ] <- latent_tile(fit, take(both, -seq_along(gated)), FALSE)$mean
  core <- core_rows(fit$model, both)$core
  # A call costs an approximate solver as much as a few evaluations.
  blocks <- in_blocks(length(gated), if (solver_abilities(fit)$is_exact) 200L else 800L)
  for (k in seq_len(ncol(latent$mean))) {
    for (i in blocks) {
      pairs <- take(core, c(i, length(gated) + i))
      covariance <- call_engine(fit, cpp_covariance, pairs, component = k)
      gate <- length(i) + seq_along(i)
      latent$gate_variance[gated[i], k] <- covariance[cbind(gate, gate)]
      latent$gate_covariance[gated[i], k] <- covariance[cbind(gate, seq_along(i))]
    }
  }
  latent
}

# `latent` is of each observation without its measurement. This makes it that of the measurement's
# amount and gate together, from what is known of the pair with the measurement.
with_left_out_gates <- function(latent, fit) {
  if (!has_hurdles(fit)) {
    return(latent)
  }
  parts <- measurement_parts(fit)
  gated <- which(!is.na(parts$gate))
  seen <- latent_mixture(fit, take(as_measured(fit), gated))
  gate <- take(latent, parts$gate[gated])
  amount <- take(latent, parts$amount[gated])
  # Leaving out two values changes only the diagonal of the pair's precision.
  coupling <- seen$gate_covariance /
    pmax(seen$variance * seen$gate_variance - seen$gate_covariance^2, 1e-300)
  product <- amount$variance * gate$variance
  covariance <- 2 * coupling * product / (1 + sqrt(pmax(1 + 4 * coupling^2 * product, 1)))
  # A zero says nothing of the amount, so leaving it out keeps the amount's regression on the gate.
  zero <- is.na(parts$amount[gated])
  slope <- seen$gate_covariance / pmax(seen$gate_variance, 1e-300)
  amount$mean[zero, ] <- (seen$mean + slope * (gate$mean - seen$gate_mean))[zero, ]
  amount$variance[zero, ] <- (seen$variance + slope^2 * (gate$variance - seen$gate_variance))[
    zero,
  ]
  covariance[zero, ] <- (slope * gate$variance)[zero, ]

  latent <- with_open_gates(latent)
  pair <- list(amount$mean, amount$variance, gate$mean, gate$variance, covariance)
  fields <- c("mean", "variance", gate_fields)
  for (k in seq_along(fields)) {
    latent[[fields[k]]][gated, ] <- pair[[k]]
  }
  latent
}

# Whether some fold has a hurdle's measurement and another, which with_left_out_gates() cannot do.
joins_hurdles <- function(fit, fold) {
  has_hurdles(fit) && anyDuplicated(fold[measurement_order(fit)]) > 0
}

is_gated <- function(predictive) {
  is_hurdle(predictive$likelihood) && !is.null(predictive$latent$gate_mean)
}

# The mean and sd of plogis(g), once its normal is weighted by exp(tilt f).
gate_moments <- function(latent, tilt) {
  logit_normal_moments(
    latent$gate_mean + tilt * latent$gate_covariance,
    sqrt(latent$gate_variance)
  )
}

# The predictive distribution of the amount, given that there is one, with the chance of that as its
# `presence`. Each component is the normal under which the amount has its exact mean and variance.
given_presence <- function(predictive) {
  latent <- predictive$latent
  rate <- predictive$rate
  logs <- lapply(0:2, function(k) log(pmax(gate_moments(latent, k * rate)$mean, 1e-300)))
  narrowing <- pmax((logs[[3]] - 2 * logs[[2]] + logs[[1]]) / rate^2, -latent$variance)
  latent$mean <- latent$mean + (logs[[2]] - logs[[1]]) / rate - rate * narrowing / 2
  latent$variance <- latent$variance + narrowing
  joint <- latent$weight * exp(logs[[1]])
  latent$weight <- joint / rowSums(joint)
  predictive[c("latent", "normal")] <- list(latent, matched_normal(latent))
  predictive$presence <- pmin(rowSums(joint), 1)
  predictive
}

# The mean and sd of a measurement, from given_presence().
hurdle_moments <- function(amount) {
  own <- response_moments(amount)
  chance <- amount$presence
  list(mean = chance * own$mean, sd = sqrt(chance * (own$sd^2 + (1 - chance) * own$mean^2)))
}

summarize_hurdle_response <- function(predictive, level, threshold) {
  amount <- given_presence(predictive)
  probabilities <- interval_probabilities(level)
  among_amounts <- 1 - outer(1 / amount$presence, 1 - probabilities)
  is_zero <- !is.na(among_amounts) & among_amounts <= 0
  z <- matrix(0, nrow(is_zero), ncol(is_zero))
  z[which(among_amounts > 0)] <- stats::qnorm(among_amounts[which(among_amounts > 0)])
  settings <- core_settings(amount$control)
  quantiles <- in_core(cpp_response_quantiles(amount$core, amount$latent, z, settings))
  quantiles <- replace(amount$transform$inverse(quantiles), is_zero & !is.na(quantiles), 0)
  result <- c(
    hurdle_moments(amount),
    rlang::set_names(matrix_columns(quantiles), names(probabilities))
  )
  if (!is.null(threshold)) {
    limit <- amount$transform$forward(threshold)
    above <- 1 - in_core(cpp_response_cdf(amount$core, amount$latent, limit))
    result$exceedance <- above * if (isTRUE(threshold < 0)) 1 else amount$presence
  }
  result
}

# Of plogis(g) times the mean amount.
summarize_hurdle_expected <- function(predictive, level, threshold) {
  limit <- if (!is.null(threshold)) log(max(threshold, 0))
  result <- summarize_normals(log_expected(predictive), level, limit, predictive$control)
  quantiles <- names(interval_probabilities(level))
  result[quantiles] <- lapply(result[quantiles], exp)
  replace(result, c("mean", "sd"), expected_hurdle_moments(predictive))
}

# The mean and sd of plogis(g) times the mean amount.
expected_hurdle_moments <- function(predictive) {
  rate <- predictive$rate
  mean <- hurdle_moments(given_presence(predictive))$mean
  latent <- predictive$latent
  centre <- mixture_mean(latent, "gate_mean")
  apart <- latent$gate_mean - centre
  latent$gate_variance <- latent$gate_variance + apart^2
  latent$gate_covariance <- latent$gate_covariance + apart * (latent$mean - predictive$normal$mean)
  matched <- lapply(rlang::set_names(gate_fields), mixture_mean, latent = latent)
  second <- gate_moments(matched, 2 * rate)
  ratio <- (second$mean^2 + second$sd^2) / pmax(gate_moments(matched, rate)$mean^2, 1e-300)
  list(mean = mean, sd = mean * sqrt(pmax(exp(rate^2 * predictive$normal$variance) * ratio - 1, 0)))
}

# The log of the expected value, as a mixture of normals. Most of the variance of g goes into a grid
# of values. Over the rest, log(plogis(g)) is nearly straight.
log_expected <- function(predictive, rest = 0.1) {
  latent <- at_average_scatter(predictive)
  rate <- predictive$rate
  nodes <- seq(-4.5, 4.5, by = 0.5)
  weights <- proportions(stats::dnorm(nodes))
  spread <- sqrt((1 - rest) * latent$gate_variance)
  loading <- (1 - rest) * latent$gate_covariance / pmax(spread, 1e-150)
  parts <- Map(
    function(z, weight) {
      g <- latent$gate_mean + spread * z
      slope <- stats::plogis(-g)
      log_chance <- stats::plogis(g, log.p = TRUE) -
        rest * latent$gate_variance * stats::dlogis(g) / 2
      list(
        mean = rate * (latent$mean + loading * z + rate * predictive$scatter / 2) + log_chance,
        variance = pmax(
          rate^2 *
            (latent$variance - loading^2) +
            rest * slope * (slope * latent$gate_variance + 2 * rate * latent$gate_covariance),
          0
        ),
        weight = weight * latent$weight
      )
    },
    nodes,
    weights
  )
  do.call(Map, c(list(cbind), parts))
}

# `density(predictive, values)` gives the log density of amounts.
hurdle_log_density <- function(predictive, values, density) {
  amount <- given_presence(predictive)
  is_zero <- values$observed == 0
  values$observed[is_zero] <- 1
  ifelse(is_zero, log1p(-amount$presence), log(amount$presence) + density(amount, values))
}

# As draw_rows(), with each hurdle's amount multiplied by its gate.
draw_measurements <- function(fit, rows, nsim, type) {
  gated <- which(has_gate(fit, rows))
  if (type == "latent" || length(gated) == 0) {
    return(draw_rows(fit, rows, nsim, type))
  }
  own <- seq_along(rows$output)
  draws <- draw_rows(
    fit,
    with_gate_rows(rows, fit$likelihoods, fit$model$output_column),
    nsim,
    type
  )
  draws[gated, ] <- draws[gated, ] * draws[-own, ]
  draws[own, , drop = FALSE]
}

# The joint distribution of several products has no closed form, so it is described by draws. They
# are the same at every call. `reduce(draws)` gives the columns to keep of some.
repeatable_draws <- function(fit, rows, type, reduce = identity) {
  n <- max(length(rows$output), 1)
  count <- min(max(4e6 %/% n, 1000), 10000)
  batches <- lengths(in_blocks(count, max(4e6 %/% n, 20)))
  withr::with_seed(
    1,
    do.call(
      cbind,
      lapply(batches, function(nsim) reduce(draw_measurements(fit, rows, nsim, type)))
    ),
    .rng_kind = "Mersenne-Twister",
    .rng_normal_kind = "Inversion",
    .rng_sample_kind = "Rejection"
  )
}

# The columns of predict() for the averages of `groups` of rows, in which they have the `shares`.
# The means are exact. A few large draws can spoil a variance, but they spoil the rows' own
# variances alike, and those are known. So the draws say only how the average's variance compares
# with their sum.
summarize_hurdle_averages <- function(fit, rows, groups, predictive, request) {
  group <- rep(seq_along(groups), lengths(groups))
  rows <- take(rows, unlist(groups))
  weight <- rows$share / lengths(groups)[group]
  total <- function(x) unname(rowsum(x, group))
  own <- if (request$type == "expected") {
    expected_hurdle_moments(predictive)
  } else {
    hurdle_moments(given_presence(predictive))
  }
  mean <- c(total(weight * own$mean))
  sums <- repeatable_draws(fit, rows, request$type, function(draws) {
    rbind(total(weight * draws), total((weight * (draws - own$mean))^2))
  })
  draws <- sums[seq_along(groups), , drop = FALSE]
  apart <- rowSums(sums[-seq_along(groups), , drop = FALSE])
  inflation <- rowSums((draws - mean)^2) / pmax(apart, 1e-300)
  quantile <- function(p) apply(draws, 1, stats::quantile, p, na.rm = TRUE, names = FALSE)
  result <- c(
    list(mean = mean, sd = sqrt(inflation * c(total((weight * own$sd)^2)))),
    lapply(interval_probabilities(request$level), quantile)
  )
  threshold <- request$threshold[[predictive$output]]
  if (!is.null(threshold)) {
    result$exceedance <- rowMeans(draws > threshold)
  }
  result
}

# The covariance of rows of which some are a hurdle's. The variances are exact.
hurdle_covariance <- function(fit, rows, type) {
  fit$model$transforms[is.na(gate_outputs(fit$likelihoods))] <- "none"
  sd <- predict_in_tiles(fit, rows, list(type = type, level = 0.5))$sd
  draws <- repeatable_draws(fit, rows, type)
  draws <- draws - rowMeans(draws)
  tcrossprod(draws * sd / pmax(sqrt(rowSums(draws^2)), 1e-300))
}

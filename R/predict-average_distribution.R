# The distribution of an average that is not linear in the latent values, from `moments`: its `mean`
# and `variance`, a list of the `means` of its rows, their mean `trials`, and whether their weights
# are all alike (`is_even`).

# The columns of predict(), by the law that the output's transform or likelihood names.
summarize_by_law <- function(predictive, moments, request) {
  law <- predictive$transform$average %||% predictive$family$averages[[request$type]]
  threshold <- request$threshold[[predictive$output]]
  columns <- c("median", "lower", "upper", if (!is.null(threshold)) "exceedance")
  known <- is.finite(moments$variance)
  values <- if (any(known)) {
    average_laws[[law]](take(moments, known), request$level, threshold, predictive)
  }
  c(
    list(mean = moments$mean, sd = sqrt(moments$variance)),
    lapply(rlang::set_names(columns), function(name) spread_out(as.double(values[[name]]), known))
  )
}

# Each gives the quantiles, and any exceedance, of a distribution with those moments.
average_laws <- list(
  lognormal = function(moments, level, threshold, predictive) {
    shift <- predictive$shift
    mean <- moments$mean + shift
    variance <- log1p((sqrt(moments$variance) / pmax(mean, 1e-300))^2)
    summarize_standard(
      function(p, ...) stats::qlnorm(p, ...) - shift,
      function(q, ...) stats::plnorm(q + shift, ...),
      list(log(mean) - variance / 2, sqrt(variance)),
      level,
      threshold
    )
  },
  beta = function(moments, level, threshold, predictive) {
    trials <- pmax(moments$trials, 1e-100)
    mean <- moments$mean / trials
    size <- pmin(pmax(mean * (1 - mean) * trials^2 / moments$variance - 1, 1e-2, na.rm = TRUE), 1e8)
    shape <- list(mean * size, (1 - mean) * size)
    summarize_standard(
      function(p, ...) trials * stats::qbeta(p, ...),
      function(q, ...) stats::pbeta(q / trials, ...),
      shape,
      level,
      threshold
    )
  },
  same_family = function(moments, level, threshold, predictive) {
    through_totals(summarize_family_total, moments, level, threshold, predictive)
  },
  one_factor = function(moments, level, threshold, predictive) {
    through_successes(summarize_binary_total, moments, level, threshold, predictive)
  },
  binomial = function(moments, level, threshold, predictive) {
    through_successes(summarize_binomial_total, moments, level, threshold, predictive)
  }
)

# With unequal weights, a total of successes is no longer a count.
through_successes <- function(summarize_total, moments, ...) {
  even <- moments$is_even
  parts <- c(
    if (any(even)) list(through_totals(summarize_total, take(moments, even), ...)),
    if (!all(even)) list(average_laws$beta(take(moments, !even), ...))
  )
  take(bind_tables(parts), order(c(which(even), which(!even))))
}

summarize_standard <- function(quantile, cdf, shape, level, threshold) {
  result <- lapply(interval_probabilities(level), quantile, shape[[1]], shape[[2]])
  if (!is.null(threshold)) {
    result$exceedance <- cdf(threshold, shape[[1]], shape[[2]], lower.tail = FALSE)
  }
  result
}

# An average of n values is their total, which `summarize_total` describes, divided by n.
through_totals <- function(summarize_total, moments, level, threshold, predictive) {
  bind_tables(lapply(seq_along(moments$mean), function(k) {
    means <- moments$means[[k]]
    n <- length(means)
    total <- list(mean = sum(means), variance = n^2 * moments$variance[k], means = means)
    total$trials <- round(n * moments$trials[k])
    # A threshold such as 1/3 must give a whole total, however it was rounded.
    limit <- if (!is.null(threshold)) n * threshold + predictive$family$is_discrete * 1e-9
    result <- summarize_total(total, level, limit, predictive)
    quantiles <- names(interval_probabilities(level))
    replace(result, quantiles, lapply(result[quantiles], `/`, n))
  }))
}

# One value of the same family, with a log link, whose log mean is normal with some variance v. At a
# given mean, the value's variance is linear in exp(v), so two trials find the v that matches.
summarize_family_total <- function(total, level, threshold, predictive) {
  likelihood <- predictive$likelihood
  likelihood$values <- predictive$family$total(likelihood$values, length(total$means))
  core <- core_likelihood(likelihood)
  log_mean <- log(max(total$mean, 1e-150))
  trials <- log(1:2)
  reached <- in_core(cpp_response_moments(core, log_mean - trials / 2, trials))$variance
  v <- log1p(max(total$variance - reached[1], 0) / max(diff(reached), 1e-15 * reached[1]))
  latent <- new_mixture(list(list(mean = log_mean - v / 2, variance = v)))
  probability_columns(core, latent, level, threshold, predictive$control)
}

# One binomial value of all the trials, whose probit is normal with the variance that matches.
summarize_binomial_total <- function(total, level, threshold, predictive) {
  if (all(predictive$core$trials %in% 1)) {
    return(summarize_binary_total(total, level, threshold))
  }
  core <- c(core_likelihood(binomial_likelihood("probit")), total["trials"])
  probit <- stats::qnorm(min(max(total$mean / max(total$trials, 1), 1e-15), 1 - 1e-15))
  excess <- function(sd) {
    in_core(cpp_response_moments(core, probit * sqrt(1 + sd^2), sd^2))$variance - total$variance
  }
  sd <- matching_root(excess, c(0, 10))
  latent <- new_mixture(list(list(mean = probit * sqrt(1 + sd^2), variance = sd^2)))
  probability_columns(core, latent, level, threshold, predictive$control)
}

# Where a rising function is 0, or else the end at which it is nearest.
matching_root <- function(excess, ends) {
  if (excess(ends[1]) >= 0) {
    ends[1]
  } else if (excess(ends[2]) <= 0) {
    ends[2]
  } else {
    stats::uniroot(excess, ends, tol = 1e-8)$root
  }
}

# The rows keep their own probabilities, and are independent given one normal factor, whose share
# of their probits gives the total its variance.
summarize_binary_total <- function(total, level, threshold, ...) {
  nodes <- seq(-6, 6, by = 0.1)
  weights <- proportions(stats::dnorm(nodes))
  probits <- stats::qnorm(pmin(pmax(total$means, 1e-15), 1 - 1e-15))
  rows <- in_bins(probits)
  given_factor <- function(share) {
    stats::pnorm(outer(sqrt(share) * nodes, rows$value, "+") / sqrt(1 - share))
  }
  excess <- function(share) {
    p <- given_factor(share)
    squares <- (p * (1 - p)) %*% rows$count + (p %*% rows$count - total$mean)^2
    sum(weights * squares) - total$variance
  }
  share <- matching_root(excess, c(0, 0.99))
  mass <- total_probabilities(given_factor(share), rows$count, weights)
  result <- lapply(interval_probabilities(level), function(p) sum(cumsum(mass[-length(mass)]) < p))
  if (!is.null(threshold)) {
    result$exceedance <- sum(mass * (seq_along(mass) - 1 > threshold))
  }
  result
}

# Many probits as the `count` in each narrow bin, and the `value` with their mean probability.
in_bins <- function(probits, most = 1000L) {
  if (length(probits) <= most) {
    return(list(value = probits, count = rep(1, length(probits))))
  }
  bin <- floor(most * (probits - min(probits)) / max(diff(range(probits)), 1e-300))
  sums <- unname(rowsum(cbind(stats::pnorm(probits), 1), bin))
  list(value = stats::qnorm(pmin(sums[, 1] / sums[, 2], 1 - 1e-15)), count = sums[, 2])
}

# The probabilities of 0 to n successes in independent trials, of which `count` have the probability
# in each column of `p`, averaged over its rows. For many trials they are those of the binomial with
# the same mean and variance.
total_probabilities <- function(p, count, weights) {
  n <- sum(count)
  if (n > 100) {
    mean <- pmax(c(p %*% count), 1e-100)
    size <- pmin(ceiling(mean^2 / c(p^2 %*% count)), n)
    mass <- numeric(n + 1)
    for (k in seq_along(mean)) {
      reach <- 10 * sqrt(mean[k]) + 20
      near <- max(0, floor(mean[k] - reach)):min(n, ceiling(mean[k] + reach))
      own <- stats::dbinom(near, size[k], min(mean[k] / size[k], 1))
      mass[near + 1] <- mass[near + 1] + weights[k] * own
    }
    return(mass)
  }
  mass <- matrix(1, nrow(p))
  for (i in seq_len(n)) {
    mass <- cbind(mass * (1 - p[, i]), 0) + cbind(0, mass * p[, i])
  }
  drop(weights %*% mass)
}

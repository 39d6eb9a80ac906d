# The distribution of an average, from `moments`: its `mean` and `variance`, and a list of the
# `means` of its rows.

# The columns of predict() for averages of output p.
summarize_average <- function(fit, p, moments, request) {
  support <- support_of(fit$likelihoods[[p]])
  threshold <- request$threshold[[p]]
  columns <- c("median", "lower", "upper", if (!is.null(threshold)) "exceedance")
  known <- is.finite(moments$variance)
  own <- take(moments, known)
  values <- if (!any(known)) {
    list()
  } else if (request$type == "response" && support != "real") {
    summarize_discrete(own, request$level, threshold, fit, p)
  } else {
    is_normal <- request$type == "latent" || channel_of(fit, p)$is_linear
    law <- if (is_normal) {
      "normal"
    } else if (support == "binary") {
      "beta"
    } else {
      "lognormal"
    }
    summarize_continuous(own, request$level, threshold, law)
  }
  c(
    list(mean = moments$mean, sd = sqrt(moments$variance)),
    lapply(rlang::set_names(columns), function(name) spread_out(as.double(values[[name]]), known))
  )
}

summarize_continuous <- function(moments, level, threshold, law) {
  mean <- moments$mean
  sd <- sqrt(moments$variance)
  if (law == "normal") {
    shape <- list(mean, sd)
    law <- list(stats::qnorm, stats::pnorm)
  } else if (law == "beta") {
    size <- pmin(pmax(mean * (1 - mean) / sd^2 - 1, 1e-2), 1e8)
    shape <- list(mean * size, (1 - mean) * size)
    law <- list(stats::qbeta, stats::pbeta)
  } else {
    spread <- log1p((sd / pmax(mean, 1e-300))^2)
    shape <- list(log(mean) - spread / 2, sqrt(spread))
    law <- list(stats::qlnorm, stats::plnorm)
  }
  result <- lapply(interval_probabilities(level), law[[1]], shape[[1]], shape[[2]])
  if (!is.null(threshold)) {
    result$exceedance <- law[[2]](threshold, shape[[1]], shape[[2]], lower.tail = FALSE)
  }
  result
}

# An average of counts or yes/no values is a whole total, divided by their number.
summarize_discrete <- function(moments, level, threshold, fit, p) {
  bind_tables(lapply(seq_along(moments$mean), function(k) {
    means <- moments$means[[k]]
    n <- length(means)
    total <- list(mean = sum(means), variance = n^2 * moments$variance[k], means = means)
    # A threshold such as 1/3 must give a whole total, however it was rounded.
    limit <- if (!is.null(threshold)) floor(n * threshold + 1e-9)
    result <- if (support_of(fit$likelihoods[[p]]) == "count") {
      summarize_count_total(total, level, limit, fit, p)
    } else {
      summarize_binary_total(total, level, limit)
    }
    quantiles <- names(interval_probabilities(level))
    replace(result, quantiles, lapply(result[quantiles], `/`, n))
  }))
}

# One count of the same family, whose log rate is normal with variance v. Negative binomial sizes
# add, and E[y (y - 1)] = mean^2 exp(v) (1 + 1 / size).
summarize_count_total <- function(total, level, threshold, fit, p) {
  size <- length(total$means) * (fit$likelihoods[[p]]$values$size %||% Inf)
  if (is.finite(size)) {
    fit$likelihoods[[p]]$values$size <- size
  }
  mean <- max(total$mean, 1e-150)
  variance <- log1p(max(total$variance - mean, 0) / mean^2) - log1p(1 / size)
  latent <- list(mean = log(mean) - max(variance, 0) / 2, variance = max(variance, 0))
  summarize_output(channel_of(fit, p), latent, "response", level, threshold)
}

# The rows keep their own probabilities, and are independent given one normal factor, whose share
# of their probits gives the total its variance.
summarize_binary_total <- function(total, level, threshold) {
  nodes <- seq(-6, 6, by = 0.1)
  weights <- proportions(stats::dnorm(nodes))
  probits <- stats::qnorm(pmin(pmax(total$means, 1e-15), 1 - 1e-15))
  given_factor <- function(share) {
    stats::pnorm(outer(sqrt(share) * nodes, probits, "+") / sqrt(1 - share))
  }
  excess <- function(share) {
    p <- given_factor(share)
    sum(weights * (rowSums(p * (1 - p)) + (rowSums(p) - total$mean)^2)) - total$variance
  }
  ends <- c(0, 0.99)
  share <- if (excess(ends[1]) >= 0) {
    ends[1]
  } else if (excess(ends[2]) <= 0) {
    ends[2]
  } else {
    stats::uniroot(excess, ends, tol = 1e-8)$root
  }
  mass <- drop(weights %*% total_probabilities(given_factor(share)))
  result <- lapply(interval_probabilities(level), function(p) sum(cumsum(mass[-length(mass)]) < p))
  if (!is.null(threshold)) {
    result$exceedance <- sum(mass * (seq_along(mass) - 1 > threshold))
  }
  result
}

# For each row of `p`, the probabilities of 0 to n successes in independent trials. For many trials
# they are those of the binomial with the same mean and variance.
total_probabilities <- function(p) {
  n <- ncol(p)
  if (n > 100) {
    mean <- pmax(rowSums(p), 1e-100)
    size <- pmin(ceiling(mean^2 / rowSums(p^2)), n)
    return(matrix(stats::dbinom(rep(0:n, each = nrow(p)), size, pmin(mean / size, 1)), nrow(p)))
  }
  mass <- matrix(1, nrow(p))
  for (i in seq_len(n)) {
    mass <- cbind(mass * (1 - p[, i]), 0) + cbind(0, mass * p[, i])
  }
  mass
}

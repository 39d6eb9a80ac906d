# A long random-walk Metropolis run on the priors as ?priors states them, sharing no code with the
# package. The model has one Matern-3/2 term and a nugget, for a plentiful output `a` and a scarce
# one `b` that is measured at some of its sites.

scarce_pair <- function(n_scarce = 8, n = 28) {
  x <- sort(runif(n))
  r <- sqrt(3) * abs(outer(x, x, "-")) / 0.2
  f <- replicate(2, draw_from((1 + r) * exp(-r)))
  error <- rnorm(n, sd = 0.3)
  b <- 0.8 * (f[, 1] + error) + 0.5 * f[, 2] + rnorm(n, sd = 0.2)
  data.frame(x, a = 5 * (f[, 1] + error), b = replace(100 + b, -sample(n, n_scarce), NA))
}

# z: the log length scale; the log sds of a's and b's own process and of their own error; b's
# coefficients on a's process and error; and the effects of a, b, the term, the noise and b on a.
oracle_log_prior <- function(z, data) {
  n_sites <- nrow(data)
  own <- max(sqrt(mean(!is.na(data$b))) / 2, 1 / 4)
  sds <- z[2:5] - log(0.45) - 0.9 * z[c(8, 9, 8, 9)] - 0.6 * z[c(10, 10, 11, 11)]
  length_scale <- (z[1] - log(n_sites^-0.3 / 2)) / sqrt(0.9^2 + 0.45^2 + 0.3^2)
  stats::dt(length_scale, 3, log = TRUE) +
    sum(stats::dt(c(sds / 0.75, z[8:11]), 5, log = TRUE)) +
    sum(stats::dt(c((z[6:7] - sqrt(0.61 - own^2) * z[12]) / own, z[12]), 5, log = TRUE))
}

# The posterior's draws of the outputs' correlation, and of the mean and variance of new
# measurements of b at `new`, followed by those of its process there.
oracle_posterior <- function(data, new, steps = 60000) {
  spread <- function(v) sqrt(mean((v - mean(v, na.rm = TRUE))^2, na.rm = TRUE))
  x <- c(data$x, data$x[!is.na(data$b)], new, new)
  y <- c(data$a, stats::na.omit(data$b))
  i <- seq_along(y)
  output <- 1 + (seq_along(x) > nrow(data))
  distance <- sqrt(3) * abs(outer(x, x, "-")) / (sqrt(12) * spread(x[i]))
  is_measured <- seq_along(x) <= length(y) + length(new)
  same <- (distance == 0) * outer(is_measured, is_measured)
  design <- outer(output, 1:2, "==") * 1
  between <- function(sd, slope) {
    tcrossprod(
      c(spread(data$a), spread(data$b)) * cbind(c(1, slope) * exp(sd[1]), c(0, exp(sd[2])))
    )
  }
  covariance <- function(z, k) {
    r <- distance[k, k] * exp(-z[1])
    between(z[2:3], z[6])[output[k], output[k]] *
      (1 + r) *
      exp(-r) +
      between(z[4:5], z[7])[output[k], output[k]] * same[k, k]
  }
  log_posterior <- function(z) {
    root <- chol(covariance(z, i))
    gram <- chol(crossprod(backsolve(root, cbind(design[i, ], y), transpose = TRUE)))
    oracle_log_prior(z, data) - sum(log(c(diag(root), diag(gram)[1:2]))) - gram[3, 3]^2 / 2
  }
  draws <- metropolis(log_posterior, c(-1.5, -0.5, -1, -1, -1.5, 0.5, 0.5, numeric(5)), steps)
  apply(draws[, evenly_spread(ncol(draws), 1500)], 2, function(z) {
    k <- covariance(z, seq_along(x))
    border <- rbind(cbind(k[i, i], design[i, ]), cbind(t(design[i, ]), matrix(0, 2, 2)))
    cross <- rbind(k[i, -i], t(design[-i, ]))
    weights <- solve(border, cross, tol = 0)
    c(
      stats::cov2cor(between(z[2:3], z[6]))[1, 2],
      crossprod(weights[i, ], y),
      diag(k)[-i] - colSums(weights * cross)
    )
  })
}

# The proposal learns the target's covariance in a few short runs, which are then discarded.
metropolis <- function(log_density, z, steps) {
  root <- diag(0.1, length(z))
  current <- log_density(z)
  for (n in c(1500, 2500, 4000, steps)) {
    draws <- root %*% matrix(stats::rnorm(n * length(z)), length(z))
    thresholds <- log(stats::runif(n))
    for (k in seq_len(n)) {
      proposed <- log_density(z + draws[, k])
      if (proposed - current > thresholds[k]) {
        z <- z + draws[, k]
        current <- proposed
      }
      draws[, k] <- z
    }
    root <- t(chol(stats::cov(t(draws)))) * 2 / sqrt(length(z))
  }
  draws
}

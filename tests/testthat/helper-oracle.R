# The model written out naively, with none of the package's algebra.

oracle_kernel <- function(kernel, x, y = x) {
  values <- kernel$values
  parts <- function() lapply(kernel$parts, oracle_kernel, x, y)
  pairs <- function(f) lapply(seq_len(ncol(x)), function(d) outer(x[, d], y[, d], f))
  scaled <- function(terms) Reduce(`+`, Map(`/`, terms, rep_len(values$length_scale, ncol(x))^2))
  r <- function() sqrt(scaled(pairs(function(a, b) (a - b)^2)))
  shift <- function(z) {
    column <- kernel$columns[[1]]
    z[, column] <- z[, column] - values$delays[z[, kernel$columns[[2]]]]
    z
  }
  columns <- kernel$columns
  # The integral of the clock's pace, from the mean time.
  on_clock <- function(z) {
    pace <- function(t) (1 + values$slowing) / (1 + values$slowing * abs(1 - t / values$origin))
    time <- vapply(z[, columns[2]], function(t) integrate(pace, 0, t, rel.tol = 1e-11)$value, 1)
    z[, columns] <- outer(time, c(values$scale, 1))
    z
  }
  (values$variance %||% 1) *
    switch(
      kernel$type,
      sum = Reduce(`+`, parts()),
      product = Reduce(`*`, parts()),
      select = oracle_kernel(
        kernel$parts[[1]],
        x[, columns, drop = FALSE],
        y[, columns, drop = FALSE]
      ),
      delay = oracle_kernel(kernel$parts[[1]], shift(x), shift(y)),
      clock = oracle_kernel(kernel$parts[[1]], on_clock(x), on_clock(y)),
      coregionalization = {
        b <- tcrossprod(values$W) + diag(values$kappa, length(values$kappa))
        b[x[, 1], y[, 1], drop = FALSE]
      },
      rbf = exp(-r()^2 / 2),
      matern12 = exp(-r()),
      matern32 = (1 + sqrt(3) * r()) * exp(-sqrt(3) * r()),
      matern52 = (1 + sqrt(5) * r() + 5 * r()^2 / 3) * exp(-sqrt(5) * r()),
      matern = oracle_matern(r(), values$smoothness),
      spherical = ifelse(r() < 1, 1 - 1.5 * r() + 0.5 * r()^3, 0),
      rational_quadratic = (1 + r()^2 / (2 * values$alpha))^-values$alpha,
      periodic = exp(-2 * scaled(pairs(function(a, b) sin(pi * (a - b) / values$period)^2))),
      cosine = cos(2 * pi * pairs(`-`)[[1]] / values$period),
      harmonic = {
        j <- seq_len(ceiling(values$harmonics))
        waves <- lapply(j, function(j) cos(2 * pi * j * pairs(`-`)[[1]] / values$period))
        Reduce(`+`, Map(`*`, j^-values$decay / sum(j^-values$decay), waves))
      },
      linear = Reduce(`+`, pairs(`*`)),
      constant = matrix(1, nrow(x), nrow(y)),
      white_noise = Reduce(`*`, pairs(`==`)),
      group = Reduce(`*`, pairs(function(a, b) a == b & a != 0)),
      effect = {
        along <- function(z) {
          (if (ncol(z) > length(values$tilt)) z else cbind(1, z)) %*% c(1, values$tilt)
        }
        tcrossprod(along(x), along(y))
      },
      levels = {
        a <- diag(length(values$share) + 1)
        a[lower.tri(a) & col(a) <= 4] <- values$departure
        a[-1, 1] <- a[-1, 1] + 1
        (a %*% (c(1, values$share) * t(a)))[x[, 1], y[, 1], drop = FALSE]
      },
      plane = {
        standard <- function(z) scale(z, values$centre, values$extent)
        tcrossprod(standard(x), standard(y))
      },
      stop("Give the oracle a formula for ", kernel$type)
    )
}

oracle_matern <- function(r, nu) {
  s <- sqrt(2 * nu) * r
  logged <- (1 - nu) * log(2) - lgamma(nu) + nu * log(s) + log(besselK(s, nu, TRUE)) - s
  ifelse(s == 0, 1, exp(logged))
}

# Universal kriging, from the covariances `s` (data), `cross` (new by data) and `prior` (new).
oracle_kriging <- function(s, y, cross, prior, design = NULL, new_design = NULL) {
  inverse <- solve(s)
  log_determinant <- function(a) c(determinant(a)$modulus)
  result <- list(mean = 0, covariance = prior - cross %*% inverse %*% t(cross))
  restriction <- 0
  if (!is.null(design)) {
    information <- t(design) %*% inverse %*% design
    beta <- solve(information, t(design) %*% inverse %*% y)
    y <- y - design %*% beta
    gap <- new_design - cross %*% inverse %*% design
    result$mean <- new_design %*% beta
    result$covariance <- result$covariance + gap %*% solve(information, t(gap))
    result$beta <- c(beta)
    restriction <- (ncol(design) * log(2 * pi) - log_determinant(information)) / 2
  }
  result$mean <- c(result$mean + cross %*% inverse %*% y)
  result$ml <- -(length(y) * log(2 * pi) + log_determinant(s) + sum(y * (inverse %*% y))) / 2
  result$reml <- result$ml + restriction
  result
}

finite_differences <- function(f, x, step = 1e-5) {
  vapply(
    seq_along(x),
    function(k) {
      change <- replace(0 * x, k, step)
      (c(f(x + change)) - c(f(x - change))) / (2 * step)
    },
    c(f(x))
  )
}

# Relative to the largest entry, so that entries near zero do not count for more.
expect_close <- function(actual, expected, tolerance = 1e-7, scale = max(abs(expected))) {
  actual <- unlist(actual, use.names = FALSE)
  expected <- unlist(expected, use.names = FALSE)
  testthat::expect_identical(length(actual), length(expected))
  testthat::expect_lte(max(abs(c(actual) - c(expected))), tolerance * scale)
}

# To the decimals that a published value is given in.
expect_digits <- function(actual, expected, decimals = 6) {
  expect_close(actual, expected, 10^-decimals, scale = 1)
}

expect_refusal <- function(expr, pattern) {
  testthat::expect_error(expr, pattern, class = "coregp_error")
}

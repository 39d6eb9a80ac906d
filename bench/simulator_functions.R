# What the benchmarks of simulators share.
latin_cube <- function(n, d) {
  matrix(
    (replicate(d, sample(n)) - runif(n * d)) / n,
    n,
    dimnames = list(NULL, paste0("x", seq_len(d)))
  )
}
rmse <- function(mean, truth) sqrt(mean((mean - truth)^2))
covers <- function(table, truth) mean(table$lower <= truth & truth <= table$upper)

# Standard test functions on the unit cube, as collected by Surjanovic and Bingham (2013). Each
# takes a matrix with a row for each run.
stretched <- function(x, lower, upper) t(lower + t(x) * (upper - lower))

branin <- function(x) {
  x <- stretched(x, c(-5, 0), c(10, 15))
  (x[, 2] - 5.1 * x[, 1]^2 / (4 * pi^2) + 5 * x[, 1] / pi - 6)^2 + 9.6 * cos(x[, 1]) + 10
}

borehole <- function(x, factor = 2 * pi, leak = 1) {
  x <- stretched(
    x,
    c(0.05, 100, 63070, 990, 63.1, 700, 1120, 9855),
    c(0.15, 5e4, 115600, 1110, 116, 820, 1680, 12045)
  )
  ratio <- log(x[, 2] / x[, 1])
  factor *
    x[, 3] *
    (x[, 4] - x[, 6]) /
    (ratio * (leak + 2 * x[, 7] * x[, 3] / (ratio * x[, 1]^2 * x[, 8]) + x[, 3] / x[, 5]))
}

hartmann <- function(x, heights = c(1, 1.2, 3, 3.2)) {
  rates <- cbind(c(3, 10, 30), c(0.1, 10, 35), c(3, 10, 30), c(0.1, 10, 35))
  centres <- cbind(
    c(3689, 1170, 2673),
    c(4699, 4387, 7470),
    c(1091, 8732, 5547),
    c(381, 5743, 8828)
  )
  -drop(
    sapply(1:4, function(k) exp(-colSums(rates[, k] * (t(x) - centres[, k] / 1e4)^2))) %*% heights
  )
}

friedman <- function(x) {
  10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4] + 5 * x[, 5]
}

# A crease, which no smooth kernel expects.
crease <- function(x) abs(x[, 1] - 0.6 * x[, 2] - 0.2) + x[, 2]^2

forrester <- function(x) (6 * x[, 1] - 2)^2 * sin(12 * x[, 1] - 4)

# Simulators of `n_outputs` values along a curve or over a square, with a column for each.
oscillator <- function(x, n_outputs) {
  times <- seq(0, 10, length.out = n_outputs)
  (1 + x[, 3]) * exp(-outer(0.05 + 0.4 * x[, 2], times)) * cos(outer(1 + x[, 1], times) + x[, 4])
}

moving_peak <- function(x, n_outputs) {
  distance <- outer(
    0.3 + 0.3 * x[, 1] + 0.1 * x[, 2] * x[, 3],
    seq(0, 1, length.out = n_outputs),
    "-"
  )
  (1 + x[, 4]^2) / (1 + (distance / (0.05 + 0.1 * x[, 2]))^2) + 0.3 * x[, 3]
}

growth <- function(x, n_outputs) {
  times <- seq(0, 20, length.out = n_outputs)
  (5 + 5 * x[, 1]) *
    plogis(outer(0.3 + x[, 2], times) - 3 - 2 * x[, 3]) *
    exp(-outer(x[, 4] / 20, times))
}

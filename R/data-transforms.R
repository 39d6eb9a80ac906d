# The transforms of a response. The model is for z = forward(y).
#   log_slope  log dz/dy, given the `step` that its values near zero are taken to be rounded to
#   moments    the mean and sd of y for a normal z
#   average    the name in `average_laws` for an average of y; NULL leaves it to the likelihood
transforms <- list(
  none = list(
    forward = identity,
    inverse = identity,
    log_slope = function(y, step) numeric(length(y)),
    moments = function(mean, variance) list(mean = mean, sd = sqrt(variance))
  ),
  log = list(
    forward = function(y) log(pmax(y, 0)),
    inverse = exp,
    log_slope = function(y, step) -log(y),
    average = "lognormal",
    moments = function(mean, variance) {
      expected <- exp(mean + variance / 2)
      list(mean = expected, sd = expected * sqrt(expm1(variance)))
    }
  ),
  # A negative z stands for zero. The slope is infinite at zero, so a zero takes the mean slope
  # over the values that round to it.
  sqrt = list(
    forward = function(y) ifelse(y < 0, -Inf, sqrt(abs(y))),
    inverse = function(z) pmax(z, 0)^2,
    log_slope = function(y, step) -log(ifelse(y > 0, 4 * y, step / 2)) / 2,
    average = "lognormal",
    moments = function(mean, variance) {
      sd <- pmax(sqrt(variance), 1e-150)
      above <- stats::pnorm(mean / sd)
      edge <- sd * stats::dnorm(mean / sd)
      second <- (mean^2 + variance) * above + mean * edge
      fourth <- (mean^4 + 6 * mean^2 * variance + 3 * variance^2) *
        above +
        (mean^3 + 5 * mean * variance) * edge
      spread <- ifelse(mean > 8 * sd, 4 * mean^2 * variance + 2 * variance^2, fourth - second^2)
      list(mean = pmax(second, 0), sd = sqrt(pmax(spread, 0)))
    }
  )
)

# `rows` are the data's row numbers for `y`.
check_transformable <- function(y, transform, output, rows) {
  bad <- switch(transform, none = integer(), log = which(y <= 0), sqrt = which(y < 0))
  if (length(bad) > 0) {
    fail(
      "Output %s has the value %s in row %d, which has no %s.",
      quoted(output),
      quoted(y[bad[1]]),
      rows[bad[1]],
      if (transform == "log") "log" else "square root",
      hint = paste(
        "Use another `transform`. If the value stands for one below a detection limit,",
        "enter the limit and flag it in `censored`."
      )
    )
  }
  y
}

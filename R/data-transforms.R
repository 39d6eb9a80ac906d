# A logarithm, whose `inverse` is y = exp(rate z) - shift.
log_transform <- function(noun, forward, inverse, rate = 1, shift = 0) {
  list(
    noun = noun,
    allows = function(y) y > -shift,
    forward = forward,
    inverse = inverse,
    rate = rate,
    shift = shift,
    log_slope = function(y, step) -log(rate * (y + shift)),
    average = "lognormal",
    moments = function(mean, variance) {
      expected <- inverse(mean + rate * variance / 2)
      list(mean = expected, sd = (expected + shift) * sqrt(expm1(rate^2 * variance)))
    }
  )
}

# The transforms of a response. The model is for z = forward(y).
#   allows     whether each y has a z; `noun` names z in the error for one that has none
#   log_slope  log dz/dy, given the `step` that its values near zero are taken to be rounded to
#   moments    the mean and sd of y for a normal z
#   average    the name in `average_laws` for an average of y; NULL leaves it to the likelihood
transforms <- list(
  none = list(
    allows = function(y) TRUE,
    forward = identity,
    inverse = identity,
    log_slope = function(y, step) numeric(length(y)),
    moments = function(mean, variance) list(mean = mean, sd = sqrt(variance))
  ),
  log = log_transform("log", function(y) log(pmax(y, 0)), exp),
  log10 = log_transform("log", function(y) log10(pmax(y, 0)), function(z) 10^z, log(10)),
  log2 = log_transform("log", function(y) log2(pmax(y, 0)), function(z) 2^z, log(2)),
  log1p = log_transform("log1p", function(y) log1p(pmax(y, -1)), expm1, shift = 1),
  logit = list(
    noun = "logit",
    allows = function(y) y > 0 & y < 1,
    forward = function(y) stats::qlogis(pmin(pmax(y, 0), 1)),
    inverse = stats::plogis,
    log_slope = function(y, step) -log(y) - log1p(-y),
    average = "beta",
    moments = function(mean, variance) logit_normal_moments(mean, sqrt(variance))
  ),
  # A negative z stands for zero. The slope is infinite at zero, so a zero takes the mean slope
  # over the values that round to it.
  sqrt = list(
    noun = "square root",
    allows = function(y) y >= 0,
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

# The mean and sd of plogis(z) for a normal z. Gauss-Hermite quadrature needs plogis() to be smooth
# on the scale of the sd. For a wider normal the roles swap: plogis(z)^k is the chance that z
# exceeds the largest of k logistic variables, and the trapezoid rule integrates over that one.
logit_normal_moments <- function(mean, sd) {
  # By symmetry, work on the side where the probability is small, and so precise.
  low <- -abs(mean)
  centre <- stats::plogis(low)
  first <- second <- numeric(length(mean))
  rule <- cpp_gauss_hermite(40L)
  for (k in seq_len(nrow(rule))) {
    deviation <- stats::plogis(low + sd * rule[k, 1]) - centre
    first <- first + rule[k, 2] * deviation
    second <- second + rule[k, 2] * deviation^2
  }
  wide <- which(sd > 1.5)
  centre[wide] <- first[wide] <- second[wide] <- 0
  for (node in if (length(wide) > 0) seq(-40, 30, by = 0.5)) {
    part <- 0.5 * stats::dlogis(node) * stats::pnorm((low[wide] - node) / sd[wide])
    first[wide] <- first[wide] + part
    second[wide] <- second[wide] + 2 * stats::plogis(node) * part
  }
  list(
    mean = ifelse(mean > 0, 1 - centre - first, centre + first),
    sd = sqrt(pmax(second - first^2, 0))
  )
}

# `rows` are the data's row numbers for `y`.
check_transformable <- function(y, transform, output, rows) {
  bad <- which(!transforms[[transform]]$allows(y))
  if (length(bad) > 0) {
    fail(
      "Output %s has the value %s in row %d, which has no %s.",
      quoted(output),
      quoted(y[bad[1]]),
      rows[bad[1]],
      transforms[[transform]]$noun,
      hint = if (transform == "logit") {
        "It takes proportions strictly between 0 and 1. Divide percentages by 100."
      } else {
        paste(
          "For true zeros, use no transform and `tweedie_likelihood()` or `hurdle_likelihood()`,",
          "or use the `transform` \"log1p\". Only if the value stands for one below a detection",
          "limit, enter the limit and flag it in `censored`."
        )
      }
    )
  }
  y
}

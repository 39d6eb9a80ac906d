# Wrote further saved fits of format version 2: those for simulators, factors, varying noise and
# many outputs. The tests show that later releases still open them, so never run this again.
library(coregp)

set.seed(3)
control <- coregp_control(evaluations = 100)
runs <- data.frame(x = runif(24), y = runif(24), material = c("iron", "steel", "wax"))
runs <- transform(runs, cheap = sin(5 * x), noisy = x * nchar(material) + rnorm(24, sd = 0.1 + y))
runs <- transform(
  runs,
  costly = ifelse(seq_along(x) <= 6, 2 * cheap + x^2, NA),
  hits = rbinom(24, 5, x),
  tries = 5
)
runs$curve <- replace(cos(outer(1 + runs$x, 1:14 / 4) + runs$y), c(30, 77), NA)
runs$counts <- matrix(rpois(24 * 10, exp(1 + runs$cheap)), 24)

fits <- list(
  fidelity = coregp(
    cbind(cheap, costly) ~ x,
    runs[1:10, ],
    fidelity = c("cheap", "costly"),
    deterministic = TRUE,
    control = control
  ),
  factor = coregp(noisy ~ x + material, runs, control = control),
  noise = coregp(noisy ~ x + y, runs, noise = ~ y + material, control = control),
  rotated = coregp(noisy ~ x + y, runs, anisotropy = TRUE, control = control),
  effects = coregp(noisy ~ x, runs, mean = ~ (1 | material), control = control),
  binomial = coregp(
    hits ~ x,
    runs,
    likelihood = binomial_likelihood(),
    trials = "tries",
    control = control
  ),
  community = coregp(counts ~ x + y, runs, likelihood = poisson_likelihood(), solver = "factor"),
  many = coregp(curve ~ x + y, runs, deterministic = TRUE)
)
describe <- function(fit) {
  list(fit = fit, coef = coef(fit), predicted = predict(fit)[c("mean", "sd")])
}
saveRDS(lapply(fits, describe), "tests/testthat/fixtures/format-2-simulators.rds", compress = "xz")

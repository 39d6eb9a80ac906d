# Wrote the saved objects of format version 1. The tests show that later releases still open them,
# so never run this again: copy it for the next version.
library(coregp)

air <- transform(airquality[1:40, ], day = as.Date(ISOdate(1973, Month, Day)), hot = Temp > 70)
gaussian <- function(...) coregp(cbind(log(Ozone), Temp) ~ day, air, mean = ~Wind, ...)
mixed <- function(...) {
  likelihood <- switched_likelihood(student_t_likelihood(), bernoulli_likelihood())
  coregp(cbind(Wind, hot) ~ day, air, likelihood = likelihood, ...)
}
environment(gaussian) <- environment(mixed) <- globalenv()
stacked <- gp_stack_outputs(1:40, scale(air[c("Wind", "Temp")]))
icm <- select_dimensions(matern52_kernel(), 1) * select_dimensions(coregionalization_kernel(2), 2)

fits <- list(
  gp_fit(stacked$x, stacked$y, icm, solver = "dense"),
  gaussian(solver = "dense"),
  gaussian(solver = "kronecker", kernel = list(matern32_kernel(), white_noise_kernel())),
  gaussian(solver = "state_space", delay = TRUE),
  gaussian(solver = "vecchia", control = coregp_control(neighbours = 10)),
  mixed(solver = "dense"),
  mixed(solver = "state_space")
)
inputs <- rbf_kernel(2, 3) +
  matern12_kernel() * periodic_kernel(period = 5) +
  spherical_kernel() +
  matern32_kernel() * cosine_kernel() +
  matern52_kernel() +
  rational_quadratic_kernel(alpha = 2) +
  linear_kernel(0.1) +
  constant_kernel() +
  white_noise_kernel()
between <- coregionalization_kernel(2, W = c(1, -0.5), kappa = c(0, 0.2))
kernel <- delay_kernel(select_dimensions(inputs, "x") * select_dimensions(between, 2), c(0, 0.3))
x <- stacked$x[c(1:3, 41:43), ]

describe <- function(fit) {
  list(fit = fit, logLik = logLik(fit), coef = coef(fit), predicted = predict(fit)[c("mean", "sd")])
}
saveRDS(
  list(
    kernel = list(object = kernel, x = x, matrix = evaluate_kernel(kernel, x)),
    fits = lapply(fits, describe)
  ),
  "tests/testthat/fixtures/format-1.rds",
  compress = "xz"
)

# The Kronecker solver, on 1,000 sites by 20 outputs.
source("bench/common.R")
set.seed(2)
sites <- matrix(runif(2000), 1000)
x <- cbind(sites[rep(1:1000, 20), ], rep(1:20, each = 1000))
between <- random_between(20, 3)
y <- draw_field(x, between, 0.2) + rnorm(20000, sd = 0.3)
at <- function(rows) {
  kernel <- icm(matern32_kernel(length_scale = c(0.2, 0.2)), between, 2)
  gp_fit(x[rows, ], y[rows], kernel, gaussian_likelihood(0.1), optimize = FALSE)
}
full <- objective_time(at(1:20000))
compare("value and gradient against GPyTorch", full, peer(python("kronecker", x, y)))
gaps <- objective_time(at(sample(20000, 19000)))
report("with 5% of cells missing", ours = gaps, `times the full grid` = gaps / full)

kernel <- icm(matern32_kernel(length_scale = c(1, 1)), coregionalization_kernel(20, 3), 2)
ours <- best_time(function() fit <<- gp_fit(x, y, kernel), least = 2)
rough <- best_time(function() {
  near <<- gp_fit(x, y, kernel, control = coregp_control(tolerance = 0.05))
})
theirs <- peer(python("kronecker_fit", x, y, logLik(fit) - 0.1))
compare(
  "whole fit against GPyTorch with L-BFGS, to within 0.1",
  ours,
  theirs[1],
  solver = fit$solver,
  evaluations = fit$evaluations,
  peer_shortfall = c(logLik(fit)) - theirs[2]
)
compare(
  "the same, with ours stopped as early",
  rough,
  theirs[1],
  shortfall = c(logLik(fit) - logLik(near))
)

solver_for <- function(x, kernel, ...) {
  gp_fit(x, sin(seq_len(nrow(x))), kernel, gaussian_likelihood(0.1), optimize = FALSE, ...)$solver
}

test_that("auto follows the structure, however the kernel is nested and the rows are ordered", {
  withr::local_seed(1)
  between <- select_dimensions(random_between(4), 3)
  grid <- cbind(matrix(runif(400), 200)[rep(1:200, 4), ], rep(1:4, each = 200))[sample(800, 790), ]
  on <- select_dimensions
  expect_identical(solver_for(grid, between * on(rbf_kernel(), 1:2)), "kronecker")
  expect_identical(
    solver_for(
      grid,
      product_kernel(on(rbf_kernel(), 2), sum_kernel(between * on(rbf_kernel(), 1)))
    ),
    "kronecker"
  )
  expect_identical(
    solver_for(grid, between * (on(matern12_kernel() + linear_kernel(), 2)) + constant_kernel()),
    "state_space"
  )
  expect_identical(
    solver_for(grid, between * on(rbf_kernel(), 1) + between * on(rbf_kernel(), 2)),
    "dense"
  )
  expect_identical(
    solver_for(cbind(runif(800), runif(800), 1:4), between * on(rbf_kernel(), 1:2)),
    "dense"
  )
  expect_identical(solver_for(matrix(runif(24000), 12000), matern12_kernel()), "vecchia")
})

test_that("a solver that does not apply says why", {
  expect_refusal(f_matrix_fit(solver = "state_space"), "rbf")
  expect_refusal(
    solver_for(diag(2), matern32_kernel(), solver = "state_space"),
    "more than one input"
  )
  expect_refusal(f_matrix_fit(solver = "kronecker", known_variance = 1:3), "known_variance")
  expect_refusal(solver_for(f_x[c(1, 1, 2, 3), ], f_kernel(), solver = "kronecker"), "replicates")
  expect_refusal(
    solver_for(f_x, f_kernel() + f_kernel(), solver = "kronecker"),
    "more than one term"
  )
  expect_refusal(
    gp_fit(1:3, 1:3, rbf_kernel(), poisson_likelihood(), solver = "kronecker"),
    "Gaussian"
  )
})

test_that("a job that cannot fit in memory is refused, with the way out", {
  x <- cbind(seq_len(1e5), 0)
  expect_refusal(solver_for(x, rbf_kernel(), solver = "dense"), "80 GB.*\n.*vecchia.*memory_limit")
  expect_refusal(
    solver_for(
      x[1:500, ],
      rbf_kernel(),
      solver = "dense",
      control = coregp_control(memory_limit = 1e6)
    ),
    "1 MB"
  )
})

test_that("every method works on a series far too long for a dense matrix", {
  withr::local_seed(2)
  data <- data.frame(t = 1:40000, a = cumsum(rnorm(40000)))
  data$b <- data$a + rnorm(40000)
  fit <- plug_in_fit(
    cbind(a, b) ~ t,
    data,
    kernel = matern12_kernel(),
    control = coregp_control(memory_limit = 1e8)
  )
  expect_identical(fit$solver, "state_space")
  expect_digits(noise_variance(fit), c(0, 1), 1)
  expect_digits(cross_validate(fit, "site")$scores$coverage, c(0.95, 0.95), 2)
  expect_digits(cross_validate(fit, folds = data$t %% 2)$scores$coverage, c(0.95, 0.95), 2)
  draws <- simulate(fit, type = "latent")$sim_1
  expect_close(draws[1:40000], data$a, 0.01)
  expect_gt(output_correlation(fit)$lower, 0.99)
})

test_that("a fit of many outputs converges in few steps, although its rank is too low", {
  withr::local_seed(4)
  x <- seq(0, 10, length.out = 60)
  kernel <- icm(matern32_kernel(), random_between(30, 8))
  stacked <- gp_stack_outputs(x, matrix(0, 60, 30))$x
  y <- draw_from(oracle_kernel(kernel, stacked) + diag(0.05, 1800))
  kernel <- icm(matern32_kernel(), coregionalization_kernel(30, 2))
  fit <- gp_fit(stacked, y, kernel, control = coregp_control(starts = 1))
  expect_true(fit$converged)
  expect_lt(fit$evaluations, 60)
})

test_that("auto approximates once that is much cheaper, and never where it is slower", {
  withr::local_seed(7)
  x <- matrix(runif(6000), 3000)
  expect_identical(solver_for(x[1:1000, ], matern32_kernel()), "dense")
  counts <- function(n) {
    gp_fit(x[1:n, ], rpois(n, 2), matern32_kernel(), poisson_likelihood(), optimize = FALSE)$solver
  }
  expect_identical(c(counts(300), counts(3000)), c("dense", "vecchia"))
  wide <- gp_stack_outputs(x[1:30, ], matrix(0, 30, 1000))$x
  expect_identical(
    solver_for(wide, icm(matern32_kernel(), random_between(1000, 3), 1:2)),
    "kronecker"
  )
})

test_that("length scales that start far too short do not derail the search", {
  withr::local_seed(6)
  x <- matrix(runif(120), 30)
  for (scale in 10^seq(-2.5, -1.5, 0.1)) {
    fit <- gp_fit(x, sin(4 * x[, 1]), rbf_kernel(length_scale = rep(scale, 4)))
    expect_close(predict(fit, cbind(0.5, 0.5, 0.5, 0.5))$mean, sin(2), 0.01)
  }
})

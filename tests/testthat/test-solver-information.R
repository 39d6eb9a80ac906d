# Above 100 parameters, a solver's own curvature gives the standard errors if it is exact.
information_of <- function(fit) {
  free <- !fit$parameters$held
  testthat::expect_gt(sum(free), 100)
  observed_information(fit, free)
}

# Off the diagonal, from differences of the gradient. It is in the same coordinates as `like`.
differenced_information <- function(fit, like) {
  objective <- gp_objective(fit)
  gradient <- function(par) attr(objective$fn(par), "gradient")
  values <- parameter_values(fit)[!fit$parameters$held]
  slopes <- like$slopes / ifelse(objective$par == values, 1, values)
  -finite_differences(gradient, objective$par) * outer(slopes, slopes)
}

expect_same_information <- function(case, solvers) {
  dense <- contract_fit(c(case, formula = y ~ t, mean = ~z))$fit
  expected <- information_of(dense)
  for (solver in solvers) {
    fit <- update(dense, solver = solver, control = coregp_control(neighbours = nobs(dense)))
    actual <- information_of(fit)$information
    if (solver_abilities(fit)$has_exact_curvature) {
      expect_close(actual, expected$information)
    } else {
      apart <- row(actual) != col(actual)
      expect_close(actual[apart], differenced_information(dense, expected)[apart], 1e-4)
    }
  }
}

test_that("with many parameters, every solver's information agrees with the dense one's", {
  withr::local_seed(9)
  series <- function(n, n_outputs) grid_data(data.frame(t = runif(n, 0, 3)), n_outputs, 0.1)
  kernel <- list(matern32_kernel(), white_noise_kernel())
  expect_same_information(
    list(data = series(12, 7), kernel = kernel, rank = c(7, 7)),
    all_solvers[-1]
  )
  # Many outputs take an eigendecomposition in place of Cholesky factors.
  expect_same_information(list(data = series(8, 22), kernel = kernel, rank = c(3, 3)), "kronecker")
  kernel <- list(matern32_kernel(), matern52_kernel() * cosine_kernel())
  expect_same_information(
    list(data = series(12, 7), kernel = kernel, rank = c(7, 7), delay = TRUE),
    "state_space"
  )
})

test_that("terms of low rank, or of some outputs only, keep their gradient along a series", {
  withr::local_seed(1)
  # Enough values for several segments, with repeats and with outputs missing.
  data <- grid_data(data.frame(t = c(1:3, 1:3, runif(190, 0, 20))), 3, missing = 0.2)
  data$y <- data$y + 2 * sin(data$t)
  models <- list(
    list(),
    list(kernel = matern52_kernel() * cosine_kernel(), own_kernel = list(b = matern12_kernel())),
    list(kernel = linear_kernel() + matern32_kernel(), fidelity = c("a", "b", "c"))
  )
  new <- data.frame(t = c(2, 7.5, 25))
  for (model in models) {
    for (method in c("Bayes", "REML")) {
      control <- coregp_control(max_iterations = 3, evaluations = 0, starts = 1)
      fits <- lapply(c("dense", "state_space"), function(solver) {
        arguments <- list(y ~ t, data, "out", method = method, solver = solver, control = control)
        suppressWarnings(do.call(coregp, c(arguments, model)))
      })
      # The same steps need the same gradient and curvature.
      expect_close(coef(fits[[2]]), coef(fits[[1]]), 1e-6)
      gradients <- lapply(fits, function(fit) {
        objective <- gp_objective(fit)
        value <- objective$fn(objective$par + 0.1)
        c(value, attr(value, "gradient"))
      })
      expect_close(gradients[[2]], gradients[[1]], 1e-6)
      expect_close(predict_covariance(fits[[2]], new), predict_covariance(fits[[1]], new), 1e-6)
    }
  }
})

test_that("cycles with harmonics agree with the dense solver", {
  withr::local_seed(1)
  data <- grid_data(data.frame(t = runif(40, 0, 12)), 2, missing = 0.2)
  data$y <- data$y + exp(sin(2 * data$t))
  kernels <- list(
    periodic_kernel(length_scale = 30, period = 3),
    periodic_kernel(length_scale = 0.15, period = 3),
    periodic_kernel(period = 3) * matern32_kernel(length_scale = 9),
    matern12_kernel(length_scale = 9) * harmonic_kernel(harmonics = 4, period = 3)
  )
  new <- data.frame(t = c(2, 7.5, 25))
  for (kernel in kernels) {
    fits <- lapply(c("dense", "state_space"), function(solver) {
      coregp(y ~ t, data, "out", kernel, optimize = FALSE, solver = solver)
    })
    expect_close(logLik(fits[[2]]), logLik(fits[[1]]), 1e-10)
    expect_close(predict_covariance(fits[[2]], new), predict_covariance(fits[[1]], new), 1e-9)
    # The same steps need the same gradient and curvature, for the period too.
    control <- coregp_control(max_iterations = 2, starts = 1)
    stepped <- lapply(fits, function(fit) {
      stacked <- fit$model$observations
      suppressWarnings(
        gp_fit(stacked$x[, 1], stacked$observed, kernel, solver = fit$solver, control = control),
        "coregp_convergence_warning"
      )
    })
    expect_close(coef(stepped[[2]]), coef(stepped[[1]]), 1e-6)
  }
})

test_that("a periodic kernel that is too sharp for harmonics stays on the dense solver", {
  data <- data.frame(t = 1:900, y = sin(1:900))
  solver_at <- function(length_scale) {
    kernel <- periodic_kernel(length_scale = length_scale, period = 3.3)
    coregp(y ~ t, data, kernel = kernel, optimize = FALSE)$solver
  }
  expect_identical(c(solver_at(1), solver_at(0.01)), c("state_space", "dense"))
})

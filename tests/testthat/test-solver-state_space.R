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

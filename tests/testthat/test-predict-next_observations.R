test_that("next_observations() gives the fall in variance that adding a row brings", {
  grid <- data.frame(x = seq(0.025, 1, by = 0.05))
  fit <- plug_in_fit(y ~ x, sines(), "output")
  ranked <- next_observations(fit, grid, "y2", cost = c(y2 = 10))
  variance <- function(fit) mean(predict(fit, grid, "y2", "latent")$sd^2)
  for (k in c(1, 15, 40)) {
    grown <- add_observations(fit, data.frame(ranked[k, c("x", "output")], y = 0))
    expect_close(ranked$reduction[k], variance(fit) - variance(grown), 1e-5)
  }
  expect_identical(
    ranked$score,
    sort(ranked$reduction / c(1, 10)[ranked$output], decreasing = TRUE)
  )
  expect_identical(nrow(next_observations(f_matrix_fit(), cbind(2:3, 1), 2)), 2L)
})

test_that("an output that was never observed is a candidate", {
  ranked <- next_observations(f_matrix_fit(f_x[1:2, ], f_y[1:2]), cbind(2, 2), target = 1)
  # The two observations, then the target and the candidate.
  prior <- oracle_kernel(f_kernel(), rbind(f_x[1:2, ], c(2, 1), c(2, 2)))
  posterior <- prior[3:4, 3:4] -
    prior[3:4, 1:2] %*% solve(prior[1:2, 1:2] + diag(0.01, 2), prior[1:2, 3:4])
  expect_close(ranked$reduction, posterior[1, 2]^2 / (posterior[2, 2] + 0.04))
})

test_that("next_observations() gives the fall in variance that adding a row brings", {
  grid <- data.frame(x = seq(0.025, 1, by = 0.05))
  fit <- coregp(y ~ x, sines(), "output")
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

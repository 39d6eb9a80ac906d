test_that("matching weights find the point of a hull that is nearest the origin", {
  withr::local_seed(1)
  # The origin is inside these, so it takes one more point than there are dimensions.
  points <- matrix(rnorm(4 * 200), 4)
  weights <- matching_weights(points, 1e-6, 16)
  expect_lt(sqrt(sum((points %*% weights)^2)), 1e-6)
  expect_lte(sum(weights > 0), 5)
  expect_true(all(weights >= 0))
  expect_close(sum(weights), 1)
  # Here it is outside, and the nearest point is on the edge between the last two.
  expect_close(matching_weights(cbind(c(0, 5), c(-1, 1), c(3, 1)), 0, 3), c(0, 0.75, 0.25))
  expect_identical(sum(matching_weights(matrix(rnorm(5000), 50), 0, 4) > 0), 4L)
})

test_that("the triangular form and the split of the noise keep every covariance", {
  withr::local_seed(2)
  for (rank in 1:3) {
    data <- grid_data(data.frame(x = runif(12)), 4, missing = 0.2)
    fit <- coregp(y ~ x, data, "out", matern32_kernel(), rank, control = list(evaluations = 0))
    table <- fit$parameters
    values <- ifelse(table$held, parameter_values(fit), runif(length(table$held)))
    triangular <- in_triangular_form(values, fit$posterior$forms, table$lower)
    dropped <- unlist(lapply(fit$posterior$forms, dropped_parameters))
    expect_true(all(abs(triangular[dropped]) < 1e-9))
    evaluate <- function(values) unlist(component_function(fit)(values)[c("total", "noise")])
    expect_close(evaluate(triangular), evaluate(values))
    expect_close(
      evaluate(with_own_noise(triangular, fit$posterior$forms, table$lower)),
      evaluate(values)
    )
  }
})

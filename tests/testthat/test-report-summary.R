test_that("the summary splits each output's variance", {
  result <- summary(f_frame_fit())
  b <- matrix(c(1.1, 0.5, 0.5, 0.45), 2)
  total <- c(1.11, 0.49)
  expect_close(
    result$variance[c("variance", "own", "noise")],
    c(total, 1 / diag(solve(b)) / total, c(0.01, 0.04) / total)
  )
  expect_equal(rowSums(result$variance[c("shared", "own", "noise")]), c(1, 1))

  kernel <- list(matern12_kernel(), matern52_kernel(variance = 4), white_noise_kernel())
  fit <- plug_in_fit(cbind(Wind, Temp) ~ day, air(), kernel = kernel)
  b <- coregionalization_matrix(fit)
  correlation <- output_correlation(fit)
  expect_identical(correlation$term, c("total", "term1", "term2", "term3"))
  expect_close(
    correlation$estimate,
    vapply(c(list(b[[1]] + 4 * b[[2]]), b), function(own) stats::cov2cor(own)[1, 2], 1)
  )
  expect_close(
    summary(fit)$noise_correlation$estimate,
    stats::cov2cor(b[[3]] + diag(noise_variance(fit)))[1, 2]
  )
  expect_output(print(summary(fit)), "Correlation between outputs.*Variance.*Length scales.*Trend")
})

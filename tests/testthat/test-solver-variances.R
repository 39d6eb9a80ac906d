test_that("a variance that rounding makes negative is zero, on every solver", {
  withr::local_seed(8)
  x <- sort(runif(200))
  new <- c(x, seq(-0.1, 0, 0.01))
  kernel <- matern52_kernel(length_scale = 0.7)
  for (solver in all_solvers) {
    fit <- gp_fit(x, sin(5 * x), kernel, gaussian_likelihood(0), optimize = FALSE, solver = solver)
    sd <- predict(fit, new, type = "latent")$sd
    expect_gte(min(sd), 0)
    expect_lt(max(sd[seq_along(x)]), 1e-4)
  }
})

test_that("a clearly negative variance is an error", {
  fit <- gp_fit(1:3, 1:3, matern12_kernel(), optimize = FALSE, solver = "vecchia")
  # A noise variance of -0.1 leaves S with a Cholesky factor, but is no covariance. Only the solver
  # of old fits does not see that for itself.
  fit$state$level <- -1L
  fit$state$jitter_share <- -0.1 - noise_variance(fit)
  expect_error(predict(fit, 2), "variance came out negative", class = "coregp_numerical_error")
  expect_error(predict_covariance(fit, 1:2), class = "coregp_numerical_error")
  expect_identical(clamp_rounding(c(-1e-12, NA, 2), 1), c(0, NA, 2))
  expect_refusal(clamp_rounding(c(-0.01, 2), 1), "negative")
})

test_that("cross-validation starts anew where leaving a value out gives no distribution", {
  withr::local_seed(6)
  x <- runif(20, 0, 10)
  y <- sin(x) + 0.2 * rt(20, 1)
  condition <- function(kept) {
    likelihood <- student_t_likelihood(0.1, 2.5)
    gp_fit(x[kept], y[kept], matern32_kernel(length_scale = 3), likelihood, optimize = FALSE)
  }
  fit <- condition(1:20)
  expect_identical(which(call_engine(fit, cpp_leave_out, 1:20)$variance < 0), 9L)
  columns <- c("mean", "sd")
  expect_close(
    cross_validate(fit)$predictions[9, columns],
    unlist(predict(condition(-9), x[9])[columns])
  )
})

test_that("the average of noise-free data has no variance", {
  x <- seq(0, 1, length.out = 12)
  fit <- gp_fit(x, 0 * x, rbf_kernel(length_scale = 0.3), gaussian_likelihood(0), optimize = FALSE)
  expect_equal(largest_variance(fit, 1L), 1)
  expect_lt(max(predict(fit, x, type = "latent", average_by = rep(1:4, 3))$sd), 1e-6)
})

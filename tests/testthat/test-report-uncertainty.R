test_that("standard errors come from the curvature of the objective", {
  fit <- plug_in_fit(y ~ x, sines(), "output", rank = 0)
  objective <- gp_objective(fit)
  hessian <- stats::optimHess(objective$par, function(par) c(objective$fn(par)))
  names <- names(objective$par)
  expect_close(sqrt(diag(vcov(fit)))[names] / coef(fit)[names], sqrt(diag(solve(-hessian))), 1e-3)
  limits <- confint(fit)
  expect_true(all(
    limits[, 1] < coef(fit) &
      coef(fit) < limits[, 2] &
      (limits[, 1] >= 0 | startsWith(names(coef(fit)), "mean"))
  ))
})

test_that("intervals stay sensible at a boundary", {
  withr::local_seed(3)
  # The true correlation is 1, and output a has no noise.
  results <- replicate(10, {
    data <- data.frame(x = 1:80)
    data$a <- draw_from(oracle_kernel(matern12_kernel(length_scale = 5), cbind(data$x)))
    data$b <- data$a + rnorm(80, sd = 0.5)
    fit <- plug_in_fit(cbind(a, b) ~ x, data, kernel = matern12_kernel())
    c(unlist(output_correlation(fit)[4:6]), noise_variance(fit)[1], confint(fit, "noise[a]"))
  })
  expect_gte(sum(results[1, ] > 1 - 1e-6), 2)
  expect_true(all(results[2, ] > 0.5 & results[2, ] < 1 - 1e-5 & results[3, ] <= 1))
  expect_gte(sum(results[3, ] > 1 - 1e-6), 8)
  expect_gte(sum(results[4, ] < 1e-6), 2)
  expect_true(all(results[5, ] >= 0 & results[6, ] > 1e-4 & results[6, ] < 1))
})

test_that("intervals stay within a parameter's range", {
  withr::local_seed(1)
  data <- data.frame(x = 1:40, y = sin(1:40 / 5) + stats::runif(40))
  fit <- plug_in_fit(y ~ x, data, likelihood = student_t_likelihood())
  limits <- confint(fit, "df")
  expect_gte(limits[1], 2.1)
  expect_close(limits[2], 1000)
})

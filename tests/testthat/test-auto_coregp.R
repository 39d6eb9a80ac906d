test_that("the search finds the delay in two_sines, and holds what it is given", {
  expect_message(fit <- auto_coregp(y ~ x, sines(), "output"), "Chose: .*delays")
  expect_match(fit$search$model[fit$search$chosen], "delays")
  expect_identical(fit$model$method, "REML")
  expect_close(logLik(update(fit)), logLik(fit), 1e-5)
  held <- auto_coregp(
    y ~ x,
    sines(),
    "output",
    kernel = matern12_kernel(),
    delay = FALSE,
    trace = FALSE
  )
  expect_identical(kernel_summary(held), "matern12 * B(rank 1)")
  expect_identical(
    nrow(auto_coregp(y ~ x, sines(), "output", time_limit = 0, trace = FALSE)$search),
    1L
  )
})

test_that("the search finds a transform, a cycle and a rank", {
  withr::local_seed(4)
  x <- cbind(rep(1:150, 5), rep(1:5, each = 150))
  f <- draw_from(oracle_kernel(
    icm(
      matern32_kernel(length_scale = 3),
      coregionalization_kernel(5, 1, c(1, 1, -1, 0.7, 0.5), 0.2)
    ),
    x
  ))
  data <- data.frame(t = x[, 1], output = x[, 2], y = exp(f + rnorm(750, sd = 0.2)))
  fit <- auto_coregp(y ~ t, data, "output", delay = FALSE, trace = FALSE)
  expect_identical(fit$search$model[fit$search$chosen], "matern32 (rank 1), log")
  fit <- auto_coregp(y ~ time, datasets::nottem, trace = FALSE)
  expect_digits(max(coef(fit)[grep("period", names(coef(fit)))]), 1, 2)
})

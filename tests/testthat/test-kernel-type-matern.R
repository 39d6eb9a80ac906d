test_that("any smoothness matches the Bessel function, near and far", {
  r <- c(0, 10^seq(-9, 2.5, length.out = 400))
  for (nu in c(0.01, 0.1, 0.5, 0.999, 1, 2, 3.7, 12, 25)) {
    kernel <- matern_kernel(smoothness = nu)
    expect_close(evaluate_kernel(kernel, r, 0), oracle_matern(r, nu), 3e-13)
    gradient <- kernel_gradient(kernel, r, 0)
    at <- function(par) oracle_matern(r / exp(par[1]), exp(par[2]))
    expect_close(gradient[-1], finite_differences(at, c(0, log(nu)), 1e-4), 1e-8, scale = 1)
  }
})

test_that("it meets its special and limiting cases", {
  r <- c(0, 1e-200, 10^seq(-20, 2, length.out = 300), 1e90)
  cases <- list(
    list(0.5, matern12_kernel()),
    list(1.5, matern32_kernel()),
    list(2.5, matern52_kernel()),
    list(1e300, rbf_kernel())
  )
  for (case in cases) {
    general <- matern_kernel(smoothness = case[[1]])
    expect_close(evaluate_kernel(general, r, 0), evaluate_kernel(case[[2]], r, 0), 1e-13)
    expect_close(kernel_gradient(general, r, 0)[1:2], kernel_gradient(case[[2]], r, 0), 1e-11)
  }
  expect_close(evaluate_kernel(matern_kernel(smoothness = 1e-300), 0:2), diag(3), 1e-12)
  expect_refusal(matern_kernel(smoothness = 0), "`smoothness`")
  expect_refusal(matern_kernel(smoothness = 1:2), "single number")
})

test_that("the smoothness is estimated unless it is given", {
  withr::local_seed(1)
  x <- sort(runif(150, 0, 10))
  k <- function(length_scale, nu) oracle_matern(abs(outer(x, x, "-")) / length_scale, nu)
  y <- draw_from(k(1, 0.9) + diag(1e-3, 150))
  fit <- gp_fit(x, y, matern_kernel(), gaussian_likelihood(1e-3), fixed = "noise")
  naive <- stats::optim(c(0, 0, 0), control = list(reltol = 1e-10), function(par) {
    root <- chol(exp(par[1]) * k(exp(par[2]), exp(par[3])) + diag(1e-3, 150))
    sum(log(diag(root))) + sum(backsolve(root, y, transpose = TRUE)^2) / 2
  })
  expect_close(log(kernel_parameters(fit$kernel)), naive$par, 0.01, scale = 1)

  # Neither an earlier fit's kernel nor its values change what is held.
  expect_named(gp_objective(gp_fit(x, y, fit$kernel))$par[3], "smoothness")
  data <- data.frame(x, y)
  free <- plug_in_fit(y ~ x, data, kernel = matern_kernel())
  held <- plug_in_fit(y ~ x, data, kernel = matern_kernel(smoothness = 2), start = free)
  expect_identical(coef(held)[["term1.smoothness"]], 2)
  expect_equal(attr(logLik(free), "df"), attr(logLik(held), "df") + 1)
})

test_that("held at 1/2, 3/2 or 5/2 it reaches the state-space solver", {
  fit_with <- function(kernel, ...) {
    plug_in_fit(y ~ x, sines(), output = "output", kernel = kernel, method = "REML", ...)
  }
  closed <- list(matern12_kernel(), matern32_kernel(), matern52_kernel())
  for (order in 1:3) {
    fit <- fit_with(matern_kernel(smoothness = order - 0.5), solver = "state_space")
    expected <- fit_with(closed[[order]], solver = "dense")
    expect_close(logLik(fit), logLik(expected), 1e-6)
    expect_close(predict(fit)$mean, predict(expected)$mean, 1e-3)
  }
  fit <- fit_with(matern_kernel(), fixed = "smoothness", start = c(smoothness = 2.5))
  expect_identical(fit$solver, "state_space")
  expect_close(logLik(fit), logLik(expected), 1e-6)
  for (kernel in list(matern_kernel(), matern_kernel(smoothness = 1))) {
    expect_refusal(fit_with(kernel, solver = "state_space"), "held at 0.5, 1.5 or 2.5")
  }
})

test_that("threads share a table, and give the same bits whatever it held before", {
  withr::local_seed(2)
  x <- matrix(runif(1200), 600)
  y <- rnorm(600)
  objective <- function(threads) {
    control <- coregp_control(threads = threads)
    fit <- gp_fit(x, y, matern_kernel(smoothness = 1.234), optimize = FALSE, control = control)
    c(logLik(fit))
  }
  first <- objective(2)
  expect_identical(objective(2), first)
  expect_close(objective(1), first, 1e-12)
})

# `n` values of `n_outputs`, at sites that hold about `per_site` each, with two terms and a nugget.
several_terms <- function(n, n_outputs, per_site) {
  sites <- matrix(runif(2 * n), n)
  x <- cbind(sites[sample(ceiling(n / per_site), n, TRUE), , drop = FALSE], rep_len(1:n_outputs, n))
  inputs <- list(
    matern32_kernel(length_scale = c(0.3, 0.5)),
    matern12_kernel(length_scale = 0.1),
    white_noise_kernel(0.3)
  )
  terms <- lapply(inputs, function(input) {
    between <- coregionalization_kernel(n_outputs, 1, rnorm(n_outputs), runif(n_outputs, 0.1, 0.5))
    select_dimensions(input, 1:2) * select_dimensions(between, 3)
  })
  list(x = x, y = rnorm(n), kernel = Reduce(`+`, terms), likelihood = gaussian_likelihood(0.2))
}

dense_objective <- function(job, threads = 1) {
  control <- coregp_control(threads = threads)
  gp_objective(do.call(gp_fit, c(job, optimize = FALSE, solver = "dense", control = list(control))))
}

test_that("several terms are mixed rightly, with few outputs or many, at shared sites or not", {
  withr::local_seed(1)
  for (shape in list(c(1, 1), c(1, 3), c(3, 1), c(3, 3), c(8, 1), c(8, 8), c(14, 10))) {
    job <- several_terms(90, shape[1], shape[2])
    objective <- dense_objective(job)
    value <- objective$fn(objective$par)
    root <- chol(oracle_kernel(job$kernel, job$x) + diag(0.2, 90))
    z <- backsolve(root, job$y, transpose = TRUE)
    expect_close(c(value), sum(dnorm(z, log = TRUE) - log(diag(root))), 1e-12)
    expect_close(attr(value, "gradient"), finite_differences(objective$fn, objective$par), 1e-6)
  }
})

test_that("any size gives the same bits on any number of threads, and any instructions agree", {
  withr::local_seed(2)
  withr::local_options(coregp.backend = "eigen")
  # Each is one more than a whole number of vectors, panels or slices.
  for (n in c(9, 25, 193, 409, 1033)) {
    job <- several_terms(n, 3, 2)
    results <- function(dispatch, threads) {
      withr::local_options(coregp.dispatch = dispatch)
      objective <- dense_objective(job, threads)
      value <- objective$fn(objective$par)
      c(value, attr(value, "gradient"))
    }
    expected <- results(TRUE, 1)
    expect_identical(results(TRUE, 2), expected)
    expect_close(results("avx2", 2), expected, 1e-12)
    expect_close(results(FALSE, 2), expected, 1e-12)
  }
})

test_that("the exponential is exact to rounding, until it underflows to zero", {
  distances <- c(0, 10^seq(-12, 0, 0.25), seq(1, 700, 3.7))
  for (dispatch in list(TRUE, "avx2", FALSE)) {
    withr::local_options(coregp.dispatch = dispatch)
    values <- evaluate_kernel(matern12_kernel(), c(distances, 720, 1e100), 0)
    expect_close(utils::head(c(values), -2) / exp(-distances), rep(1, length(distances)), 1e-15)
    expect_identical(utils::tail(c(values), 2), c(0, 0))
  }
})

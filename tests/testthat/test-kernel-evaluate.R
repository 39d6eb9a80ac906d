# On rows of two inputs and an output index in 1..3.
random_kernel <- function(depth) {
  parts <- function() replicate(sample(2:3, 1), random_kernel(depth - 1), simplify = FALSE)
  switch(
    if (depth == 0) sample(c(1, 1, 2), 1) else sample(5, 1, prob = c(1, 1, 3, 3, 2)),
    select_dimensions(random_leaf(sample(leaf_types(), 1), 2), sample(2)),
    select_dimensions(random_between(3), 3),
    sum_kernel(parts()),
    product_kernel(parts()),
    delay_kernel(random_kernel(depth - 1), rnorm(3), sample(2, 1), 3)
  )
}

random_rows <- function(n) cbind(runif(n), runif(n), sample(3, n, TRUE))

test_that("random nested kernels match their formulas, and their gradients finite differences", {
  withr::local_seed(2)
  for (i in 1:30) {
    expect_kernel(random_kernel(3), random_rows(6), random_rows(5))
  }
})

test_that("a fit's likelihood and gradient are right for random nested kernels", {
  withr::local_seed(3)
  for (i in 1:20) {
    kernel <- random_kernel(3) + select_dimensions(random_between(3), 3)
    x <- random_rows(20)[c(1:20, 1:3), ]
    y <- rnorm(23)
    fit <- gp_fit(x, y, kernel, gaussian_likelihood(0.3), optimize = FALSE)
    expect_close(
      logLik(fit),
      oracle_kriging(oracle_kernel(kernel, x) + diag(0.3, 23), y, diag(23), 0)$ml,
      1e-9
    )
    objective <- gp_objective(fit)
    expect_close(
      attr(objective$fn(objective$par), "gradient"),
      finite_differences(objective$fn, objective$par),
      1e-5
    )
  }
})

test_that("large and nearly equal inputs keep their digits", {
  expect_digits(evaluate_kernel(rbf_kernel(), 1.7e9, 1.7e9 + 1), 0.606531)
  for (kernel in list(
    matern12_kernel(),
    matern32_kernel(),
    matern52_kernel(),
    matern_kernel(smoothness = 0.8),
    spherical_kernel()
  )) {
    expect_close(evaluate_kernel(kernel, c(0, 1e-12)), rep(1, 4), 1e-11)
    expect_close(kernel_gradient(kernel, c(0, 1e-12))$length_scale, rep(0, 4), 1e-11, scale = 1)
    far <- c(evaluate_kernel(kernel, 0, 1e90), unlist(kernel_gradient(kernel, 0, 1e90)))
    expect_lte(max(abs(far)), 1e-100)
  }
})

test_that("columns are selected by position or name", {
  x <- data.frame(a = 1:3, b = c(0, 5, 2))
  expected <- evaluate_kernel(rbf_kernel(), x$b)
  expect_identical(evaluate_kernel(select_dimensions(rbf_kernel(), "b"), x), expected)
  expect_identical(
    evaluate_kernel(select_dimensions(select_dimensions(rbf_kernel(), 1), 2:1), x, x[2:1]),
    expected
  )
  expect_refusal(evaluate_kernel(select_dimensions(rbf_kernel(), "bb"), x), "Did you mean \"b\"")
  expect_refusal(evaluate_kernel(select_dimensions(rbf_kernel(), 3), x), "column 3")
})

test_that("inputs that do not suit the kernel are refused", {
  expect_refusal(evaluate_kernel(spherical_kernel(), diag(4)), "at most 3")
  expect_refusal(evaluate_kernel(cosine_kernel(), diag(2)), "exactly one")
  expect_refusal(evaluate_kernel(coregionalization_kernel(2), diag(2)), "select_dimensions")
  expect_refusal(
    evaluate_kernel(rbf_kernel(length_scale = 1:3), diag(2)),
    "3 values of `length_scale`"
  )
  expect_refusal(evaluate_kernel(rbf_kernel(), c(1, NA)), "row 2")
  expect_refusal(evaluate_kernel(rbf_kernel(), c(1, Inf)), "Inf")
  expect_refusal(evaluate_kernel(rbf_kernel(), factor(1:2)), "factor")
  expect_refusal(evaluate_kernel(rbf_kernel(), seq_len(1e5)), "80 GB")
  expect_identical(dim(evaluate_kernel(rbf_kernel(), numeric(), 1:2)), c(0L, 2L))
})

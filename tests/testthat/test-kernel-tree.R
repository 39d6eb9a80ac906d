test_that("B is W W' + diag(kappa)", {
  kernel <- coregionalization_kernel(n_outputs = 2, rank = 1, W = c(1, 0.5), kappa = c(0.1, 0.2))
  b <- matrix(c(1.1, 0.5, 0.5, 0.45), 2)
  expect_equal(coregionalization_matrix(kernel), list(b))
  expect_equal(evaluate_kernel(kernel, matrix(c(1, 2, 2))), b[c(1, 2, 2), c(1, 2, 2)])
  expect_equal(coregionalization_matrix(coregionalization_kernel(3)), list(diag(3)))
  expect_length(kernel_parameters(coregionalization_kernel(3, W = matrix(1, 3, 2))), 9)
  expect_identical(coregionalization_matrix(rbf_kernel()), list())
})

test_that("parameters are named by their paths", {
  kernel <- icm(rbf_kernel(length_scale = 1:2), coregionalization_kernel(2), 1:2)
  expect_s3_class(kernel, c("coregp_kernel", "gaussianprocesses_kernel"), exact = TRUE)
  expect_named(
    kernel_parameters(kernel),
    c(
      "kernel1.variance",
      "kernel1.length_scale[1]",
      "kernel1.length_scale[2]",
      "kernel2.W[1,1]",
      "kernel2.W[2,1]",
      "kernel2.kappa[1]",
      "kernel2.kappa[2]"
    )
  )
  expect_named(
    kernel_parameters(constant_kernel() + constant_kernel() + constant_kernel()),
    sprintf("kernel%d.variance", 1:3)
  )
  changed <- update_kernel_parameters(kernel, c("kernel2.W[2,1]" = -3))
  expect_identical(unname(kernel_parameters(changed)), c(1, 1, 2, 0, -3, 1, 1))
  expect_refusal(
    update_kernel_parameters(kernel, c(kernel1.varience = 1)),
    "Did you mean \"kernel1.variance\""
  )
  expect_refusal(update_kernel_parameters(kernel, c(kernel1.variance = -1)), "positive")
})

test_that("constructors refuse bad values", {
  expect_refusal(rbf_kernel(variance = 0), "`variance`")
  expect_refusal(matern32_kernel(length_scale = c(1, NA)), "`length_scale`")
  expect_refusal(rbf_kernel(lengthscale = 1), "Did you mean \"length_scale\"")
  expect_refusal(coregionalization_kernel(2, W = 1:3), "2 by 1")
  expect_refusal(coregionalization_kernel(2, kappa = c(1, -1)), "non-negative")
  expect_refusal(coregionalization_kernel(1e6), "1000")
  expect_refusal(sum_kernel(rbf_kernel(), 2), "must be a kernel")
  expect_refusal(2 * rbf_kernel(), "variance")
  expect_refusal(Reduce(function(kernel, i) sum_kernel(kernel), 1:60, rbf_kernel()), "50 deep")
})

test_that("a kernel prints as a tree", {
  withr::local_options(cli.unicode = FALSE)
  expect_identical(
    format(f_kernel() + white_noise_kernel(0.5)),
    c(
      "sum",
      "|- product",
      "|  |- rbf(variance = 1, length_scale = 1) on column 1",
      paste(
        "|  `- coregionalization(n_outputs = 2, rank = 1, W = [1, 0.5],",
        "kappa = [0.1, 0.2]) on column 2"
      ),
      "`- white_noise(variance = 0.5)"
    )
  )
})

test_that("outputs stack one after another", {
  stacked <- gp_stack_outputs(1:3, cbind(a = c(4, 5, 6), b = c(7, NA, 9)))
  expect_equal(c(stacked$x), c(1, 2, 3, 1, 3, 1, 1, 1, 2, 2))
  expect_identical(stacked[c("y", "outputs")], list(y = c(4, 5, 6, 7, 9), outputs = c("a", "b")))
  expect_identical(
    gp_stack_outputs(list(b = c(1, 3), a = 1:3), list(a = 4:6, b = c(7, 9))),
    stacked
  )
  expect_identical(gp_fit(stacked$x, stacked$y, f_kernel(), optimize = FALSE)$outputs, c("a", "b"))
  expect_refusal(gp_stack_outputs(1:2, cbind(a = 1:3)), "\"a\" has 3 values")
  expect_refusal(gp_stack_outputs(1:2, data.frame(a = c("1,5", "2"))), "1,5")
})

test_that("starting values reflect the correlation, also with no shared sites", {
  y <- datasets::airquality[1:4]
  start <- initialize_coregionalization(y, rank = 3)
  b <- tcrossprod(start$W) + diag(start$kappa)
  expect_identical(qr(start$W)$rank, 3L)
  expect_close(diag(b), vapply(y, stats::var, 1, na.rm = TRUE))
  expect_close(stats::cov2cor(b), stats::cor(y, use = "pairwise"), 0.05)

  x <- list(seq(0, 6, by = 0.1), seq(0.05, 6, by = 0.1))
  apart <- initialize_coregionalization(gp_stack_outputs(x, list(sin(x[[1]]), -10 * sin(x[[2]]))))
  expect_lt(stats::cov2cor(tcrossprod(apart$W) + diag(apart$kappa))[1, 2], -0.8)
  expect_identical(
    qr(initialize_coregionalization(cbind(c(1, 2, NA, NA), c(NA, NA, 3, 3)), 2)$W)$rank,
    2L
  )
})

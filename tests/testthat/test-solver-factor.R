# nolint start: object_usage_linter.
factor_case <- function(kernel, ..., sites = plane(7), missing = 0.2) {
  list(
    formula = y ~ a + b,
    data = grid_data(sites, 10, missing),
    kernel = kernel,
    new = cbind(rbind(plane(1), sites[1, ]), z = 1:2),
    ...
  )
}
# nolint end

two_terms <- list(rbf_kernel() + matern12_kernel(), white_noise_kernel())

test_that("the factor solver equals the dense one", {
  withr::local_seed(1)
  expect_contract(factor_case(matern32_kernel(), rank = 1, method = "ML", missing = 0), "factor")
  case <- factor_case(two_terms, rank = c(3, 1), mean = ~z, sites = plane(14), missing = 0.1)
  expect_contract(case, "factor")
  expect_contract(factor_case(two_terms, rank = c(0, 2), mean = ~0), "factor")
  singular <- c(kappa = 1e-12)
  expect_contract(factor_case(matern52_kernel(), rank = 2, start = singular), "factor")
  # With known variances, replicates are not pooled.
  case <- factor_case(matern32_kernel(), rank = 2, sites = plane(5)[c(1:5, 1:2), ])
  case$data$v <- runif(nrow(case$data), 0, 0.1)
  expect_contract(c(case, known_variance = "v"), "factor")
})

test_that("the factor solver's average information equals the dense one's", {
  withr::local_seed(2)
  dense <- contract_fit(factor_case(two_terms, rank = 4, sites = plane(12)))$fit
  expect_dense_information(dense, "factor")
})

test_that("the factor solver takes pseudo-observations, also with negative noise", {
  withr::local_seed(3)
  case <- factor_case(two_terms, sites = plane(12))
  case$data$y <- rpois(nrow(case$data), 3) + c(30, numeric(nrow(case$data) - 1))
  for (likelihood in list(poisson_likelihood(), student_t_likelihood())) {
    fits <- lapply(c("dense", "factor"), function(solver) {
      plug_in_fit(
        y ~ a + b,
        case$data,
        "out",
        matern32_kernel(),
        rank = 2,
        likelihood = likelihood,
        optimize = FALSE,
        solver = solver
      )
    })
    expect_close(logLik(fits[[2]]), logLik(fits[[1]]), 1e-6)
    latent <- lapply(fits, function(fit) {
      unlist(predict(fit, case$new, type = "latent")[c("mean", "sd")])
    })
    expect_close(latent[[2]], latent[[1]], 1e-4)
  }
  expect_true(any(fits[[2]]$state$site_precision < 0))
})

test_that("a community gets the factor solver, which says when it does not apply", {
  withr::local_seed(4)
  data <- grid_data(plane(30), 20)
  data$count <- rpois(nrow(data), 3)
  at_start <- function(formula, ...) {
    plug_in_fit(formula, data, "out", matern32_kernel(), optimize = FALSE, ...)
  }
  expect_identical(at_start(count ~ a + b, likelihood = poisson_likelihood())$solver, "factor")
  expect_error(at_start(y ~ a + b, rank = 20, solver = "factor"), "fewer latent factors")
  expect_error(
    at_start(y ~ a + b, likelihood = gaussian_likelihood(0), solver = "factor"),
    "noise in every output"
  )
})

test_that("a noise-free output rules out the factor solver, also when the others have replicates", {
  withr::local_seed(5)
  data <- merge(plane(30), data.frame(out = 1:20))
  data <- rbind(data, data[data$out > 1, ], data[data$out > 1, ])
  data$y <- rnorm(nrow(data))
  likelihoods <- c(list(gaussian_likelihood(0)), rep(list(gaussian_likelihood()), 19))
  fit <- plug_in_fit(
    y ~ a + b,
    data,
    "out",
    matern32_kernel(),
    rank = 2,
    likelihood = setNames(likelihoods, 1:20),
    optimize = FALSE
  )
  expect_false(fit$solver == "factor")
  expect_error(update(fit, solver = "factor"), "noise in every output")
})

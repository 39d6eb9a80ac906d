sines_fit <- function(between = coregionalization_kernel(2), input = matern32_kernel(), ...) {
  stacked <- stacked_sines()
  gp_fit(stacked$x, stacked$y, icm(input, between), ...)
}

test_that("values, gradients and predictions agree with GPy", {
  solvers <- list(
    "dense",
    "dense",
    c("dense", "kronecker"),
    c("dense", "kronecker"),
    c("dense", "state_space")
  )
  cases <- reference_cases("exact.json")
  for (k in seq_along(cases)) {
    case <- cases[[k]]
    for (solver in c(solvers[[k]], "vecchia")) {
      likelihood <- gaussian_likelihood(case$noise_variance)
      fit <- reference_fit(case, likelihood, solver)
      objective <- gp_objective(fit)
      gradient <- c(
        lapply(case$terms, function(term) term$gradient),
        case$gradient_log_noise_variance
      )
      predicted <- predict(fit, case$new_x, type = "latent")
      expect_close(logLik(fit), case$log_likelihood, 1e-6)
      expect_close(
        attr(objective$fn(objective$par), "gradient"),
        gradient,
        1e-5,
        scale = max(abs(unlist(gradient)))
      )
      expect_close(predicted$mean, case$latent_mean, 1e-5)
      expect_close(predicted$sd^2, case$latent_variance, 1e-5)
    }
  }
})

test_that("two_sines reaches GPy's optimum from any start", {
  start <- initialize_coregionalization(stacked_sines())
  starts <- list(
    coregionalization_kernel(2),
    coregionalization_kernel(2, W = start$W, kappa = start$kappa),
    coregionalization_kernel(2, W = matrix(1, 2, 2))
  )
  for (between in starts) {
    fit <- sines_fit(between)
    expect_true(fit$converged)
    expect_digits(logLik(fit), 225.66208, 4)
    expect_digits(coregionalization_matrix(fit)[[1]], c(1.2344, 1.1469, 1.1469, 1.9202), 2)
    expect_digits(output_correlation(fit)$estimate, 0.745, 3)
    expect_digits(noise_variance(fit), c(0.000620, 0.00792), 5)
    expect_identical(coef(fit)[["kernel1.variance"]], 1)
  }
})

test_that("the optimizer leaves a saddle by itself", {
  # `start` pins the start, so no candidate from the data helps.
  saddle <- c(W = 0, kappa = 1, length_scale = 0.7, noise = 0.01)
  fit <- plug_in_fit(y ~ x, sines(), "output", mean = ~0, start = saddle)
  expect_digits(logLik(fit), 225.66208, 4)
})

test_that("held parameters stay", {
  fit <- sines_fit(
    coregionalization_kernel(2, kappa = c(0, 1)),
    matern32_kernel(3, 0.5),
    fixed = "length_scale"
  )
  expect_identical(
    unname(coef(fit)[c("kernel1.variance", "kernel1.length_scale", "kernel2.kappa[1]")]),
    c(3, 0.5, 0)
  )
  expect_identical(coregionalization_matrix(sines_fit(fixed = "W"))[[1]][1, 2], 0)
  expect_identical(
    noise_variance(sines_fit(likelihood = gaussian_likelihood(c(y2 = 0.5)), fixed = "noise[y2]"))[[
      "y2"
    ]],
    0.5
  )
  expect_refusal(sines_fit(fixed = "kapa"), "Did you mean \"kappa\"")
})

test_that("a fit that stops early says so", {
  expect_warning(
    fit <- sines_fit(control = coregp_control(max_iterations = 1, starts = 1)),
    "iteration limit",
    class = "coregp_warning"
  )
  expect_false(fit$converged)
  expect_output(print(fit), "NOT converged")
})

test_that("mistakes in the layout are named", {
  expect_warning(
    gp_fit(
      f_x,
      f_y,
      rbf_kernel() * select_dimensions(coregionalization_kernel(2), 2),
      optimize = FALSE
    ),
    "also covers column 2",
    class = "coregp_warning"
  )
  expect_refusal(gp_fit(f_x, cbind(f_y, f_y), f_kernel()), "gp_stack_outputs")
  expect_refusal(gp_fit(f_x, 1:2, f_kernel()), "3 rows")
  expect_refusal(gp_fit(f_x, c(1, Inf, 2), f_kernel()), "Inf in row 2")
  expect_refusal(gp_fit(f_x, f_y, f_kernel(), known_variance = c(0, -1, 0)), "-1 in row 2")
  expect_refusal(
    gp_fit(f_x, f_y, f_kernel(), switched_likelihood(gaussian_likelihood())),
    "1 likelihood for 2 outputs"
  )
  expect_identical(logLik(f_matrix_fit(rbind(f_x, NA), c(f_y, NA))), logLik(f_matrix_fit()))
})

test_that("every backend, instruction set and number of threads gives the same numbers", {
  withr::local_seed(1)
  x <- cbind(matrix(runif(1000), 500), rep_len(1:3, 500))
  y <- rnorm(500)
  kernel <- icm(matern52_kernel(length_scale = 0.2), random_between(3), 1:2)
  results <- function(backend, dispatch, threads) {
    withr::local_options(
      coregp.backend = backend,
      coregp.dispatch = dispatch,
      coregp.threads = threads
    )
    fits <- list(
      gp_fit(x, y, kernel, gaussian_likelihood(0.1), optimize = FALSE),
      gp_fit(
        x[, -1],
        y,
        icm(matern52_kernel(), coregionalization_kernel(3, 1, 1:3)),
        optimize = FALSE
      )
    )
    unlist(lapply(fits, function(fit) {
      objective <- gp_objective(fit)
      c(logLik(fit), attr(objective$fn(objective$par), "gradient"), predict(fit)$sd)
    }))
  }
  expected <- results("eigen", FALSE, 1)
  expect_close(
    expected[1],
    oracle_kriging(oracle_kernel(kernel, x) + diag(0.1, 500), y, t(y), 0)$ml,
    1e-11
  )
  expect_close(results("eigen", "avx2", 2), expected, 1e-10)
  expect_close(results("eigen", TRUE, 2), expected, 1e-10)
  expect_close(results("lapack", TRUE, 2), expected, 1e-10)
  withr::local_options(coregp.dispatch = FALSE, coregp.backend = "lapack")
  expect_identical(
    coregp_backend()[c("instructions", "backend")],
    list(instructions = "baseline", backend = "lapack")
  )
})

test_that("jitter is a share of the prior variance, in the objective and in its gradient", {
  withr::local_seed(7)
  x <- cbind(rep(1:6, 2), rep(1:2, each = 6))
  kernel <- icm(matern32_kernel(2, 3) + linear_kernel(0.1), random_between(2, 1))
  prior <- oracle_kernel(kernel, x)
  y <- rnorm(12)
  noise <- 0.1 + 0.05 * diag(prior)[6 * x[, 2]]
  for (solver in all_solvers) {
    fit <- gp_fit(x, y, kernel, gaussian_likelihood(0.1), optimize = FALSE, solver = solver)
    fit$state$jitter_share <- 0.05
    objective <- gp_objective(fit)
    value <- objective$fn(objective$par)
    expect_close(c(value), oracle_kriging(prior + diag(noise), y, t(y), 0)$ml, 1e-10)
    expect_close(attr(value, "gradient"), finite_differences(objective$fn, objective$par), 1e-6)
  }
})

test_that("a fit that needs jitter is the same in other units", {
  x <- seq(0, 1, length.out = 200)
  for (kernel in list(rbf_kernel(), matern52_kernel())) {
    values <- vapply(
      c(1, 7, 1000),
      function(unit) {
        logLik(gp_fit(x, unit * sin(6 * x), kernel, gaussian_likelihood(0))) + 200 * log(unit)
      },
      1
    )
    expect_digits(values[-1], values[c(1, 1)], 1)
  }
})

# The Vecchia solver on trees of many cells. test-solver-contract.R has it on a single one.

small_cells <- coregp_control(neighbours = 16)

at_level <- function(fit, level) {
  fit$state$level <- level
  fit
}

# The same parameters on the dense solver.
dense_twin <- function(fit) {
  if (inherits(fit$frame, "coregp_formula_frame")) {
    return(refit_at(fit, solver = "dense"))
  }
  update(fit, kernel = fit$kernel, likelihood = fit$likelihoods, optimize = FALSE, solver = "dense")
}

# Three outputs and a trend, at random parameters.
mixed_case <- function(sites, missing, kernel, ...) {
  data <- grid_data(sites, 3, missing)
  formula <- stats::reformulate(names(sites), "y")
  contract_fit(list(data = data, formula = formula, kernel = kernel, mean = ~z, ...))$fit
}

test_that("for a Markov process the knots carry all the dependence, and a deep tree is exact", {
  withr::local_seed(1)
  kernel <- list(matern12_kernel(), constant_kernel(), white_noise_kernel())
  dense <- mixed_case(data.frame(t = runif(150, 0, 10)), 0, kernel)
  fit <- update(dense, solver = "vecchia", control = small_cells)
  new <- data.frame(t = c(runif(8, -1, 11), dense$data$t[1:2]), z = rnorm(10))
  results <- function(fit) {
    scattered <- cross_validate(fit, folds = seq_len(450) %% 10)$predictions[c("mean", "sd")]
    own <- c(contract_results(fit, new), list(scattered = scattered))
    # Those two do not come from the level that is set here.
    own[!names(own) %in% c("coefficients", "by_fold")]
  }
  expected <- results(dense)
  actual <- results(at_level(fit, 8L))
  for (name in names(expected)) {
    # A new point may lie between a knot and its cut, with only a finite halo on the far side.
    is_new <- grepl("latent|response|covariance", name)
    expect_close(actual[[name]], expected[[name]], if (is_new) 1e-3 else 1e-6)
  }
})

test_that("the gradient is that of the approximation, however coarse", {
  withr::local_seed(2)
  kernel <- list(matern32_kernel(), matern12_kernel(), white_noise_kernel())
  dense <- mixed_case(data.frame(u = runif(70), v = runif(70)), 0.1, kernel, rank = c(1, 1, 1))
  objective <- gp_objective(at_level(update(dense, solver = "vecchia", control = small_cells), 0L))
  value <- objective$fn(objective$par)
  expect_gt(abs(value - logLik(dense)), 0.01)
  differences <- finite_differences(function(par) objective$fn(par, FALSE), objective$par)
  expect_close(attr(value, "gradient"), differences, 1e-6)
})

test_that("the information of a deep tree is the dense solver's", {
  withr::local_seed(3)
  data <- grid_data(data.frame(t = runif(40, 0, 5)), 7)
  kernel <- list(matern12_kernel(), white_noise_kernel())
  case <- list(data = data, formula = y ~ t, kernel = kernel, rank = c(7, 7))
  dense <- contract_fit(case)$fit
  fit <- at_level(update(dense, solver = "vecchia", control = small_cells), 5L)
  free <- !dense$parameters$held
  expect_close(
    observed_information(fit, free)$information,
    observed_information(dense, free)$information
  )
})

test_that("with next to no noise, the value and gradient are as precise as the dense solver's", {
  withr::local_seed(4)
  x <- matrix(runif(1200), 600)
  y <- 8 + sin(5 * x[, 1]) * cos(4 * x[, 2])
  kernel <- rbf_kernel(length_scale = 0.4)
  fit <- gp_fit(x, y, kernel, gaussian_likelihood(1e-10), optimize = FALSE, solver = "vecchia")
  objective <- gp_objective(fit)
  results <- sapply(1:5, function(k) {
    value <- objective$fn(objective$par + 1e-13 * k)
    c(value, attr(value, "gradient"))
  })
  expect_lt(max(apply(results, 1, sd)), 1e-3)
})

# The shares by which the RMSE is expected to exceed the dense solver's, and the sds are off.
excess_errors <- function(fit, new) {
  exact <- predict(dense_twin(fit), new, type = "latent")
  own <- predict(fit, new, type = "latent")
  c(sqrt(1 + mean((own$mean - exact$mean)^2 / exact$sd^2)) - 1, mean(abs(own$sd / exact$sd - 1)))
}

test_that("it keeps the large scales and the cycles, whatever the design", {
  withr::local_seed(5)
  cube <- function(n, d = 2) matrix(runif(n * d), n)
  stations <- cbind(cube(12)[rep(1:12, 100), ], rep(1:100 / 100, each = 12))
  cases <- list(
    smooth = list(cube(1200), rbf_kernel(length_scale = 0.2), 1, cube(200)),
    rough = list(cube(1200), matern12_kernel(length_scale = 0.2), 0.01, cube(200)),
    clusters = list(
      cube(12)[rep(1:12, 100), ] + rnorm(2400, sd = 0.003),
      matern32_kernel(length_scale = 0.5),
      0.3,
      cube(200)
    ),
    lines = list(
      as.matrix(expand.grid(1:200 / 200, 0:5 / 5)),
      matern32_kernel(length_scale = 0.4),
      0.3,
      cube(200)
    ),
    stations = list(stations, matern32_kernel(length_scale = c(0.5, 0.5, 0.8)), 0.3, cube(200, 3)),
    cycle = list(
      matrix(1:1200 / 100),
      periodic_kernel() + rbf_kernel(0.2, 0.1),
      0.3,
      12 + 2 * cube(200, 1)
    ),
    inputs = list(cube(1200, 7), matern52_kernel(length_scale = 1.5), 0.05, cube(200, 7))
  )
  for (name in names(cases)) {
    case <- rlang::set_names(lapply(cases[[name]], unname), c("x", "kernel", "noise", "new"))
    case$kernel <- cases[[name]][[2]]
    y <- draw_from(evaluate_kernel(case$kernel, case$x) + diag(case$noise, 1200))
    noise <- gaussian_likelihood(case$noise)
    fit <- gp_fit(
      case$x,
      y,
      case$kernel,
      noise,
      optimize = FALSE,
      solver = "vecchia",
      control = small_cells
    )
    errors <- excess_errors(fit, case$new)
    expect_true(all(errors < 0.02), label = name)
    expect_true(all(errors < fit_accuracy(fit) + 0.005), label = paste("the check of", name))
    if (name == "inputs") expect_gt(fit$state$level, 1)
  }
  expect_named(summary(fit)$accuracy, c("rmse", "sd"))
  expect_output(print(summary(fit)), "By its own check")
  expect_null(summary(dense_twin(fit))$accuracy)
  expect_warning(check_accuracy(c(0.25, 0.1)), "25.0%", class = "coregp_accuracy_warning")
})

test_that("every likelihood and censoring, mixed, agree with the dense solver", {
  withr::local_seed(6)
  data <- data.frame(u = runif(600), v = runif(600), out = c("limit", "count", "yes", "heavy"))
  f <- 2 * sin(5 * data$u) * cos(4 * data$v)
  values <- cbind(f + rnorm(600, sd = 0.3), rpois(600, exp(f)), runif(600) < plogis(3 * f))
  data$y <- cbind(values, f + 0.2 * rt(600, 2))[cbind(1:600, 1:4)]
  data$below <- data$out == "limit" & data$y < 0
  data$y[data$below] <- 0
  likelihood <- list(
    limit = gaussian_likelihood(),
    count = poisson_likelihood(),
    yes = bernoulli_likelihood(),
    heavy = student_t_likelihood()
  )
  fit <- plug_in_fit(
    y ~ u + v,
    data,
    "out",
    rank = 1,
    likelihood = likelihood,
    censored = "below",
    solver = "vecchia",
    control = coregp_control(neighbours = 32, starts = 1)
  )
  expect_true(fit$converged)
  precision <- fit$state$site_precision
  expect_true(any(precision < 0) && any(abs(precision) < 1e-4))
  expect_lt(max(excess_errors(fit, data.frame(u = runif(50), v = runif(50)))), 0.02)
  dense <- dense_twin(fit)
  expect_lt(abs(logLik(fit) - logLik(dense)), 1)
  expect_close(cross_validate(fit)$scores$rmse, cross_validate(dense)$scores$rmse, 0.02)
  expect_output(print(fit), "variational")
})

test_that("many counts at a few sites share their nugget across cells", {
  withr::local_seed(7)
  x <- matrix(rep(1:3, 150))
  y <- rpois(450, c(1, 3, 9))
  kernel <- rbf_kernel() + white_noise_kernel()
  fit <- gp_fit(x, y, kernel, poisson_likelihood(), optimize = FALSE, solver = "vecchia")
  expect_lt(max(excess_errors(fit, 0:4)), 1e-3)
  expect_close(logLik(fit), logLik(dense_twin(fit)), 1e-6)
})

test_that("draws agree with predictions, also between close points on either side of a cut", {
  withr::local_seed(8)
  x <- matrix(runif(1600), 800)
  y <- sin(5 * x[, 1]) * cos(4 * x[, 2]) + rnorm(800, sd = 0.5)
  transect <- cbind(1:400 / 400, 0.3 + 1:400 / 1000)
  for (kernel in list(rbf_kernel(length_scale = 0.3), matern12_kernel(length_scale = 0.3))) {
    fit <- gp_fit(x, y, kernel, gaussian_likelihood(0.25), optimize = FALSE, solver = "vecchia")
    exact <- predict_covariance(dense_twin(fit), transect, type = "latent")
    draws <- as.matrix(simulate(fit, 2000, seed = 1, newdata = transect, type = "latent"))
    predicted <- predict(fit, transect, type = "latent")
    expect_lt(max(abs(apply(draws, 1, sd) / predicted$sd - 1)), 0.08)
    steps <- diag(exact)[-1] + diag(exact)[-400] - 2 * diag(exact[-1, ])
    expect_lt(max(abs(apply(diff(draws), 1, sd) - sqrt(steps)) / predicted$sd[-1]), 0.1)
    expect_digits(sd(colMeans(draws)) / sqrt(mean(exact)), 1, 1)
  }
})

test_that("a prediction depends on neither the other rows, the threads nor the session", {
  withr::local_seed(9)
  data <- expand.grid(u = 1:30, v = 1:30)
  data$y <- sin(data$u / 4) * cos(data$v / 5) + rnorm(900, sd = 0.2)
  fit <- plug_in_fit(y ~ u + v, data, solver = "vecchia", control = coregp_control(threads = 2))
  new <- data.frame(u = runif(50, 0, 31), v = runif(50, 0, 31))
  expected <- predict(fit, new)[c("mean", "sd")]
  expect_close(predict(fit, new[7, ])[c("mean", "sd")], expected[7, ], 1e-10)
  forget_engine()
  fit$control$threads <- 1L
  expect_close(predict(fit, new)[c("mean", "sd")], expected, 1e-10)
})

test_that("cells that there is no room to keep give the same results", {
  withr::local_seed(11)
  sites <- data.frame(u = runif(200), v = runif(200))
  dense <- mixed_case(sites, 0.1, matern32_kernel())
  new <- data.frame(u = runif(5), v = runif(5), z = 0)
  results <- function(bytes) {
    fit <- update(dense, solver = "vecchia", control = small_cells)
    fit$control$memory_limit <- bytes
    forget_engine()
    objective <- gp_objective(fit)
    list(attr(objective$fn(objective$par), "gradient"), predict(fit, new)[c("mean", "sd")])
  }
  expect_identical(results(3e6), results(8e9))
})

test_that("a fit in format 1 is cross-validated by today's solver", {
  withr::local_seed(12)
  data <- data.frame(u = runif(300), v = runif(300))
  data$y <- sin(5 * data$u) + rnorm(300, sd = 0.3)
  fit <- plug_in_fit(y ~ u + v, data, solver = "vecchia", control = coregp_control(neighbours = 5))
  expected <- cross_validate(dense_twin(fit))$predictions$mean
  expect_close(cross_validate(at_level(fit, -1L))$predictions$mean, expected, 0.01)
})

test_that("a search is not held at the length scales that it starts from", {
  withr::local_seed(10)
  x <- matrix(runif(3000), 1500)
  y <- draw_from(evaluate_kernel(matern32_kernel(length_scale = 0.08), x) + diag(0.1, 1500))
  kernel <- matern32_kernel(length_scale = 1)
  control <- coregp_control(neighbours = 16, starts = 1)
  fit <- gp_fit(x, y, kernel, solver = "vecchia", control = control)
  exact <- update(fit, solver = "dense")
  expect_lt(logLik(exact) - logLik(dense_twin(fit)), 0.5)
})

test_that("Vecchia's approximation is close, and says that it is one", {
  withr::local_seed(3)
  x <- cbind(matrix(runif(1600), 800), rep(1:2, c(770, 30)))
  kernel <- icm(
    matern32_kernel(length_scale = 0.15),
    coregionalization_kernel(2, 1, c(1, 1), 0.2),
    1:2
  )
  y <- draw_from(oracle_kernel(kernel, x) + diag(0.05, 800))
  exact <- gp_fit(x, y, kernel, solver = "dense")
  fit <- gp_fit(x, y, kernel, solver = "vecchia", control = coregp_control(neighbours = 20))
  expect_output(print(fit), "approximation with 20 neighbours")
  checked <- c("kernel1.length_scale", "noise[y1]", "noise[y2]")
  expect_lt(max(abs(coef(fit) - coef(exact))[checked] / sqrt(diag(vcov(exact)))[checked]), 0.25)
  new <- as.matrix(expand.grid(seq(0.3, 0.6, 0.03), seq(0.3, 0.6, 0.03)))
  expect_close(predict(fit, new)$mean, predict(exact, new)$mean, 0.05)
  covariance <- predict_covariance(fit, new, type = "latent")
  expect_close(diag(covariance), predict(fit, new, type = "latent")$sd^2)
  expect_close(covariance, predict_covariance(exact, new, type = "latent"), 0.1)
})

test_that("a large Vecchia fit ends at the optimum", {
  withr::local_seed(5)
  n <- 20000
  data <- data.frame(t = runif(n, 0, 1000), out = 1:2, level = "common")
  kernel <- icm(matern12_kernel(length_scale = 2), coregionalization_kernel(2, 1, c(1, 0.8), 0.3))
  noise <- gaussian_likelihood(0.1)
  prior <- gp_fit(cbind(-1e6, 1), 0, kernel, noise, optimize = FALSE, solver = "state_space")
  data$y <- simulate(prior, newdata = cbind(data$t, data$out))$sim_1
  # Some rare levels.
  data$level[1:24] <- rep(letters[1:12], each = 2)
  exact <- plug_in_fit(y ~ t, data, "out", matern12_kernel(), mean = ~level)
  fit <- update(exact, solver = "vecchia", control = coregp_control(neighbours = 12))
  expect_true(fit$converged)
  checked <- grep("length_scale|noise|mean", names(coef(fit)), value = TRUE)
  covariance <- vcov(exact)[checked, checked]
  expect_lt(max(abs(coef(fit) - coef(exact))[checked] / sqrt(diag(covariance))), 0.25)
  objective <- gp_objective(fit)
  value <- objective$fn(objective$par)
  expect_close(c(value), logLik(fit), 1e-10)
  errors <- sqrt(diag(covariance))[c("noise[1]", "noise[2]")] / noise_variance(fit)
  expect_lt(max(abs(attr(value, "gradient")[names(errors)] * errors)), 0.1)
})

test_that("the Kronecker solver equals the dense one", {
  withr::local_seed(1)
  kernels <- list(matern32_kernel(), list(rbf_kernel() + matern12_kernel(), white_noise_kernel()))
  # Few outputs take a Cholesky factor each; many take one eigendecomposition.
  for (shape in list(c(25, 3), c(6, 26))) {
    for (missing in c(0, 0.1)) {
      for (k in 1:2) {
        sites <- plane(shape[1])
        case <- list(
          formula = y ~ a + b,
          data = grid_data(sites, shape[2], missing),
          kernel = kernels[[k]],
          mean = if (shape[2] < 5) ~z else ~0,
          method = c("REML", "ML")[k],
          new = cbind(rbind(plane(1), sites[1:2, ]), z = 1:3)
        )
        expect_contract(case, "kronecker")
      }
    }
  }
})

test_that("the Kronecker solver's eigendecomposition agrees with LAPACK's on hard spectra", {
  withr::local_seed(8)
  between <- random_between(30)
  b <- eigen(coregionalization_matrix(between)[[1]], TRUE)
  lattice <- as.matrix(expand.grid(1:21, 1:21))
  # Eigenvalues that are repeated, clustered, graded, zero but for one, and all equal.
  inputs <- list(
    matern32_kernel(length_scale = 4),
    matern12_kernel(length_scale = 0.1),
    rbf_kernel(length_scale = 30),
    rbf_kernel(length_scale = 1e12),
    spherical_kernel(length_scale = 0.5)
  )
  for (input in inputs) {
    for (n in c(1, 2, 3, 25, 441)) {
      sites <- lattice[seq_len(n), , drop = FALSE]
      y <- matrix(rnorm(n * 30), n)
      k <- eigen(oracle_kernel(input, sites), TRUE)
      values <- outer(k$values, b$values) + 0.1
      rotated <- crossprod(k$vectors, y %*% b$vectors)
      stacked <- gp_stack_outputs(sites, y)
      fit <- gp_fit(
        stacked$x,
        stacked$y,
        icm(input, between, 1:2),
        gaussian_likelihood(0.1),
        optimize = FALSE,
        solver = "kronecker"
      )
      expect_close(logLik(fit), sum(dnorm(rotated, sd = sqrt(values), log = TRUE)), 1e-10)
    }
  }
})

test_that("the Kronecker solver equals the dense one when outputs have trends of their own", {
  withr::local_seed(9)
  for (missing in c(0, 0.15)) {
    case <- list(
      formula = y ~ a + b,
      data = grid_data(plane(20), 4, missing),
      kernel = matern32_kernel(),
      mean = list(a = ~ a + b, b = ~0, c = ~ a + b, d = ~z),
      new = cbind(plane(3), z = 1:3)
    )
    expect_contract(case, "kronecker")
  }
})

test_that("the Kronecker solver is right when it takes the trend's columns a few at a time", {
  withr::local_seed(10)
  data <- merge(plane(400), data.frame(out = sprintf("y%03d", 1:110)))[-(1:3), ]
  data$y <- sin(4 * data$a) + rnorm(nrow(data))
  control <- coregp_control(memory_limit = 5e8)
  fit <- plug_in_fit(
    y ~ a + b,
    data,
    "out",
    matern32_kernel(),
    rank = 1,
    optimize = FALSE,
    control = control
  )
  expect_identical(fit$solver, "kronecker")
  objective <- gp_objective(fit)
  direction <- rnorm(length(objective$par))
  along <- function(step) objective$fn(objective$par + step * direction, gradient = FALSE)
  expect_close(
    sum(attr(objective$fn(objective$par), "gradient") * direction),
    finite_differences(along, 0),
    1e-6
  )
  last <- nrow(data)
  columns <- c("mean", "sd")
  expect_close(
    cross_validate(fit)$predictions[last, columns],
    unlist(predict(refit_at(fit, data = data[-last, ]), data[last, ], outputs = "y110")[columns])
  )
})

test_that("the state-space solver equals the dense one", {
  withr::local_seed(2)
  kernels <- list(
    matern12_kernel(),
    matern32_kernel(),
    matern52_kernel(),
    list(matern52_kernel(), matern12_kernel(), white_noise_kernel()),
    list(matern32_kernel() * cosine_kernel(), constant_kernel(), linear_kernel()),
    (matern12_kernel() + matern52_kernel()) *
      cosine_kernel() +
      cosine_kernel() +
      white_noise_kernel()
  )
  for (k in seq_along(kernels)) {
    for (n_outputs in c(1, 3)) {
      # Rounding makes some times repeat.
      sites <- data.frame(t = round(runif(40, 0, 5), 1))
      data <- grid_data(sites, n_outputs, 0.3)
      data$v <- runif(nrow(data), 0, 0.1)
      case <- list(
        formula = y ~ t,
        data = data,
        kernel = kernels[[k]],
        mean = ~z,
        known_variance = if (k %% 2 == 0) "v",
        new = data.frame(t = c(-1, sites$t[1:2], 2.05, 2.05, 7), z = 1)
      )
      expect_contract(case, "state_space")
    }
  }
})

test_that("the state-space solver equals the dense one across segments and with delays", {
  withr::local_seed(3)
  for (delay in c(FALSE, TRUE)) {
    case <- list(
      formula = y ~ t,
      data = grid_data(data.frame(t = runif(70, 0, 20)), 8, 0.3),
      delay = delay,
      rank = 1,
      kernel = list(matern32_kernel(), matern52_kernel() * cosine_kernel()),
      new = data.frame(t = c(-1, 6, 19))
    )
    expect_contract(case, "state_space")
  }
})

test_that("with all points as neighbours, the Vecchia solver equals the dense one", {
  withr::local_seed(4)
  kernels <- list(
    matern32_kernel(),
    list(periodic_kernel(), spherical_kernel(), white_noise_kernel())
  )
  for (k in 1:2) {
    for (n_outputs in c(1, 3)) {
      sites <- plane(25)
      data <- grid_data(sites[c(1:25, 1:3), ], n_outputs, 0.2)
      data <- data[data$out != "c" | cumsum(data$out == "c") <= 5, ]
      case <- list(
        formula = y ~ a + b,
        data = data,
        kernel = kernels[[k]],
        mean = if (n_outputs == 1) ~z else ~1,
        new = cbind(rbind(plane(2), sites[1:2, ]), z = 1:4)
      )
      expect_contract(case, "vecchia")
    }
  }
})

test_that("hard models keep the contract on every solver", {
  withr::local_seed(5)
  hard <- list(
    singular_b = list(start = c(kappa = 1e-12), rank = 1),
    repeated_eigenvalues = list(start = c(W = 0, kappa = 1, noise = 0.1, length = 1e-6)),
    tiny_noise = list(start = c(noise = 1e-9)),
    wide_steps = list(start = c(length = 1), times = cumsum(10^seq(-9, 6, length.out = 20)))
  )
  for (own in hard) {
    for (kernel in list(matern12_kernel(), matern52_kernel())) {
      for (solver in all_solvers[-1]) {
        times <- own$times %||% runif(20, 0, 10)
        case <- list(
          formula = y ~ t,
          data = grid_data(data.frame(t = times), 3, 0.05),
          kernel = kernel,
          rank = own$rank,
          start = own$start,
          new = data.frame(t = c(times[8] + 1e-3, 2.5))
        )
        expect_contract(case, solver)
      }
    }
  }
})

test_that("the dense solver equals the naive formulas", {
  withr::local_seed(6)
  for (method in c("ML", "REML")) {
    data <- grid_data(plane(30), 3, 0.2)
    kernel <- list(matern52_kernel(), rational_quadratic_kernel())
    fit <- contract_fit(list(
      formula = y ~ a + b,
      data = data,
      kernel = kernel,
      mean = ~z,
      method = method
    ))$fit
    new <- grid_data(plane(3), 3)
    rows <- function(d) cbind(d$a, d$b, match(d$out, letters))
    design <- function(d) stats::model.matrix(~ 0 + out + out:z, d)
    covariance <- function(a, b) oracle_kernel(fit$kernel, rows(a), rows(b))
    truth <- oracle_kriging(
      covariance(data, data) + diag(noise_variance(fit)[data$out]),
      fit$data$y,
      covariance(new, data),
      covariance(new, new),
      design(data),
      design(new)
    )
    expect_close(logLik(fit), truth[[tolower(method)]], 1e-10)
    expect_close(predict(fit, new)$mean, truth$mean, 1e-10)
    expect_close(predict_covariance(fit, new, type = "latent"), truth$covariance, 1e-10)
    expect_close(sort(utils::tail(coef(fit), 6)), sort(truth$beta), 1e-10)
    objective <- gp_objective(fit)
    expect_close(
      attr(objective$fn(objective$par), "gradient"),
      finite_differences(objective$fn, objective$par),
      1e-6
    )
  }
})

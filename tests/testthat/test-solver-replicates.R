test_that("pooling is exact with unequal counts, missing outputs, a nugget and covariates", {
  withr::local_seed(1)
  for (solver in c("dense", "state_space", "vecchia")) {
    for (kernel in list(matern32_kernel(), with_nugget)) {
      sites <- data.frame(t = runif(6, 0, 3))
      data <- replicated(sites, c(1, 3, 8, 9, 12, 14), 3, 0.15)
      # The last samples of two sites lack an output, so that new measurements join pools.
      data <- data[!(data$out == "b" & data$t %in% sites$t[5:6] & runif(nrow(data)) < 0.6), ]
      case <- list(
        formula = y ~ t,
        data = data,
        kernel = kernel,
        mean = list(a = ~z, b = ~1, c = ~ z + t),
        method = if (solver == "dense") "ML" else "REML",
        new = data.frame(t = c(-1, sites$t[c(1, 5, 5, 6)]), z = 1:5)
      )
      expect_pooled(case, solver)
    }
  }
})

test_that("equal counts give the Kronecker solver its grid", {
  withr::local_seed(2)
  sites <- data.frame(a = runif(8), b = runif(8))
  for (kernel in list(matern32_kernel(), with_nugget)) {
    data <- replicated(sites, 4, 3)
    case <- list(
      formula = y ~ a + b,
      data = data[!(data$a == sites$a[1] & data$out == "b"), ],
      kernel = kernel,
      mean = ~z,
      new = cbind(rbind(sites[c(1, 1, 2), ], 0.5), z = 1:4)
    )
    expect_pooled(case, "kronecker")
  }
})

test_that("fixed stations pool their replicates", {
  withr::local_seed(7)
  sites <- merge(data.frame(a = runif(3)), data.frame(t = runif(3)))
  product <- select_dimensions(rbf_kernel(), "a") * select_dimensions(matern32_kernel(), "t")
  case <- list(
    formula = y ~ a + t,
    data = replicated(sites, 2:10, 2, 0.2),
    kernel = list(product, white_noise_kernel()),
    new = rbind(sites[7:9, ], 0.5)
  )
  expect_pooled(case, "stations")
})

test_that("known variances weight the means, and noise inside a term is a nugget", {
  withr::local_seed(3)
  data <- replicated(data.frame(t = runif(6)), 5:10, 2, 0.1)
  case <- list(formula = y ~ t, mean = ~z, new = data.frame(t = c(data$t[1], 2), z = 1))
  for (solver in c("dense", "state_space")) {
    data$v <- runif(nrow(data)) * (runif(nrow(data)) < 0.9)
    expect_pooled(
      c(case, list(data = data, kernel = matern32_kernel(), known_variance = "v")),
      solver
    )
    data$v <- data$t
    kernel <- matern32_kernel() + white_noise_kernel()
    expect_pooled(c(case, list(data = data, kernel = kernel, known_variance = "v")), solver)
  }
})

test_that("the search takes the same steps, so the curvature is the same", {
  withr::local_seed(4)
  data <- replicated(data.frame(t = runif(12, 0, 3)), 3:14, 2, 0.1)
  data$y <- sin(3 * data$t) + data$z + 0.4 * data$y
  data$v <- runif(nrow(data), 0, 0.2)
  control <- coregp_control(max_iterations = 2, starts = 1)
  for (own in list(list(kernel = with_nugget), list(known_variance = "v"))) {
    two_steps <- function(solver) {
      arguments <- list(y ~ t, data, "out", mean = ~z, solver = solver, control = control)
      coef(suppressWarnings(do.call(plug_in_fit, c(arguments, own))))
    }
    expected <- unpooled(two_steps("dense"))
    expect_close(two_steps("dense"), expected, 1e-6)
    expect_close(two_steps("state_space"), expected, 1e-6)
  }
})

test_that("pseudo-observations pool, with negative precisions and beside plain values", {
  withr::local_seed(5)
  t <- rep(runif(10, 0, 3), 4:13)
  f <- sin(2 * t)
  cases <- list(
    list(data.frame(t, y = rpois(length(t), exp(1 + f))), likelihood = poisson_likelihood()),
    list(data.frame(t, y = f + 0.3 * rt(length(t), 2)), likelihood = student_t_likelihood(df = 4)),
    list(
      transform(data.frame(t, y = pmax(f + rnorm(length(t), sd = 0.5), -0.3)), below = y == -0.3),
      censored = "below"
    )
  )
  new <- data.frame(t = c(t[1], 1, 4))
  for (case in cases) {
    results <- function() {
      fit <- do.call(plug_in_fit, c(list(y ~ t, solver = "dense"), case))
      c(
        logLik(fit),
        coef(fit),
        fitted(fit),
        predict(fit, new)$sd,
        cross_validate(fit)$predictions$mean
      )
    }
    expect_close(results(), unpooled(results()), 1e-4)
  }
})

test_that("many replicates get an exact solver, and predict as their means do", {
  withr::local_seed(6)
  sites <- data.frame(a = runif(40), b = runif(40))
  data <- sites[rep(1:40, 300), ]
  data$y <- sin(9 * data$a) + cos(8 * data$b) + rnorm(12000)
  fit <- plug_in_fit(y ~ a + b, data)
  expect_identical(fit$solver, "dense")
  means <- stats::aggregate(y ~ a + b, data, mean)
  rows <- function(d) cbind(d$a, d$b, 1)
  covariance <- function(a, b) oracle_kernel(fit$kernel, rows(a), rows(b))
  new <- data.frame(a = 1:3 / 4, b = 0.5)
  truth <- oracle_kriging(
    covariance(means, means) + diag(noise_variance(fit) / 300, 40),
    means$y,
    covariance(new, means),
    covariance(new, new),
    matrix(1, 40),
    matrix(1, 3)
  )
  expect_close(predict(fit, new)$mean, truth$mean, 1e-8)
  expect_close(predict_covariance(fit, new, type = "latent"), truth$covariance, 1e-8)
  expect_length(cross_validate(fit, folds = 3)$predictions$mean, 12000)
})

test_that("the default model is the one that the means would get", {
  withr::local_seed(8)
  data <- data.frame(a = runif(20), b = runif(20))[rep(1:20, 30), ]
  data <- transform(data, y = sin(5 * a) + rnorm(600), w = sin(5 * a) + b + rnorm(600))
  means <- stats::aggregate(data[c("y", "w")], data[c("a", "b")], mean)
  labels <- function(own) coregp(cbind(y, w) ~ a + b, own)$parameters$label
  expect_identical(labels(data), labels(means))
})

test_that("the Vecchia solver keeps to the memory limit on the means of replicates", {
  withr::local_seed(1)
  x <- matrix(runif(2 * 1000), ncol = 2)
  bytes_at <- function(x, memory_limit) {
    control <- coregp_control(memory_limit = memory_limit)
    fit <- gp_fit(x, rnorm(nrow(x)), rbf_kernel(), optimize = FALSE, control = control)
    solver_costs(resumed_engine(fit), fit)$vecchia$bytes
  }
  # It keeps cells between visits in up to a quarter of the limit.
  kept <- function(x) bytes_at(x, 1e9) - bytes_at(x, 1.6e7)
  expect_gt(kept(x), 1e6)
  expect_close(kept(x[rep(1:1000, 3), ]), kept(x))
})

test_that("a large average has nearly its exact sd, for smooth and rough kernels", {
  withr::local_seed(1)
  data <- field_data(150)
  cells <- square_cells(45)
  kernels <- list(rbf_kernel(length_scale = 0.3), matern12_kernel(length_scale = 0.03))
  for (kernel in kernels) {
    fit <- plug_in_fit(log(y) ~ a + b, data, kernel = kernel, mean = ~z, optimize = FALSE)
    expect_average(fit, cells, "latent")
    expect_average(fit, cells, "response")
  }
})

test_that("so it has on the other solvers, for counts, and for a mixture", {
  withr::local_seed(2)
  data <- field_data(600)
  cells <- square_cells(45)
  dense <- plug_in_fit(log(y) ~ a + b, data, optimize = FALSE)
  expect_average(update(dense, solver = "vecchia"), cells, "expected", truth = dense)
  series <- plug_in_fit(log(y) ~ a, data, solver = "state_space")
  expect_average(series, data.frame(a = runif(2100, 0, 1.2), all = 1), "expected")
  data$count <- rpois(600, data$y)
  counts <- plug_in_fit(count ~ a + b, data[1:80, ], likelihood = poisson_likelihood())
  expect_average(counts, cells, "response")
  mixed <- coregp(log(y) ~ a + b, data[1:30, ])
  expect_gt(length(component_weights(mixed)), 1)
  expect_average(mixed, cells, "latent")
  expect_average(mixed, cells, "expected")
})

test_that("the Vecchia solver's averages over small tiles are nearly the dense one's", {
  withr::local_seed(5)
  kernel <- matern32_kernel(length_scale = 0.15)
  dense <- plug_in_fit(log(y) ~ a + b, field_data(1200), kernel = kernel, optimize = FALSE)
  cells <- transform(square_cells(32), tile = paste(ceiling(8 * a), ceiling(8 * b)))
  sds <- function(fit) predict(fit, cells, type = "latent", average_by = "tile")$sd
  expect_close(sds(update(dense, solver = "vecchia")) / sds(dense), rep(1, 64), 0.02)
})

test_that("so they are for scattered groups beside compact ones, also among replicates", {
  withr::local_seed(10)
  data <- field_data(900)
  data[1:300, c("a", "b")] <- data[301:600, c("a", "b")]
  kernel <- list(matern32_kernel(length_scale = 0.15), white_noise_kernel(0.05))
  dense <- plug_in_fit(log(y) ~ a + b, data, kernel = kernel, optimize = FALSE)
  cells <- rbind(field_data(200), data[1:40, ])
  cells$group <- ifelse(cells$a < 0.2 & cells$b < 0.2, 0, 1:4)
  sds <- function(fit) predict(fit, cells, average_by = "group")$sd
  expect_close(sds(update(dense, solver = "vecchia")) / sds(dense), rep(1, 5), 0.02)
})

test_that("the share of many yes/no values has the quantiles of its draws", {
  withr::local_seed(6)
  data <- transform(field_data(150), yes = y > 1)
  fit <- plug_in_fit(yes ~ a + b, data)
  cells <- square_cells(34)
  average <- predict(fit, cells, average_by = "all", level = 0.8)
  shares <- colMeans(simulate(fit, 1000, 1, cells))
  quantiles <- stats::quantile(shares, c(0.1, 0.5, 0.9))
  expect_close(average[c("lower", "median", "upper")], quantiles, 0.2, scale = average$sd)
})

test_that("a large average depends on its own rows alone, and uses no random numbers", {
  withr::local_seed(3)
  fit <- plug_in_fit(log(y) ~ a + b, field_data(60))
  cells <- transform(square_cells(66), side = a > 0.5)
  seed <- .Random.seed
  both <- predict(fit, cells, average_by = "side")
  expect_identical(.Random.seed, seed)
  own <- cells[sample(which(cells$side)), ]
  expect_close(predict(fit, own, average_by = "side")$sd, both$sd[2], 1e-10)
})

test_that("draws in steps have the sds of the predictions, and of their averages", {
  withr::local_seed(4)
  data <- field_data(80)
  data$w <- log(data$y) + rnorm(80, sd = 0.1)
  cells <- transform(square_cells(46), tile = paste(a > 0.5, ceiling(4 * b)))
  cases <- list(
    list(kernel = rbf_kernel(), solver = "kronecker", type = "latent"),
    list(
      kernel = list(matern12_kernel(), white_noise_kernel()),
      solver = "dense",
      type = "response"
    )
  )
  for (case in cases) {
    fit <- plug_in_fit(cbind(log(y), w) ~ a + b, data, kernel = case$kernel, solver = case$solver)
    draws <- as.matrix(simulate(fit, 500, 1, cells, type = case$type))
    own <- predict(fit, cells, type = case$type)
    ratios <- apply(draws, 1, stats::sd) / own$sd
    expect_close(mean(ratios), 1, 0.03)
    expect_lt(max(abs(ratios - 1)), 0.25)
    tiles <- predict(fit, cells, type = case$type, average_by = "tile")
    means <- rowsum(draws, paste(as.integer(own$output), cells$tile)) / c(table(cells$tile))
    expect_close(mean(apply(means, 1, stats::sd) / tiles$sd), 1, 0.05)
  }
})

test_that("draws keep a weak, wide process beneath a strong, short one", {
  withr::local_seed(7)
  kernel <- matern32_kernel(0.01, 30) + matern12_kernel(1, 1)
  fit <- gp_fit(matrix(runif(100, 0, 100), 50), rnorm(50), kernel, optimize = FALSE)
  cells <- as.matrix(expand.grid(1:100, 1:100))
  quarter <- 2 * (cells[, 1] > 50) + (cells[, 2] > 50)
  means <- rowsum(as.matrix(simulate(fit, 400, 1, cells, type = "latent")), quarter) / 2500
  exact <- predict(fit, cells, type = "latent", average_by = quarter)
  expect_close(mean(apply(means, 1, stats::sd) / exact$sd), 1, 0.06)
})

test_that("a long series' average is exact, also with weights and replicates", {
  withr::local_seed(8)
  data <- transform(field_data(300), a = round(a, 2))
  cells <- data.frame(a = c(data$a[1:50], runif(2000, 0, 1.2)), w = rexp(2050), all = 1)
  for (kernel in list(matern52_kernel(), list(matern32_kernel(), white_noise_kernel()))) {
    fit <- plug_in_fit(y ~ a, data, kernel = kernel, solver = "state_space")
    shares <- proportions(cells$w)
    exact <- shares %*% predict_covariance(fit, cells, type = "latent") %*% shares
    average <- predict(fit, cells, type = "latent", average_by = "all", weights = "w")
    expect_close(average$sd^2, c(exact), 1e-6)
  }
})

test_that("a sample of the patches finds the pairs in a small, uncertain part of a long series", {
  withr::local_seed(9)
  data <- field_data(2000)
  data <- data[abs(data$a - 0.4) > 0.01, ]
  kernel <- matern12_kernel(2, 0.005)
  fit <- plug_in_fit(log(y) ~ a, data, kernel = kernel, solver = "state_space", optimize = FALSE)
  expect_average(fit, data.frame(a = 1:2500 / 2500, all = 1), "expected")
})

# nolint start: object_usage_linter.
two_terms <- function(solver = "dense", n_outputs = 2, ...) {
  case <- list(
    formula = y ~ t,
    data = grid_data(data.frame(t = runif(25, 0, 3)), n_outputs, 0.1),
    kernel = list(matern52_kernel(), matern32_kernel(), white_noise_kernel()),
    mean = ~ t + z
  )
  case[...names()] <- list(...)
  fit <- contract_fit(case)$fit
  update(fit, solver = solver, control = coregp_control(neighbours = nobs(fit)))
}

# Kriging by the naive formulas. `cross` and `own` are the target's covariances with the data and
# with itself, and `design` is its trend.
kriged <- function(fit, cross, own, design = NULL) {
  training <- fit$model$observations
  s <- oracle_kernel(fit$kernel, training$x) + diag(noise_variance(fit)[training$output])
  x <- trend_of(fit$data[training$row, ])
  design <- design %||% matrix(0, nrow(cross), ncol(x))
  truth <- oracle_kriging(s, fit$data$y[training$row], cross, own, x, design)
  list(mean = c(truth$mean), sd = sqrt(diag(truth$covariance)))
}

trend_of <- function(data) stats::model.matrix(~ 0 + out + out:t + out:z, data)
points_of <- function(data) cbind(data$t, match(data$out, letters), 0)

expect_moments <- function(actual, expected, tolerance = 1e-7) {
  expect_close(actual$mean, expected$mean, tolerance)
  expect_close(actual$sd, expected$sd, tolerance)
}
# nolint end

test_that("a term, with or without the trend, equals the naive formulas on every solver", {
  withr::local_seed(1)
  new <- grid_data(data.frame(t = c(-0.5, 1, 2.2)), 2)
  for (solver in all_solvers) {
    kernel <- list(
      matern52_kernel(),
      if (solver != "kronecker") matern32_kernel(),
      white_noise_kernel()
    )
    fit <- two_terms(solver, kernel = Filter(length, kernel))
    term <- fit$kernel$parts[[1]]
    cross <- oracle_kernel(term, points_of(new), fit$model$observations$x)
    own <- oracle_kernel(term, points_of(new))
    expect_moments(predict(fit, new, terms = "term1"), kriged(fit, cross, own))
    expect_moments(
      predict(fit, new, terms = c("term1", "mean")),
      kriged(fit, cross, own, trend_of(new))
    )
    expect_moments(
      predict(fit, new, terms = "mean"),
      kriged(fit, 0 * cross, 0 * own, trend_of(new))
    )
  }
})

test_that("all the terms together are the latent process, whatever the model", {
  withr::local_seed(2)
  data <- data.frame(t = runif(30, 0, 3))
  data <- transform(data, a = sin(3 * t) + rnorm(30, 5, 0.2), b = rpois(30, exp(1 + sin(3 * t))))
  fits <- list(
    coregp(cbind(log(a), b) ~ t, data),
    coregp(
      cbind(a, b) ~ t,
      data,
      likelihood = list(gaussian_likelihood(), poisson_likelihood()),
      kernel = matern32_kernel()
    ),
    plug_in_fit(cbind(a, b) ~ t, data, kernel = list(rbf_kernel(), matern12_kernel()), delay = TRUE)
  )
  new <- data.frame(t = c(0.3, NA, 1, 4), half = c(1, 1, 2, 2))
  for (fit in fits) {
    all <- unname(c(signal_terms(fit), "mean"))
    whole <- predict(fit, new, type = "latent")
    expect_equal(predict(fit, new, terms = all), whole, tolerance = 1e-4)
    each <- lapply(all, function(term) predict(fit, new, terms = term)$mean)
    expect_equal(Reduce(`+`, each), whole$mean, tolerance = 1e-4)
    expect_equal(
      predict(fit, new, "b", terms = all, average_by = "half"),
      predict(fit, new, "b", "latent", average_by = "half"),
      tolerance = 1e-4
    )
  }
})

test_that("the terms add up on the solvers for groups, stations and replicates", {
  withr::local_seed(10)
  data <- merge(cbind(plane(6), id = 1:6), data.frame(t = 1:8))
  data$y <- sin(data$t) + data$a + rnorm(48, sd = 0.3)
  repeated <- transform(data[rep(1:48, 4), ], y = y + rnorm(192, sd = 0.1))
  fits <- list(
    coregp(y ~ t, data, group = "id", method = "REML", solver = "block"),
    coregp(y ~ t, data, mean = ~ (1 | id), method = "REML"),
    coregp(y ~ a + b + t, data, time = "t", method = "REML", solver = "stations"),
    coregp(y ~ a + t, repeated, method = "REML")
  )
  new <- transform(data[c(1, 9, 20), ], t = t + 0.5)
  for (fit in fits) {
    all <- unname(c(signal_terms(fit), "mean"))
    whole <- predict(fit, new, type = "latent")
    expect_equal(predict(fit, new, terms = all), whole, tolerance = 1e-5)
    each <- lapply(all, function(term) predict(fit, new, terms = term)$mean)
    expect_equal(Reduce(`+`, each), whole$mean, tolerance = 1e-5)
  }
})

test_that("slopes equal those of the kernel's own derivatives", {
  withr::local_seed(3)
  new <- grid_data(data.frame(t = c(-0.5, 1, 2.2)), 2)
  for (solver in all_solvers) {
    fit <- two_terms(solver, kernel = list(matern32_kernel(), white_noise_kernel()))
    x <- fit$model$observations$x
    b <- coregionalization_matrix(fit)[[1]]
    rate <- sqrt(3) / coef(fit)[["term1.length_scale[t]"]]
    lag <- outer(new$t, x[, 1], "-")
    cross <- -rate^2 * lag * exp(-rate * abs(lag)) * b[new$out, x[, 2]]
    design <- trend_of(transform(new, t = t + 1)) - trend_of(new)
    truth <- kriged(fit, cross, diag(rate^2 * diag(b)[new$out]), design)
    slope <- predict(fit, new, derivative = "t", threshold = 0)
    expect_moments(slope, truth, 1e-3)
    expect_close(slope$exceedance, pnorm(truth$mean / truth$sd), 1e-3)
  }
})

test_that("slopes on the Vecchia solver do not see the borders of its cells", {
  withr::local_seed(9)
  data <- transform(plane(600), y = sin(5 * a) * cos(4 * b) + rnorm(600, sd = 0.2))
  kernel <- matern52_kernel(length_scale = 0.3)
  slopes <- lapply(c("dense", "vecchia"), function(solver) {
    fit <- plug_in_fit(
      y ~ a + b,
      data,
      kernel = kernel,
      start = c(noise = 0.04),
      optimize = FALSE,
      solver = solver
    )
    predict(fit, derivative = "b")
  })
  expect_lt(max(abs(slopes[[2]]$mean - slopes[[1]]$mean) / slopes[[1]]$sd), 1)
  expect_lt(max(abs(log(slopes[[2]]$sd / slopes[[1]]$sd))), 0.25)
})

test_that("a slope is for one unit of the user's column", {
  withr::local_seed(4)
  data <- data.frame(day = 1:40, y = sin(1:40 / 5) + rnorm(40, sd = 0.05))
  data <- transform(data, date = as.Date("2020-01-01") + day, dose = exp(day / 10))
  data$time <- as.POSIXct(data$date)
  slope <- function(formula, name) {
    fit <- plug_in_fit(formula, data, kernel = matern52_kernel())
    predict(fit, data[c(5, 20), ], derivative = name)[c("mean", "sd")]
  }
  by_day <- slope(y ~ day, "day")
  expect_close(by_day$mean, cos(c(5, 20) / 5) / 5, 0.2)
  expect_moments(slope(y ~ date, "date"), by_day, 1e-2)
  expect_moments(slope(y ~ time, "time") * 86400, by_day, 1e-2)
  expect_moments(slope(y ~ log(dose), "dose") * data$dose[c(5, 20)] / 10, by_day, 1e-2)
  matrices <- gp_fit(cbind(day = data$day), data$y, matern52_kernel())
  expect_close(predict(matrices, derivative = "day")$mean[c(5, 20)], by_day$mean, 0.05)
})

test_that("a kernel with no slope is refused, and the default model leaves it out aloud", {
  withr::local_seed(5)
  data <- data.frame(u = runif(30), v = runif(30))
  data$y <- sin(4 * data$u) + rnorm(30, sd = 0.1)
  kernel <- select_dimensions(rbf_kernel(), "u") * select_dimensions(matern12_kernel(), "v")
  fit <- plug_in_fit(y ~ u + v, data, kernel = kernel)
  expect_error(predict(fit, derivative = "v"), "matern12_kernel.*too rough")
  expect_true(all(predict(fit, derivative = "u")$sd > 0))
  expect_error(predict(fit, derivative = "w"), "unknown input")
  expect_error(predict(fit, derivative = "u", type = "response"), "latent process")

  fit <- coregp(y ~ u, data)
  new <- data.frame(u = c(0.2, NA, 0.6))
  expect_message(slope <- predict(fit, new, derivative = "u"), "leaves out.*rough process")
  smooth <- c("smooth process", "mean")
  expect_equal(slope, predict(fit, new, derivative = "u", terms = smooth))
  mean_at <- function(step) predict(fit, new + step, terms = smooth)$mean
  expect_equal(slope$mean, (mean_at(1e-4) - mean_at(-1e-4)) / 2e-4, tolerance = 1e-3)
  expect_error(predict(fit, new, derivative = "u", terms = "rough process"), "too rough")
})

test_that("wrong terms get clear errors", {
  withr::local_seed(6)
  fit <- two_terms()
  expect_error(predict(fit, terms = "term7"), "unknown term")
  expect_error(predict(fit, terms = "term3"), "is noise")
  expect_error(predict(fit, terms = 1), "must name")
  expect_identical(nrow(predict(fit, fit$data[0, ], terms = "term1")), 0L)
  plain <- gp_fit(1:10, sin(1:10), rbf_kernel() + linear_kernel(), optimize = FALSE)
  expect_error(predict(plain, terms = "term1"), "cannot be taken apart")
  expect_error(latent_factors(plain), "no factors")
})

test_that("latent factors equal the naive formulas, in a rotation that W's own does not change", {
  withr::local_seed(7)
  new <- data.frame(t = c(0.5, 2, 3.5), z = 0)
  # The first rank is low enough for the data to determine W; the second is not.
  for (rank in c(2, 4)) {
    fit <- two_terms("state_space", 5, kernel = matern32_kernel(), rank = rank)
    result <- latent_factors(fit, new)
    loadings <- result$loadings
    values <- term_nodes(fit$kernel)[[1]]$values
    shared <- tcrossprod(values$W) + (rank == 4) * diag(values$kappa)
    axes <- eigen(shared / tcrossprod(output_scales(fit)), TRUE)
    expected <- axes$vectors[, 1:rank] %*% diag(sqrt(axes$values[1:rank])) * output_scales(fit)
    expect_close(abs(loadings), abs(expected))

    x <- fit$model$observations$x
    input <- fit$kernel$parts[[1]]
    k <- oracle_kernel(input, cbind(new$t, 1), x)
    for (j in 1:rank) {
      own <- result$factors[as.integer(result$factors$factor) == j, ]
      expect_moments(own, kriged(fit, sweep(k, 2, loadings[x[, 2], j], `*`), diag(3)))
    }
    start <- coef(fit)[grep("W\\[", names(coef(fit)))]
    start[] <- values$W %*% qr.Q(qr(matrix(rnorm(rank^2), rank)))
    others <- coef(fit)[!grepl("W\\[|mean", names(coef(fit)))]
    expect_equal(latent_factors(update(fit, start = c(start, others)), new), result)
  }
})

test_that("a Bayesian fit's factor follows the process behind the data", {
  withr::local_seed(8)
  x <- seq(0, 1, length.out = 25)
  truth <- sin(8 * x)
  data <- data.frame(x, outer(truth, c(3, -2, 1)) + rnorm(75, sd = 0.2))
  fit <- coregp(cbind(X1, X2, X3) ~ x, data, kernel = matern52_kernel(), rank = 1)
  expect_gt(length(component_weights(fit)), 1)
  result <- latent_factors(fit)
  expect_gt(abs(cor(result$factors$mean, truth)), 0.99)
  expect_close(result$loadings / result$loadings[3], c(3, -2, 1), 0.1)
})

test_that("the factor of a level is its change since the first time", {
  withr::local_seed(11)
  walk <- cumsum(rnorm(150))
  data <- data.frame(t = 1:150, outer(walk, c(2, -1)) + rnorm(300, sd = 0.2))
  fit <- coregp(cbind(X1, X2) ~ t, data, time = "t", method = "REML")
  result <- latent_factors(fit)
  own <- result$factors[result$factors$factor == "level: factor 1", ]
  expect_equal(own$mean[1], 0)
  expect_lt(own$sd[1], 1e-3 * own$sd[150])
  # The walk is all that the outputs share, so this factor is nearly all of their level.
  level <- predict(fit, outputs = "X1", terms = "level")$mean
  expect_close(result$loadings["X1", "level: factor 1"] * own$mean, level - level[1], 0.05)
})

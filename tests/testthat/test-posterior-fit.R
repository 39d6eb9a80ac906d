test_that("predictions and correlations agree with a long Metropolis run", {
  withr::local_seed(21)
  data <- scarce_pair()
  new <- data.frame(x = c(data$x[is.na(data$b)][c(3, 10, 17)], 0.33, 0.77))
  oracle <- oracle_posterior(data, new$x)
  mean <- oracle[1 + 1:10, ]
  sd <- sqrt(oracle[11 + 1:10, ])
  quantile <- function(j, p) {
    uniroot(function(y) mean(pnorm(y, mean[j, ], sd[j, ])) - p, c(50, 150), tol = 1e-6)$root
  }
  width <- vapply(1:10, function(j) quantile(j, 0.975) - quantile(j, 0.025), 1)
  spread <- sqrt(rowMeans(sd^2 + (mean - rowMeans(mean))^2))

  fit <- coregp(cbind(a, b) ~ x, data, kernel = matern32_kernel())
  predicted <- rbind(predict(fit, new, "b"), predict(fit, new, "b", "latent"))
  expect_lt(max(abs((predicted$upper - predicted$lower) / width - 1)), 0.1)
  expect_lt(max(abs(predicted$mean - rowMeans(mean)) / spread), 0.15)
  correlation <- output_correlation(fit)[1, ]
  expect_lt(abs(correlation$estimate - median(oracle[1, ])) / sd(oracle[1, ]), 0.15)
  inside <- mean(oracle[1, ] > correlation$lower & oracle[1, ] < correlation$upper)
  expect_lt(abs(inside - 0.95), 0.03)
})

test_that("the mode is a stationary point of the posterior that the help states", {
  withr::local_seed(3)
  data <- scarce_pair()
  fit <- coregp(cbind(a, b) ~ x, data, kernel = matern32_kernel(), control = list(evaluations = 0))
  expect_null(fit$posterior$mixture)
  # The same covariances, without the priors.
  plain <- update(fit, start = fit, optimize = FALSE)
  expect_close(logLik(plain), logLik(fit), 1e-8)
  expect_close(predict(plain, data)$sd, predict(fit, data)$sd, 1e-8)

  spread <- vapply(
    data[2:3],
    function(v) sqrt(mean((v - mean(v, na.rm = TRUE))^2, na.rm = TRUE)),
    1
  )
  b <- coregionalization_matrix(fit)
  roots <- lapply(list(b[[1]], b[[2]] + diag(noise_variance(fit))), function(own) {
    chol(own / tcrossprod(spread))
  })
  x <- c(data$x, data$x[!is.na(data$b)])
  u <- c(
    log(coef(fit)[[1]] / sqrt(12 * mean((x - mean(x))^2))),
    vapply(roots, function(root) log(diag(root)), numeric(2)),
    vapply(roots, function(root) root[1, 2] / root[1, 1], 1)
  )
  best <- optim(numeric(5), function(h) -oracle_log_prior(c(u, h), data), method = "BFGS")
  centre <- oracle_log_prior(c(log(nrow(data)^-0.3 / 2), rep(log(0.45), 4), numeric(7)), data)
  expect_close(fit$posterior$log_prior, -best$value - centre, 1e-3, scale = 1)
})

test_that("intervals cover on scarce draws from the model, where plug-in ones do not", {
  withr::local_seed(8)
  covered <- replicate(40, {
    x <- cbind(matrix(runif(2 * 68), 68), rep(c(1, 2, 1), c(8, 40, 20)))
    between <- coregionalization_kernel(2, 1, sqrt(c(0.8, 0.8)), 0.2)
    f <- draw_from(oracle_kernel(icm(matern32_kernel(length_scale = 0.3), between, 1:2), x))
    data <- data.frame(x = x[, 1:2], out = x[, 3], y = f + rnorm(68, sd = 0.2))
    bayes <- coregp(y ~ ., data[1:48, ], "out", control = list(evaluations = 400))
    vapply(
      list(bayes, plug_in_fit(y ~ ., data[1:48, ], "out")),
      function(fit) {
        p <- predict(fit, data[49:68, ], type = "latent")
        mean(p$lower < f[49:68] & f[49:68] < p$upper)
      },
      1
    )
  })
  expect_gt(mean(covered[1, ]), 0.9)
  expect_lt(mean(covered[2, ]), 0.85)
})

test_that("a fit is deterministic, free of units and of the rows' order, and leaves the seed", {
  withr::local_seed(4)
  data <- scarce_pair()
  seed <- .Random.seed
  fit <- coregp(cbind(a, b) ~ x, data)
  expect_identical(.Random.seed, seed)
  expect_identical(coregp(cbind(a, b) ~ x, data)$posterior, fit$posterior)
  expected <- predict(fit, data, "b")
  other <- transform(data, x = 1e4 * x - 7, a = a / 1e6, b = 1000 * b + 1e6)
  actual <- predict(coregp(cbind(a, b) ~ x, other[sample(nrow(data)), ]), other, "b")
  expect_close((actual$mean - 1e6) / 1000, expected$mean, 1e-4, scale = 1)
  expect_close(actual$sd / 1000, expected$sd, 1e-4)
})

test_that("a saved fit gives the same results from every method", {
  withr::local_seed(5)
  data <- scarce_pair()
  fit <- coregp(cbind(a, b) ~ x, data)
  results <- function(fit) {
    list(
      predict(fit),
      predict_covariance(fit),
      vcov(fit),
      confint(fit),
      output_correlation(fit),
      simulate(fit, 2, 1)
    )
  }
  expected <- results(fit)
  forget_engine()
  expect_equal(results(unserialize(serialize(fit, NULL))), expected, tolerance = 1e-10)
  expect_close(sqrt(diag(expected[[2]])), expected[[1]]$sd)
  expect_true(all(expected[[4]][, 1] <= coef(fit) & coef(fit) <= expected[[4]][, 2]))
})

test_that("with plentiful data the posterior is the likelihood's normal, on every solver", {
  withr::local_seed(6)
  x <- cbind(rep(1:300, 2), rep(1:2, each = 300))
  between <- coregionalization_kernel(2, 1, c(1, 0.6), c(0, 0.6))
  f <- draw_from(oracle_kernel(icm(matern32_kernel(length_scale = 4), between), x))
  data <- data.frame(t = x[, 1], out = x[, 2], y = f + rnorm(600, sd = 0.3))
  reml <- plug_in_fit(y ~ t, data, "out")
  names <- c("term1.length_scale[t]", "noise[1]", "noise[2]")
  se <- sqrt(diag(vcov(reml)))[names]
  for (solver in all_solvers) {
    fit <- update(reml, method = "Bayes", solver = solver)
    expect_null(fit$posterior$draws)
    expect_close((coef(fit) - coef(reml))[names] / se, 0 * se, 0.3, scale = 1)
    expect_close(sqrt(diag(vcov(fit)))[names] / se, 1 + 0 * se, 0.2)
    expect_close(
      unlist(output_correlation(fit)[4:6]),
      unlist(output_correlation(reml)[4:6]),
      0.04,
      scale = 1
    )
  }
})

test_that("a prior of the user's is the posterior where the data say nothing", {
  # No two values are within reach of any such length scale.
  data <- data.frame(day = as.Date("2020-01-01") + 1000 * 1:12, y = sin(1:12 * 7))
  control <- list(evaluations = 4000)
  range <- list(length_scale = as.difftime(c(24, 96), units = "hours"))
  fit <- coregp(y ~ day, data, kernel = matern32_kernel(), prior = range, control = control)
  expect_close(coef(fit)[["term1.length_scale[day]"]], 2, 0.01)
  expect_close(log(confint(fit, "length_scale")), log(c(1, 4)), 0.15, scale = 1)
  matrices <- gp_fit(
    1000 * 1:12,
    data$y,
    rbf_kernel(),
    method = "Bayes",
    prior = list(length_scale = c(1, 4))
  )
  expect_close(coef(matrices)[["length_scale"]], 2, 0.01)
})

test_that("held values stay held, and priors on W and the noise are followed", {
  withr::local_seed(7)
  data <- scarce_pair()
  fit <- function(...) coregp(cbind(a, b) ~ x, data, kernel = matern32_kernel(), ...)
  held <- fit(start = c(`term1.W[b,1]` = -2, `noise[a]` = 3), fixed = c("term1.W[b,1]", "noise[a]"))
  rows <- match(c("term1.W[b,1]", "noise[a]"), held$parameters$label)
  expect_true(all(held$posterior$draws[rows, ] == c(-2, 3)))
  narrow <- fit(prior = list(`noise[a]` = c(0.99, 1.01), `term1.W[a,1]` = c(-3.01, -2.99)))
  expect_close(coef(narrow)[c("noise[a]", "term1.W[a,1]")], c(1, -3), 0.002)
})

test_that("bad priors are refused by name", {
  fit <- function(prior, ...) coregp(y ~ x, sines(), "output", prior = prior, ...)
  expect_refusal(fit(c(1, 2)), "must be a list")
  expect_refusal(fit(list(length_scale = 1)), "length_scale.* a lower and a higher")
  expect_refusal(fit(list(length_scale = c(2, 1))), "a lower and a higher")
  expect_refusal(fit(list(length_scale = c(1, Inf))), "length_scale.* finite")
  expect_refusal(fit(list(length_scale = c("a", "b"))), "length_scale")
  expect_refusal(fit(list(noise = c(0, 1))), "noise.* above 0")
  expect_refusal(fit(list(lenght_scale = c(1, 2))), "Did you mean .length_scale")
  expect_refusal(fit(list(length_scale = c(1e8, 1e9))), "outside the values")
  expect_refusal(fit(list(noise = c(1, 2)), fixed = "noise"), "does not estimate")
  expect_refusal(fit(list(`mean[y1].(Intercept)` = c(1, 2))), "Trend coefficients")
  expect_refusal(fit(list(noise = c(1, 2)), method = "REML"), "needs .method")
})

test_that("counts after a run of zeros, and a single event, stay on the data's scale", {
  withr::local_seed(1)
  data <- data.frame(day = 1:100)
  data$n <- rpois(100, 80 * exp(-(data$day - 35)^2 / 200))
  fit <- coregp(n ~ day, data, likelihood = poisson_likelihood())
  expect_lt(max(predict(fit, data.frame(day = c(120, 160, 1000)))$mean), 100 * max(data$n))
  data$event <- data$day == 50
  fit <- coregp(event ~ day, data, likelihood = bernoulli_likelihood())
  expect_lt(max(predict(fit, data.frame(day = c(10, 200)))$mean), 0.05)
})

test_that("cross-validation forgets the held-out values as refitting does", {
  withr::local_seed(2)
  data <- scarce_pair(8, 16)
  fit <- coregp(cbind(a, b) ~ x, data, kernel = matern32_kernel())
  for (by in c("value", "site")) {
    reweighted <- cross_validate(fit, by)$predictions
    refitted <- cross_validate(fit, by, refit = TRUE)$predictions
    expect_lt(mean(abs(reweighted$mean - refitted$mean) / refitted$sd), 0.1)
    expect_lt(mean(abs(reweighted$log_density - refitted$log_density)), 0.15)
  }
})

test_that("a group's joint density is the likelihood less that of the rest", {
  fit <- f_matrix_fit()
  left <- call_engine(fit, cpp_leave_out, c(1L, 2L, 1L))
  alone <- log_density(fit, fit$model$observations, new_mixture(list(left)))
  rest <- f_matrix_fit(f_x[2, , drop = FALSE], f_y[2])
  expect_close(sum(alone[-2]) + left$dependence[1], logLik(fit) - logLik(rest))
})

test_that("more rows keep the model and the posterior, unless they refit", {
  withr::local_seed(9)
  data <- scarce_pair()
  fit <- coregp(cbind(a, b) ~ x, data)
  more <- data.frame(x = 2 + 1:30 / 30, a = NA, b = 100 + sin(1:30 / 4) + rnorm(30, sd = 0.2))
  kept <- add_observations(fit, more)
  expect_identical(kept$posterior, fit$posterior)
  refitted <- add_observations(fit, more, refit = TRUE)
  expect_named(coef(refitted), names(coef(fit)))
  expect_false(identical(refitted$posterior$draws, fit$posterior$draws))
  expect_lt(max(predict(kept, more, "b")$sd / predict(fit, more, "b")$sd), 0.9)
})

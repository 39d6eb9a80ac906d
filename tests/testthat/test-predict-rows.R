log_fit <- function(...) {
  plug_in_fit(cbind(log(Ozone), sqrt(Solar.R), Temp) ~ day, air()[1:70, ], ...)
}

test_that("rows come in the documented order", {
  fit <- f_frame_fit()
  all <- predict(fit, data.frame(x = c(2, 0)))
  expect_named(all, c("x", "output", "mean", "sd", "median", "lower", "upper"))
  expect_identical(paste(all$output, all$x), c("y1 2", "y1 0", "y2 2", "y2 0"))
  expect_equal(
    predict(fit, data.frame(x = c(0, 2), output = c("y2", "y1")))$mean,
    all$mean[c(4, 1)]
  )
  expect_equal(predict(fit, data.frame(x = c(2, 0)), c("y2", "y1"))$mean, all$mean[c(3, 4, 1, 2)])
  expect_identical(predict(fit), predict(fit, f_long))
  expect_identical(dim(predict(fit, f_long[0, ])), c(0L, 7L))
})

test_that("every summary of a prediction agrees with draws", {
  new <- data.frame(day = c(5, 33.5, 55, 56, 57), block = c("a", "b", "b", "b", "a"))
  for (fit in list(log_fit(), log_fit(kernel = list(matern32_kernel(), white_noise_kernel())))) {
    for (type in c("response", "latent", "expected")) {
      threshold <- if (type == "latent") c(3, 14, 75) else c(30, 200, 75)
      predicted <- predict(fit, new, type = type, level = 0.8, threshold = threshold)
      draws <- as.matrix(simulate(fit, 20000, seed = 1, newdata = new, type = type))
      expect_close((rowMeans(draws) - predicted$mean) / predicted$sd, numeric(15), 0.03, scale = 1)
      expect_close(apply(draws, 1, stats::sd) / predicted$sd, rep(1, 15), 0.06)
      shares <- lapply(predicted[c("lower", "median", "upper")], function(limit) {
        rowMeans(draws <= limit)
      })
      expect_close(shares, rep(c(0.1, 0.5, 0.9), each = 15), 0.015, scale = 1)
      expect_close(
        rowMeans(draws > rep(threshold, each = 5)),
        predicted$exceedance,
        0.015,
        scale = 1
      )

      averages <- predict(fit, new, type = type, average_by = "block")
      means <- rowsum(draws, paste(rep(1:3, each = 5), new$block)) / c(2, 3)
      expect_identical(averages$block, rep(c("a", "b"), 3))
      expect_close((rowMeans(means) - averages$mean) / averages$sd, numeric(6), 0.03, scale = 1)
      expect_close(apply(means, 1, stats::sd) / averages$sd, rep(1, 6), 0.06)
    }
  }
})

test_that("a large average equals the sum over its covariance", {
  fit <- log_fit()
  new <- data.frame(day = seq(1, 70, length.out = 1600))
  expect_close(
    predict(fit, new, "Temp", average_by = rep(1, 1600))$sd^2,
    mean(predict_covariance(fit, new, "Temp")),
    1e-9
  )
})

test_that("densities are on the data's scale", {
  fit <- log_fit()
  latent <- predict(fit, data.frame(day = 40), "Ozone", "latent")
  expected <- stats::dlnorm(
    25,
    latent$mean,
    sqrt(latent$sd^2 + noise_variance(fit)[[1]]),
    log = TRUE
  )
  expect_equal(log_predictive_density(fit, data.frame(day = 40, Ozone = 25)), expected)
  density <- function(y) exp(log_predictive_density(fit, data.frame(day = 40, Solar.R = y)))
  expect_digits(stats::integrate(density, 1e-6, 2000)$value, 1, 2)
})

test_that("simulate() follows R's conventions for seeds", {
  withr::local_seed(5)
  fit <- f_frame_fit()
  before <- .Random.seed
  seeded <- simulate(fit, 2, seed = 1)
  expect_identical(.Random.seed, before)
  expect_identical(seeded, simulate(fit, 2, seed = 1))
  expect_named(seeded, c("sim_1", "sim_2"))
  expect_identical(c(attr(seeded, "seed")), 1)
  expect_identical(attr(simulate(fit), "seed"), before)
  expect_false(identical(.Random.seed, before))
  before <- .Random.seed
  plug_in_fit(y ~ x, sines(), "output", solver = "vecchia")
  expect_identical(.Random.seed, before)
})

test_that("tiles of a long prediction join up", {
  fit <- f_frame_fit()
  new <- data.frame(x = seq(-1, 2, length.out = 40000))
  expect_close(
    predict(fit, new)[c(1, 40000, 50001, 80000), -2],
    predict(fit, new[c(1, 10001, 40000), , drop = FALSE])[c(1, 3, 5, 6), -2],
    1e-12,
    scale = 1
  )
  expect_refusal(predict_covariance(fit, new), "memory_limit")
})

test_that("an output with no threshold has no exceedance", {
  fit <- f_frame_fit(transform = c(y1 = "log"))
  for (type in c("response", "latent", "expected")) {
    result <- predict(fit, data.frame(x = 1), type = type, threshold = c(y2 = 0))
    expect_identical(result$exceedance[1], NA_real_)
    expect_close(result$exceedance[2], stats::pnorm(result$mean[2] / result$sd[2]))
  }
})

test_that("stacked outputs are matched by name", {
  stacked <- gp_stack_outputs(0:1, cbind(a = c(1, 2), b = c(0.5, NA)))
  fit <- f_matrix_fit(stacked$x, stacked$y)
  only_b <- gp_stack_outputs(1, cbind(b = 1))
  expect_digits(log_predictive_density(fit, only_b$x, only_b$y), -0.118930)
  expect_digits(
    predict(fit, gp_stack_outputs(1, cbind(b = 1, a = 1))$x)$mean,
    c(0.922656, 1.980275)
  )
  expect_digits(predict(fit, gp_stack_outputs(1, cbind(1, 1))$x)$mean, c(1.980275, 0.922656))
  expect_refusal(predict(fit, gp_stack_outputs(1, cbind(c = 1))$x), "unknown output")
})

test_that("`y` is read as the responses in `newdata` are", {
  data <- transform(f_long, v = 0, flag = 0)
  fit <- f_frame_fit(data, known_variance = "v", censored = "flag")
  new <- data.frame(x = 1, output = "y2", v = c(0.5, 0), flag = 0:1)
  sd <- sqrt(0.195819 + new$v)
  expect_digits(
    log_predictive_density(fit, new, y = c(1, 1)),
    c(stats::dnorm(1, 0.922656, sd[1], log = TRUE), stats::pnorm(1, 0.922656, sd[2], log.p = TRUE)),
    5
  )
  data <- transform(air()[1:40, ], hot = factor(Temp > 65, c(TRUE, FALSE), c("yes", "no")))
  fit <- plug_in_fit(hot ~ day, data, likelihood = bernoulli_likelihood(), optimize = FALSE)
  p <- predict(fit, data[1:2, ])$mean
  expect_close(
    log_predictive_density(fit, data[1:2, ], factor(c("no", "yes"))),
    log(c(p[1], 1 - p[2]))
  )
})

test_that("a mean that does not exist is reported, and is never NaN", {
  fit <- plug_in_fit(
    log(Wind) ~ day,
    air()[1:30, ],
    likelihood = student_t_likelihood(),
    optimize = FALSE
  )
  new <- data.frame(day = 1:2)
  for (type in c("response", "expected")) {
    for (groups in list(NULL, c(1, 1))) {
      expect_warning(
        result <- predict(fit, new, type = type, threshold = 9, average_by = groups),
        "no mean",
        class = "coregp_warning"
      )
      expect_true(all(result$mean == Inf))
      expect_false(any(is.nan(as.matrix(result[-2]))))
    }
  }
  expect_warning(simulate(fit, seed = 1, type = "expected"), "no mean")
  latent <- predict(fit, type = "latent")
  expect_close(augment(fit)[c(".fitted", ".lower")], exp(latent[c("mean", "lower")]))
  expect_close(fitted(fit), exp(latent$mean))
})

test_that("inputs do not take the names of results", {
  data <- transform(f_long, cost = x, fold = x)
  fit <- plug_in_fit(y ~ cost + fold, data, "output", mean = ~0, optimize = FALSE)
  ranked <- next_observations(fit, data[2, ], "y1", cost = 7)
  expect_identical(c(ranked$cost, ranked$cost.1), c(7, 1))
  held <- cross_validate(fit)$predictions
  expect_identical(list(held$fold, held$fold.1), list(1:3, data$x))
})

harmonic_cycle <- function() {
  withr::local_seed(1)
  hour <- 1:120
  data.frame(hour, y = 2 * sinpi(hour / 12) + 3 * cospi(hour / 6) + rnorm(120, sd = 0.3))
}

one_start_only <- coregp_control(starts = 1)

test_that("a cycle whose harmonic is stronger gets its own period", {
  for (method in c("Bayes", "REML", "ML")) {
    fit <- coregp(
      y ~ hour,
      harmonic_cycle(),
      kernel = periodic_kernel(),
      method = method,
      control = one_start_only
    )
    expect_equal(coef(fit)[["term1.period"]], 24, tolerance = 0.01)
  }
})

test_that("a term beside a cycle does not hide the cycle's period", {
  data <- harmonic_cycle()
  data$y <- data$y + 4 * sinpi(data$hour / 70)
  kernels <- list(periodic_kernel(), matern52_kernel())
  for (method in c("Bayes", "REML")) {
    fit <- coregp(y ~ hour, data, kernel = kernels, method = method, control = one_start_only)
    expect_equal(coef(fit)[["term1.period"]], 24, tolerance = 0.01)
  }
})

test_that("a period that the user starts from is not probed", {
  fit <- plug_in_fit(y ~ hour, harmonic_cycle(), kernel = periodic_kernel(), start = c(period = 12))
  expect_equal(coef(fit)[["term1.period"]], 12, tolerance = 0.01)
})

test_that("one input's length scale can be far shorter than another's", {
  withr::local_seed(2)
  data <- data.frame(id = rep(1:100, each = 4), year = runif(400, 0, 10))
  data$y <- rnorm(100)[data$id] + sin(data$id / 15) + data$year / 5 + rnorm(400, sd = 0.3)
  for (method in c("Bayes", "REML", "ML")) {
    fit <- plug_in_fit(y ~ year + id, data, method = method, control = one_start_only)
    expect_lt(coef(fit)[["term1.length_scale[id]"]], 2)
    expect_equal(sqrt(coef(fit)[["noise[y]"]]), 0.3, tolerance = 0.15)
  }
})

test_that("a refit is no worse than a fresh fit", {
  data <- harmonic_cycle()
  fresh <- plug_in_fit(y ~ hour, data, kernel = periodic_kernel())
  # The first hours alone have another period.
  early <- update(fresh, data = data[1:20, ], start = c(period = 7))
  later <- data[-(1:20), ]
  expect_gte(logLik(add_observations(early, later, refit = TRUE)), logLik(fresh))
  expect_gte(logLik(update(fresh, start = early)), logLik(fresh))

  kernel <- periodic_kernel()
  early <- gp_fit(data$hour[1:20], data$y[1:20], kernel)
  refit <- add_observations(early, list(x = later$hour, y = later$y), refit = TRUE)
  expect_gte(logLik(refit), logLik(gp_fit(data$hour, data$y, kernel)))
})

test_that("a refit keeps an earlier optimum that a fresh search misses", {
  data <- harmonic_cycle()
  best <- plug_in_fit(y ~ hour, data, kernel = periodic_kernel())
  hurried <- coregp_control(max_iterations = 1, starts = 1)
  refit <- suppressWarnings(update(best, start = best, control = hurried))
  expect_equal(c(logLik(refit)), c(logLik(best)), tolerance = 1e-6)
})

test_that("probes cost a well-scaled model only a few evaluations", {
  withr::local_seed(3)
  data <- data.frame(x = 1:2000, y = sin(1:2000 / 100) + rnorm(2000, sd = 0.3))
  fit <- plug_in_fit(y ~ x, data, control = one_start_only)
  expect_lte(fit$evaluations, 20)
})

test_that("the search finds the best optimum of series with cycles and several terms", {
  for (seed in 1:3) {
    fit <- do.call(plug_in_fit, random_series(seed)$arguments)
    thorough <- update(fit, control = coregp_control(starts = 30))
    expect_gt(logLik(fit), logLik(thorough) - 0.1)
  }
})

test_that("the default search stops once its starts agree, and given `starts` all run", {
  sines <- two_sines[two_sines$split == "train", ]
  default <- plug_in_fit(y ~ x, sines, "output")
  all <- update(default, control = coregp_control(starts = 8))
  expect_lt(default$evaluations, all$evaluations)
  expect_equal(logLik(default), logLik(all))
})

test_that("other terms do not hide that a period is a harmonic's", {
  # The search first finds a third and a half of these cycles.
  for (case in list(c(seed = 10230, period = 9542), c(seed = 10500, period = 25.84))) {
    fit <- do.call(plug_in_fit, random_series(case[["seed"]])$arguments)
    expect_equal(coef(fit)[["term1.period"]], case[["period"]], tolerance = 0.01)
  }
})

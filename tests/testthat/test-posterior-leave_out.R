# Small problems stand in for slow ones, which draw from the normal at the mode.
local_slow_fits <- function(frame = parent.frame()) {
  usual <- asNamespace("coregp")$affordable_evaluations
  withr::defer(utils::assignInNamespace("affordable_evaluations", usual, "coregp"), frame)
  utils::assignInNamespace("affordable_evaluations", function(fit) 50, "coregp")
}

test_that("a slow fit's few draws predict nearly as a long chain does", {
  withr::local_seed(2)
  data <- scarce_pair(25, 60)
  new <- data.frame(x = seq(0.02, 0.98, 0.04))
  fit <- function(...) coregp(cbind(a, b) ~ x, data, kernel = matern32_kernel(), ...)
  long <- predict(fit(control = list(evaluations = 4000)), new, "b")
  mode <- predict(fit(control = list(evaluations = 0)), new, "b")
  local_slow_fits()
  slow <- fit()
  expect_lte(ncol(slow$posterior$draws), 7)
  expect_identical(fit()$posterior, slow$posterior)
  predicted <- predict(slow, new, "b")
  expect_lt(max(abs(predicted$mean - long$mean) / long$sd), 0.15)
  expect_lt(abs(mean(predicted$sd / long$sd) - 1), 0.1)
  expect_gt(mean(predicted$sd / mode$sd), 1.02)
})

test_that("a slow fit keeps held-out values from its many parameters", {
  withr::local_seed(4)
  local_slow_fits()
  x <- cbind(matrix(runif(2 * 640), ncol = 2), rep(1:20, 32))
  between <- coregionalization_kernel(20, 2, rnorm(40, sd = 0.7), 0.2)
  f <- draw_from(oracle_kernel(icm(matern32_kernel(length_scale = 0.3), between, 1:2), x))
  data <- data.frame(x = x[, 1:2], out = x[, 3], y = f + rnorm(640, sd = 0.2))
  fit <- coregp(y ~ ., data[1:240, ], "out")
  rmse <- function(fit, ...) {
    with(cross_validate(fit, ...)$predictions, sqrt(mean((observed - mean)^2)))
  }
  flattered <- fit
  flattered$posterior$draws <- NULL
  folds <- rep(1:5, 48)[sample(240)]
  refitted <- rmse(fit, folds = folds, refit = TRUE)
  flattery <- refitted - rmse(flattered, folds = folds)
  expect_gt(flattery, 0.2 * refitted)
  # Its searches stop early, which leaves a little of that.
  expect_lt(abs(refitted - rmse(fit, folds = folds)), 0.25 * flattery)
  expect_gt(rmse(fit), 1.25 * rmse(flattered))
  unseen <- data[-(1:240), ]
  expect_close(rmse(fit), sqrt(mean((predict(fit, unseen)$mean - unseen$y)^2)), 0.1)
})

test_that("batches keep folds whole, and share out a scarce output", {
  withr::local_seed(1)
  fit <- coregp(cbind(a, b) ~ x, scarce_pair(10, 40), control = list(evaluations = 0))
  site <- observation_sites(fit$model)
  batch <- fold_batches(fit, match(site, unique(site)))
  expect_true(all(tapply(batch, site, stats::var) %in% c(0, NA)))
  expect_identical(tabulate(batch[fit$model$observations$output == 2]), rep(2L, 5))
})

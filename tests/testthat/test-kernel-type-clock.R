# Subjects whose lines are straight on a clock with this slowing.
slowing_subjects <- function(n_subjects, slowing) {
  data <- expand.grid(t = c(0, 0.5, 1, 2, 4, 6, 8), id = seq_len(n_subjects))
  time <- log1p(slowing * data$t / mean(data$t))
  own <- function() rnorm(n_subjects)[data$id]
  data$y <- own() + own() * time / sd(time) + rnorm(nrow(data), sd = 0.2)
  data
}

test_that("the clock matches its formula, and its gradient finite differences", {
  withr::local_seed(1)
  data <- simulated_subjects(8, 4)
  fit <- coregp(cbind(a, b) ~ t, data, group = "id", mean = ~0, solver = "dense")
  fit <- refit_at(fit, start = replace(coef(fit), "slowing", 2))
  x <- fit$model$observations$x
  new <- x[1:3, ]
  new[, fit$frame$grouping$effects[[1]]$columns] <- c(-4, 0, 6)
  expect_close(evaluate_kernel(fit$kernel, x, new), oracle_kernel(fit$kernel, x, new), 1e-8)

  for (solver in c("dense", "block")) {
    objective <- gp_objective(update(fit, solver = solver))
    par <- objective$par + 0.1 * sin(seq_along(objective$par))
    expect_close(attr(objective$fn(par), "gradient"), finite_differences(objective$fn, par), 1e-6)
  }
})

test_that("the slowing is recovered, and is small where there is none", {
  withr::local_seed(2)
  slowed <- coregp(y ~ t, slowing_subjects(150, 3), group = "id")
  expect_close(coef(slowed)[["slowing"]], 3, 0.25)
  expect_output(print(slowed), "slow\\s+down")
  even <- coregp(y ~ t, slowing_subjects(150, 1e-6), group = "id")
  expect_lt(coef(even)[["slowing"]], 0.1)
})

test_that("subjects who settle down are forecast far better than by straight lines", {
  skip_if_not_installed("nlme")
  withr::local_seed(3)
  data <- slowing_subjects(120, 5)
  is_held <- data$id <= 40 & data$t > 2
  error <- function(forecast) sqrt(mean((forecast - data$y[is_held])^2))
  ours <- predict(coregp(y ~ t, data[!is_held, ], group = "id"), data[is_held, ])
  lines <- predict(nlme::lme(y ~ t, data[!is_held, ], ~ t | id), data[is_held, ])
  expect_lt(error(ours$mean), 0.6 * error(lines))
  expect_gt(mean(ours$lower < data$y[is_held] & data$y[is_held] < ours$upper), 0.9)
})

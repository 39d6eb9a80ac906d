test_that("next_observations() gives the fall in variance that adding a row brings", {
  grid <- data.frame(x = seq(0.025, 1, by = 0.05))
  fit <- plug_in_fit(y ~ x, sines(), "output")
  ranked <- next_observations(fit, grid, "y2", cost = c(y2 = 10))
  variance <- function(fit) mean(predict(fit, grid, "y2", "latent")$sd^2)
  for (k in c(1, 15, 40)) {
    grown <- add_observations(fit, data.frame(ranked[k, c("x", "output")], y = 0))
    expect_close(ranked$reduction[k], variance(fit) - variance(grown), 1e-5)
  }
  expect_identical(
    ranked$score,
    sort(ranked$reduction / c(1, 10)[ranked$output], decreasing = TRUE)
  )
  expect_identical(nrow(next_observations(f_matrix_fit(), cbind(2:3, 1), 2)), 2L)
})

test_that("an output that was never observed is a candidate", {
  ranked <- next_observations(f_matrix_fit(f_x[1:2, ], f_y[1:2]), cbind(2, 2), target = 1)
  # The two observations, then the target and the candidate.
  prior <- oracle_kernel(f_kernel(), rbind(f_x[1:2, ], c(2, 1), c(2, 2)))
  posterior <- prior[3:4, 3:4] -
    prior[3:4, 1:2] %*% solve(prior[1:2, 1:2] + diag(0.01, 2), prior[1:2, 3:4])
  expect_close(ranked$reduction, posterior[1, 2]^2 / (posterior[2, 2] + 0.04))
})

test_that("a batch is what adding each pick in turn would choose, whatever its value", {
  withr::local_seed(1)
  fit <- plug_in_fit(cbind(a, b) ~ x, scarce_pair(), nugget = TRUE)
  grid <- data.frame(x = seq(0.013, 1.2, by = 0.05))
  batch <- next_observations(fit, grid, "b", cost = c(b = 3), n = 4)
  for (k in 1:4) {
    ranked <- next_observations(fit, grid, "b", cost = c(b = 3))
    taken <- paste(ranked$x, ranked$output) %in% paste(batch$x, batch$output)[seq_len(k - 1)]
    best <- ranked[!taken, ][1, ]
    expect_equal(batch[k, ], best, tolerance = 1e-6, ignore_attr = TRUE)
    fit <- add_observations(
      fit,
      rlang::set_names(data.frame(best$x, rnorm(1)), c("x", as.character(best$output)))
    )
  }
})

test_that("a Bayesian batch from many candidates starts with the best of the whole ranking", {
  withr::local_seed(2)
  fit <- coregp(cbind(a, b) ~ x, scarce_pair())
  expect_gt(length(component_weights(fit)), 1)
  grid <- data.frame(x = seq(0.013, 1.2, length.out = 600))
  ask <- function(...) {
    next_observations(fit, grid, "b", region = grid[1:30 * 20, , drop = FALSE], ...)
  }
  expect_equal(ask(n = 3)[1, ], ask()[1, ], tolerance = 1e-6)
})

toy_runs <- function(x) data.frame(x, f = (x - 0.35)^2 + 0.1 * sin(9 * x), g = cos(5 * x))

toy_fit <- function(x) {
  start <- c(length_scale = 0.3, kappa = 0.2)
  plug_in_fit(
    cbind(f, g) ~ x,
    toy_runs(x),
    rank = 0,
    likelihood = gaussian_likelihood(0),
    start = start,
    optimize = FALSE
  )
}

test_that("the expected improvement is that of the predictive distribution", {
  x <- c(0, 0.25, 0.5, 0.8, 1)
  fit <- toy_fit(x)
  runs <- toy_runs(x)
  grid <- data.frame(x = c(0.1, 0.4, 0.65, 0.9))
  f <- predict(fit, grid, "f")
  g <- predict(fit, grid, "g")
  expected <- function(gain) {
    mapply(
      function(m, s) {
        integrate(function(y) pmax(gain(y), 0) * dnorm(y, m, s), m - 9 * s, m + 9 * s)$value
      },
      f$mean,
      f$sd
    )
  }
  by_x <- function(ranked) ranked[ranked$output == "f", ][order(ranked$x[ranked$output == "f"]), ]
  highest <- by_x(next_observations(fit, grid, "f", goal = "maximum"))
  expect_close(highest$improvement, expected(function(y) y - max(runs$f)), 1e-4)
  lowest <- next_observations(fit, grid, goal = "minimum", subject_to = list(g = c(0, 0.9)))
  feasible <- pnorm(0.9, g$mean, g$sd) - pnorm(0, g$mean, g$sd)
  best <- min(runs$f[runs$g > 0 & runs$g < 0.9])
  expect_identical(nrow(lowest), 4L)
  expect_close(by_x(lowest)$improvement, feasible * expected(function(y) best - y), 1e-4)
  # No run meets this constraint, so the likeliest candidate to meet it comes first.
  none <- next_observations(fit, grid, goal = "minimum", subject_to = list(g = c(-Inf, -0.9)))
  expect_close(by_x(none)$improvement, pnorm(-0.9, g$mean, g$sd), 1e-6)
})

test_that("a batch for an optimum beats the top of the ranking, and its gains add up", {
  fit <- toy_fit(c(0, 0.25, 0.5, 0.8, 1))
  grid <- data.frame(x = 1:99 / 100 + 0.003, output = "f")
  batch <- next_observations(fit, grid, "f", n = 3, goal = "minimum")
  expect_equal(batch[1, ], next_observations(fit, grid, "f", n = 1, goal = "minimum"))
  gain <- function(picks) {
    draws <- simulate(fit, 20000, 1, picks[c("x", "output")])
    mean(pmax(min(toy_runs(c(0, 0.25, 0.5, 0.8, 1))$f) - sapply(draws, min), 0))
  }
  expect_close(sum(batch$improvement), gain(batch), 0.06)
  expect_gt(gain(batch), 1.1 * gain(next_observations(fit, grid, "f", goal = "minimum")[1:3, ]))
})

test_that("bad goals, constraints and batch sizes are refused", {
  fit <- toy_fit(0:4 / 4)
  grid <- data.frame(x = c(0.1, NA))
  ask <- function(...) next_observations(fit, grid, "f", ...)
  expect_refusal(ask(goal = "minimise"), "Did you mean .minimum")
  expect_refusal(ask(subject_to = list(g = 0:1)), "needs .goal")
  expect_refusal(ask(goal = "minimum", subject_to = list(g = 0)), "a lower and a higher")
  expect_refusal(ask(goal = "minimum", subject_to = list(h = 0:1)), "unknown output")
  expect_refusal(ask(goal = "minimum", region = grid), "only for")
  expect_refusal(ask(n = 3), "only 2 complete candidates")
  expect_refusal(next_observations(fit, grid), "target")
})

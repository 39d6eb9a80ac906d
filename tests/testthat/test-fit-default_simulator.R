test_that("a deterministic fit interpolates, finds inert inputs, and keeps outputs apart", {
  withr::local_seed(1)
  runs <- data.frame(u = runif(130), v = runif(130), w = runif(130))
  runs <- transform(runs, easy = u + 2 * v^2, hard = sin(9 * w) * exp(u))
  new <- runs[-(1:30), ]
  fit <- coregp(cbind(easy, hard) ~ u + v + w, runs[1:30, ], deterministic = TRUE)
  own <- predict(fit, runs[1:30, ])
  expect_close(own$mean, unlist(runs[1:30, 4:5]), 1e-3)
  expect_lt(max(own$sd), 1e-2)
  error <- function(fit) sqrt(mean((predict(fit, new, "hard")$mean - new$hard)^2))
  alone <- coregp(hard ~ u + w, runs[1:30, ], deterministic = TRUE)
  expect_lt(error(fit), 2 * error(alone))
  expect_lt(error(fit), error(coregp(cbind(easy, hard) ~ u + v + w, runs[1:30, ])))
  moved <- predict(fit, transform(new, v = rev(v)), "hard")$mean
  expect_close(moved, predict(fit, new, "hard")$mean, 0.02)
})

test_that("a handful of costly runs gives intervals that cover", {
  withr::local_seed(2)
  fine <- function(x) (6 * x - 2)^2 * sin(12 * x - 4)
  grid <- data.frame(x = 0:20 / 20)
  covered <- vapply(
    rep(2:4, 8),
    function(n) {
      x <- c((1:11 - runif(11)) / 11, (seq_len(n) - runif(n)) / n)
      is_fine <- seq_along(x) > 11
      runs <- data.frame(
        x,
        level = ifelse(is_fine, "fine", "coarse"),
        y = ifelse(is_fine, fine(x), fine(x) / 2 + 10 * x - 10)
      )
      fit <- coregp(y ~ x, runs, "level", fidelity = c("coarse", "fine"), deterministic = TRUE)
      p <- predict(fit, grid, "fine")
      mean(p$lower <= fine(grid$x) & fine(grid$x) <= p$upper)
    },
    1
  )
  expect_gte(mean(covered), 0.8)
})

test_that("noise, and repeats that disagree, are refused for a deterministic simulator", {
  runs <- data.frame(x = c(1:5, 3), y = c(sin(1:5), 7))
  expect_refusal(coregp(y ~ x, runs, deterministic = TRUE), "rows 3 and 6 have the same inputs")
  noisy <- function(likelihood) {
    coregp(y ~ x, runs[1:5, ], likelihood = likelihood, deterministic = TRUE)
  }
  expect_refusal(noisy(student_t_likelihood()), "gives some to output .y")
  expect_refusal(noisy(gaussian_likelihood(0.1)), "gives some")
  expect_refusal(coregp(y ~ x, runs, deterministic = NA), "TRUE or FALSE")
})

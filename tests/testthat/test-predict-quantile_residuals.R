test_that("quantile residuals are the normal scores of fits without each value", {
  withr::local_seed(1)
  data <- data.frame(x = runif(15), y = exp(rnorm(15)), error = runif(15, 0, 0.2))
  fit_to <- function(rows) {
    start <- c(length_scale = 0.3, kappa = 1, noise = 0.2)
    plug_in_fit(log(y) ~ x, rows, known_variance = "error", start = start, optimize = FALSE)
  }
  expected <- vapply(
    1:15,
    function(i) {
      latent <- predict(fit_to(data[-i, ]), data[i, ], type = "latent")
      (log(data$y[i]) - latent$mean) / sqrt(latent$sd^2 + 0.2 + data$error[i])
    },
    1
  )
  expect_close(residuals(fit_to(data), "quantile"), expected, 1e-8)
})

test_that("they are standard normal and repeatable for counts, zeros and censored values", {
  withr::local_seed(2)
  data <- data.frame(x = runif(400, 0, 10))
  data$count <- rpois(400, exp(sin(data$x) - 1))
  data$catch <- rgamma(400, 2 * rpois(400, exp(sin(data$x) / 2)), 2)
  data$level <- pmin(pmax(sin(data$x) + rnorm(400), -0.5), 1)
  data$flag <- ifelse(data$level == -0.5, "left", ifelse(data$level == 1, "right", "none"))
  fits <- list(
    plug_in_fit(count ~ x, data, likelihood = poisson_likelihood()),
    plug_in_fit(catch ~ x, data, likelihood = tweedie_likelihood()),
    plug_in_fit(level ~ x, data, censored = "flag")
  )
  seed <- .Random.seed
  for (fit in fits) {
    scores <- residuals(fit, "quantile")
    expect_gt(ks.test(scores, "pnorm")$p.value, 0.01)
    expect_lt(abs(sd(scores) - 1), 0.1)
    expect_identical(scores, cross_validate(fit)$predictions$residual)
  }
  expect_identical(.Random.seed, seed)
  data$count <- rnbinom(400, 0.5, mu = 5)
  wrong <- plug_in_fit(
    count ~ x,
    data,
    likelihood = poisson_likelihood(),
    start = c(length_scale = 5),
    fixed = "length_scale"
  )
  expect_gt(sd(residuals(wrong, "quantile")), 1.5)
})

test_that("blocks are the squares of a grid", {
  withr::local_seed(3)
  data <- data.frame(x = c(0, runif(59, 0, 3)), y = c(0, runif(59, 0, 2)), v = rnorm(60))
  fit <- plug_in_fit(v ~ x + y, data, optimize = FALSE)
  blocks <- cross_validate(fit, "block", size = 1)
  expect_equal(blocks$scores, cross_validate(fit, folds = paste(data$x %/% 1, data$y %/% 1))$scores)
  expect_output(print(blocks), "one block at a time .a block has sides of 1")
  expect_length(unique(cross_validate(fit, "block", folds = 2, size = 1)$predictions$fold), 2)
  expect_lte(max(cross_validate(fit, "block")$predictions$fold), 20)
  expect_error(cross_validate(fit, "block", size = 10), "holds all the data")
  expect_error(cross_validate(fit, "block", size = -1), "size")
  expect_error(cross_validate(fit, size = 1), "needs `by")
})

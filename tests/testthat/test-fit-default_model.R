# The model that a call would fit, with next to no search.
chosen_model <- function(...) {
  control <- list(max_iterations = 0, evaluations = 0, starts = 1)
  fit <- suppressWarnings(coregp(..., control = control), "coregp_convergence_warning")
  gsub("matern|white_| \\* B|rank ", "", kernel_formula(fit$kernel))
}

test_that("the rules give the models that the help describes", {
  withr::local_seed(1)
  shared <- grid_data(data.frame(u = runif(20), v = runif(20)), 2)
  model <- function(data = shared, ...) chosen_model(y ~ u + v, data, "out", ...)
  expect_identical(model(), "32(1) + 32(1) + 12(1) + noise(1)")
  expect_identical(model(transform(shared, u = runif(40))), "32(1) + 32(1) + 12(1)")
  expect_identical(model(transform(shared, u = runif(40)), nugget = TRUE), model())
  expect_identical(model(shared[shared$out == "a", ]), "32(0) + 12(0)")
  expect_identical(model(method = "REML"), "32(1) + 12(1) + noise(1)")
  expect_identical(model(rank = 0), "32(0) + 12(0)")
  expect_identical(model(kernel = rbf_kernel()), "rbf(1) + noise(1)")
  expect_identical(model(kernel = rbf_kernel(), nugget = FALSE), "rbf(1)")
  expect_identical(model(kernel = list(rbf_kernel(), white_noise_kernel())), "rbf(1) + noise(1)")
  expect_identical(model(kernel = rbf_kernel(), likelihood = gaussian_likelihood(0)), "rbf(1)")
  expect_identical(model(optimize = FALSE), "32(1)")
  expect_identical(model(solver = "kronecker"), "32(1) + noise(1)")
  expect_identical(
    model(grid_data(data.frame(u = runif(210), v = runif(210)), 10)),
    "32(3) + noise(3)"
  )
  expect_refusal(model(kernel = "matern"), "auto.* or a kernel")
  expect_refusal(model(nugget = "yes"), "nugget.* TRUE or FALSE")
})

test_that("a fit's values carry its model, and its terms add up", {
  withr::local_seed(2)
  data <- scarce_pair()
  fit <- coregp(cbind(a, b) ~ x, data, control = list(evaluations = 0))
  again <- update(update(fit, start = fit, optimize = FALSE), mean = ~1)
  expect_close(coef(again), coef(fit))
  expect_close(coef(update(fit, start = coef(fit), optimize = FALSE)), coef(fit))
  expect_close(coef(update(fit, start = coef(fit))), coef(fit), 0.01)
  given <- update(fit, kernel = rbf_kernel())
  expect_close(logLik(update(given, start = coef(given), optimize = FALSE)), logLik(given))
  b <- coregionalization_matrix(fit)
  expect_length(b, 3)
  expect_close(Reduce(`+`, b), evaluate_kernel(fit$kernel, cbind(0.5, 1:2, 1)))
  correlation <- output_correlation(fit)
  expect_identical(correlation$term, c("total", "term1", "term2", "term3"))
  expect_close(correlation$estimate[1], cov2cor(b[[1]] + b[[2]])[1, 2])
  expect_output(print(fit), "smooth process.*rough process.*nugget")
})

test_that("errors that outputs share do not pass for a shared process", {
  withr::local_seed(44)
  covered <- replicate(10, {
    data <- data.frame(x = runif(60))
    k <- oracle_kernel(matern32_kernel(length_scale = 0.1), matrix(data$x))
    data[c("a", "b")] <- replicate(2, draw_from(k)) + rnorm(60, sd = 0.75) + rnorm(120, sd = 0.37)
    result <- summary(coregp(cbind(a, b) ~ x, data))
    c(
      result$correlation$lower[1] < 0 && result$correlation$upper[1] > 0,
      result$noise_correlation$lower > 0
    )
  })
  expect_gte(sum(covered[1, ]), 8)
  expect_gte(sum(covered[2, ]), 9)
})

test_that("outputs that add up to a whole, or vary in other ways, do no harm", {
  withr::local_seed(3)
  errors <- replicate(4, {
    data <- data.frame(u = runif(150), v = runif(150), w = runif(150))
    truth <- sin(5 * data$u)
    data$a <- truth + rnorm(150, sd = 0.2)
    data$b <- cos(9 * data$v) * data$w
    data$rest <- 1 - data$a - data$b
    error <- function(formula) {
      mean((predict(coregp(formula, data[1:50, ]), data[-(1:50), ], "a")$mean - truth[-(1:50)])^2)
    }
    c(error(cbind(a, b, rest) ~ u + v + w), error(a ~ u + v + w))
  })
  expect_lt(sqrt(sum(errors[1, ]) / sum(errors[2, ])), 1.25)
})

test_that("a scarce series that only follows another is predicted nearly as by regression", {
  withr::local_seed(5)
  errors <- replicate(6, {
    data <- data.frame(date = as.Date("2020-01-01") + 1:70, a = c(arima.sim(list(ar = 0.8), 70)))
    truth <- data$a / 2 + rnorm(70, sd = 0.5)
    hidden <- sample(70, 50)
    data$b <- replace(truth, hidden, NA)
    ours <- predict(coregp(cbind(a, b) ~ date, data), data[hidden, ], "b")$mean
    colSums((cbind(ours, predict(lm(b ~ a, data), data[hidden, ])) - truth[hidden])^2)
  })
  expect_lt(sqrt(sum(errors[1, ]) / sum(errors[2, ])), 1.05)
})

test_that("anova() compares Bayesian fits by their maximum likelihoods", {
  joint <- coregp(
    cbind(Wind, Temp) ~ day,
    air()[1:60, ],
    kernel = matern12_kernel(),
    nugget = FALSE
  )
  expect_equal(
    anova(update(joint, rank = 0), joint)$Chisq,
    anova(update(joint, rank = 0, method = "ML"), update(joint, method = "ML"))$Chisq
  )
})

test_that("`time` names the input that is time", {
  data <- data.frame(t = 1:20, x = sin(1:20), y = cos(1:20))
  fit <- coregp(y ~ x + t, data, time = "t", optimize = FALSE)
  expect_identical(fit$model$roles, c("space", "time", "output"))
  expect_error(coregp(y ~ t, data, time = "x"), "time")
  expect_error(coregp(y ~ t, data, time = 1), "must be the name of an input")
})

test_that("outputs that depend on different inputs each find theirs", {
  # With two starts, the first output of this design is put down to noise.
  set.seed(6)
  runs <- data.frame(x = matrix(runif(6 * 360), ncol = 6))
  runs <- transform(
    runs,
    currin = -expm1(-0.5 / x.4) *
      (((2300 * x.3 + 1900) * x.3 + 2092) * x.3 + 60) /
      (((100 * x.3 + 500) * x.3 + 4) * x.3 + 20),
    bowl = x.1 + 2 * x.2^2,
    wave = x.1 * sin(5 * x.5)
  )
  new <- runs[-(1:60), ]
  error <- function(formula) {
    fit <- coregp(formula, runs[1:60, ], control = list(evaluations = 0))
    sqrt(mean((predict(fit, new, "currin")$mean - new$currin)^2))
  }
  alone <- error(currin ~ x.1 + x.2 + x.3 + x.4 + x.5 + x.6)
  expect_lt(error(cbind(currin, bowl, wave) ~ .), 1.25 * alone)
})

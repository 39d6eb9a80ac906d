test_that("the search finds the delay in two_sines, and holds what it is given", {
  expect_message(fit <- auto_coregp(y ~ x, sines(), "output"), "Chose: .*delays")
  expect_match(fit$search$model[fit$search$chosen], "delays")
  expect_false(is.null(fit$posterior$mixture))
  expect_close(logLik(update(fit)), logLik(fit), 0.05, scale = 1)
  held <- auto_coregp(
    y ~ x,
    sines(),
    "output",
    kernel = matern12_kernel(),
    delay = FALSE,
    trace = FALSE
  )
  expect_identical(kernel_formula(held$kernel), "matern12 * B(rank 1)")
  expect_identical(
    nrow(auto_coregp(y ~ x, sines(), "output", time_limit = 0, trace = FALSE)$search),
    1L
  )
})

test_that("the search finds a transform, a cycle and a rank", {
  withr::local_seed(4)
  x <- cbind(rep(1:150, 5), rep(1:5, each = 150))
  f <- draw_from(oracle_kernel(
    icm(
      matern32_kernel(length_scale = 3),
      coregionalization_kernel(5, 1, c(1, 1, -1, 0.7, 0.5), 0.2)
    ),
    x
  ))
  data <- data.frame(t = x[, 1], output = x[, 2], y = exp(f + rnorm(750, sd = 0.2)))
  fit <- auto_coregp(y ~ t, data, "output", delay = FALSE, trace = FALSE)
  expect_identical(fit$search$model[fit$search$chosen], "matern32 (rank 1), log")
  monthly <- data.frame(year = c(time(datasets::nottem)), y = c(datasets::nottem))
  fit <- auto_coregp(y ~ year, monthly[1:120, ], transform = "none", trace = FALSE)
  expect_digits(max(coef(fit)[grep("period", names(coef(fit)))]), 1, 2)
})

test_that("a series keeps its daily cycle and gains the tide's", {
  withr::local_seed(5)
  hours <- 0:719
  data <- data.frame(when = as.POSIXct("2024-01-01", "UTC") + 3600 * hours)
  data$y <- sinpi(hours / 12) + 2 * sinpi(2 * hours / 12.42) + rnorm(720, sd = 0.3)
  fit <- auto_coregp(y ~ when, data[1:672, ], mean = ~1, trace = FALSE)
  expect_true(all(c("daily cycle", "cycle of 12.4 hours") %in% term_names(fit)))
  expect_lt(sqrt(mean((predict(fit, data[673:720, ])$mean - data$y[673:720])^2)), 0.5)
})

test_that("the report stars the models that were kept, also in a near tie", {
  # Each score is too small a step from the one before, but the third is enough from the first.
  table <- data.frame(
    step = 0:3,
    aspect = c("start", "rank", "delay", "trend"),
    model = paste("model", 1:4),
    score = c(100, 99.7, 99.4, 99.1),
    status = "converged",
    chosen = 1:4 == 3
  )
  report <- search_report(table, c(1L, 3L), TRUE)
  expect_identical(sub(".*  ", "", report[startsWith(report, "*")]), c("model 1", "model 3"))
  expect_match(
    report,
    "Changing the delay lowered the score by 0.6.*model 1 to model 3",
    all = FALSE
  )
  expect_match(report, "runner-up is 0.3 ahead.*model 4", all = FALSE)
})

test_that("the search records each model that beat the one before it", {
  arguments <- search_arguments(y ~ x, "output", list(kernel = matern52_kernel()))
  search <- stepwise_search(search_space(arguments, sines(), "kernel"), Sys.time() + 1e9)
  scores <- search_table(search)$score[search$kept]
  expect_gt(length(scores), 1)
  expect_true(all(diff(scores) < -2))
  expect_identical(search$tried[[max(search$kept)]], search$best)
})

test_that("a misspelt argument is refused", {
  expect_refusal(auto_coregp(y ~ x, sines(), "output", time_limt = 1), "Did you mean .time_limit")
})

test_that("skewed outputs get the same transform, a square root if there are zeros", {
  withr::local_seed(6)
  data <- data.frame(x = runif(60))
  f <- sin(6 * data$x)
  data$a <- exp(1.2 * f + rnorm(60, sd = 0.4))
  data$b <- replace(exp(f + rnorm(60, sd = 0.4)), -(1:7), NA)
  chosen <- function(formula) {
    auto_coregp(
      formula,
      data,
      kernel = matern32_kernel(),
      delay = FALSE,
      trace = FALSE
    )$model$transforms
  }
  expect_identical(chosen(cbind(a, b) ~ x), c("log", "log"))
  data$rain <- pmax(3 * f + 2 + rnorm(60, sd = 0.5), 0)^2
  expect_identical(chosen(rain ~ x), "sqrt")
})

test_that("without strong evidence the search keeps the default, in any units", {
  withr::local_seed(7)
  data <- scarce_pair()
  fit <- auto_coregp(cbind(a, b) ~ x, data, trace = FALSE)
  expect_identical(fit$search$model[fit$search$chosen], "default")
  expect_identical(predict(fit, data), predict(coregp(cbind(a, b) ~ x, data), data))
  scaled <- auto_coregp(cbind(a, b) ~ x, transform(data, b = 100 * b), trace = FALSE)
  expect_close(scaled$search$score - fit$search$score, 0 * fit$search$score + 16 * log(100), 0.01)
})

test_that("parts of a whole keep their process, although the evidence would drop it", {
  withr::local_seed(10)
  data <- data.frame(x = runif(50), z = runif(50))
  truth <- 40 + 6 * sin(4 * data$x + 2 * data$z)
  data$sand <- round(truth + rnorm(50, sd = 4))
  data$clay <- round(25 + 3 * cos(5 * data$z) + rnorm(50, sd = 3))
  data$silt <- 100 - data$sand - data$clay
  fit <- auto_coregp(cbind(sand, clay, silt) ~ x + z, data, transform = "none", trace = FALSE)
  error <- predict(fit, data, "sand", "latent")$mean - truth
  expect_lt(sqrt(mean(error^2)), 0.6 * sd(truth))
  default <- list(score = 10, aic = 5)
  judged <- function(aic) unless_worse_fit(list(score = 0, aic = aic), default, default)$score
  expect_identical(c(judged(4), judged(6)), c(0, NA))
})

test_that("the evidence is the likelihood's mean under the prior", {
  withr::local_seed(8)
  x <- runif(30)
  y <- sin(6 * x) + rnorm(30, sd = 0.3)
  ranges <- list(length_scale = c(0.1, 1), noise = c(0.02, 0.5))
  fit <- gp_fit(x, y, matern32_kernel(), fixed = "variance", method = "Bayes", prior = ranges)
  grid <- expand.grid(lapply(ranges, function(ends) {
    exp(qnorm(ppoints(40), mean(log(ends)), diff(log(ends)) / 2 / qnorm(0.975)))
  }))
  likelihoods <- mapply(
    function(length_scale, noise) {
      root <- chol(oracle_kernel(matern32_kernel(1, length_scale), matrix(x)) + diag(noise, 30))
      prod(dnorm(backsolve(root, y, transpose = TRUE)) / diag(root))
    },
    grid$length_scale,
    grid$noise
  )
  expect_close(log_evidence(fit), log(mean(likelihoods)), 0.25, scale = 1)
})

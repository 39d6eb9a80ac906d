test_that("the search finds the delay in two_sines, and holds what it is given", {
  expect_message(fit <- auto_coregp(y ~ x, sines(), "output"), "Chose: .*delays")
  expect_match(fit$search$model[fit$search$chosen], "delays")
  expect_identical(fit$model$method, "REML")
  expect_close(logLik(update(fit)), logLik(fit), 1e-5)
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
  fit <- auto_coregp(y ~ time, datasets::nottem, trace = FALSE)
  expect_digits(max(coef(fit)[grep("period", names(coef(fit)))]), 1, 2)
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
  arguments <- search_arguments(y ~ x, sines(), "output", list(kernel = matern52_kernel()))
  search <- stepwise_search(search_space(arguments, sines(), "kernel"), Sys.time() + 1e9)
  scores <- search_table(search)$score[search$kept]
  expect_gt(length(scores), 1)
  expect_true(all(diff(scores) < -0.5))
  expect_identical(search$tried[[max(search$kept)]], search$best)
})

test_that("a misspelt argument is refused", {
  expect_refusal(auto_coregp(y ~ x, sines(), "output", time_limt = 1), "Did you mean .time_limit")
})

test_that("an output with zeros is offered no transform", {
  data <- transform(air(), Wind = pmax(Wind - 5, 0))
  arguments <- search_arguments(cbind(Wind, Temp) ~ day, data, NULL, list())
  space <- search_space(arguments, data, character())
  offered <- vapply(vary_transforms(first_design(space), space), `[[`, c("", ""), "transforms")
  expect_setequal(offered[1, ], "none")
  expect_setequal(offered[2, ], c("none", "log", "sqrt"))
})

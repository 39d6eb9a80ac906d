# Delays, fidelities, sampling design and the search for a model.

test_that("a delay explains two_sines", {
  fit <- coregp(y ~ x, sines(), "output", delay = TRUE)
  expect_identical(fit$solver, "state_space")
  expect_close(coef(fit)[["delay[y2]"]], -0.117, 0.015, scale = 1)
  # Half a period cannot tell an intercept from an amplitude, so this bound is for a zero mean.
  centred <- update(fit, mean = ~0)
  expect_lt(sqrt(mean((predict(centred, sines("test"))$mean - sines("test")$y)^2)), 0.1)
  limits <- confint(fit, "delay[y2]")
  expect_true(limits[1] < -0.7 / 6 && -0.7 / 6 < limits[2])
})

test_that("known delays are recovered, also where the likelihood has corners", {
  withr::local_seed(1)
  for (input in list(matern32_kernel, matern12_kernel)) {
    x <- cbind(rep(seq(0, 30, by = 0.25), 3), rep(1:3, each = 121))
    kernel <- delay_kernel(
      icm(input(), coregionalization_kernel(3, 1, c(1, -1, 2), 0.02)),
      c(0, 3.1, -1.5)
    )
    data <- data.frame(
      time = as.POSIXct("2024-01-01", tz = "UTC") + 3600 * x[, 1],
      output = x[, 2],
      y = draw_from(oracle_kernel(kernel, x) + diag(0.01, 363))
    )
    fit <- coregp(y ~ time, data, "output", input(), rank = 1, delay = TRUE)
    limits <- confint(fit, "delay")[-1, ] / 3600
    expect_true(fit$converged)
    expect_close(coef(fit)[c("delay[2]", "delay[3]")] / 3600, c(3.1, -1.5), 0.1, scale = 1)
    expect_true(all(
      limits[, 1] < c(3.1, -1.5) & c(3.1, -1.5) < limits[, 2] & limits[, 2] - limits[, 1] < 0.5
    ))
  }
})

fidelity_gain <- function(cheap, costly, x, is_costly, new) {
  data <- data.frame(x, low = cheap(x), high = ifelse(is_costly, costly(x), NA))
  exact <- gaussian_likelihood(0)
  both <- coregp(
    cbind(high, low) ~ .,
    data,
    kernel = rbf_kernel(),
    likelihood = exact,
    fidelity = c("low", "high")
  )
  alone <- coregp(high ~ . - low, data, kernel = rbf_kernel(), likelihood = exact)
  error <- function(fit) sqrt(mean((predict(fit, new, "high")$mean - costly(new))^2))
  list(fit = both, ratio = error(alone) / error(both))
}

test_that("cheap runs sharpen costly ones on Forrester's function", {
  costly <- function(d) (6 * d$x - 2)^2 * sin(12 * d$x - 4)
  cheap <- function(d) costly(d) / 2 + 10 * (d$x - 0.5) - 5
  result <- fidelity_gain(
    cheap,
    costly,
    data.frame(x = 0:10 / 10),
    0:10 %in% c(0, 4, 6, 10),
    data.frame(x = 0:100 / 100)
  )
  expect_gt(result$ratio, 3)
  values <- coef(result$fit)
  expect_identical(unname(values[grep("kappa|noise|term2.W\\[low", names(values))]), numeric(7))
  expect_close(values[["term1.W[high,1]"]] / values[["term1.W[low,1]"]], 2, 0.05)
})

test_that("and on the borehole function", {
  withr::local_seed(2)
  ranges <- list(
    rw = c(0.05, 0.15),
    r = c(100, 50000),
    tu = c(63070, 115600),
    hu = c(990, 1110),
    tl = c(63.1, 116),
    hl = c(700, 820),
    l = c(1120, 1680),
    kw = c(9855, 12045)
  )
  design <- function(n) {
    as.data.frame(lapply(ranges, function(ends) ends[1] + diff(ends) * (sample(n) - runif(n)) / n))
  }
  flow <- function(a, b) {
    function(d) {
      a *
        d$tu *
        (d$hu - d$hl) /
        (log(d$r / d$rw) * (b + d$tu / d$tl) + 2 * d$l * d$tu / (d$rw^2 * d$kw))
    }
  }
  expect_gt(
    fidelity_gain(flow(5, 1.5), flow(2 * pi, 1), design(60), 1:60 <= 10, design(200))$ratio,
    3
  )
})

test_that("three fidelities make a triangle", {
  withr::local_seed(3)
  data <- data.frame(x = runif(40))
  data <- transform(
    data,
    a = sin(8 * x) + rnorm(40, sd = 0.05),
    b = 2 * sin(8 * x) + x^2 + rnorm(40, sd = 0.05)
  )
  data$c <- data$b + cos(3 * data$x) + rnorm(40, sd = 0.05)
  fit <- coregp(cbind(c, a, b) ~ x, data, fidelity = c("a", "b", "c"))
  is_active <- vapply(
    coregionalization_matrix(fit),
    function(b) diag(b)[c("a", "b", "c")] > 0,
    logical(3)
  )
  expect_identical(unname(is_active), lower.tri(diag(3), diag = TRUE))
  expect_refusal(update(fit, fidelity = c("a", "b")), "each")
})

test_that("next_observations() gives the fall in variance that adding a row brings", {
  grid <- data.frame(x = seq(0.025, 1, by = 0.05))
  fit <- coregp(y ~ x, sines(), "output")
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
  expect_identical(kernel_summary(held), "matern12 * B(rank 1)")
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

materials <- function(n, sd = 0.1) {
  data <- data.frame(x = runif(n), material = sample(c("iron", "steel", "wax", "wood"), n, TRUE))
  sign <- c(iron = 1, steel = 1, wax = -1, wood = 0)[data$material]
  data$truth <- sign * sin(8 * data$x) + (sign == 0) * cos(5 * data$x) + (data$material == "steel")
  data$y <- data$truth + rnorm(n, sd = sd)
  data
}

test_that("the kernels that rules make match their formulas, and their gradients differences", {
  withr::local_seed(1)
  for (n_levels in 2:6) {
    axis <- list(name = "f", levels = letters[seq_len(n_levels)], columns = 1L)
    x <- matrix(sample(n_levels, 20, TRUE))
    kernel <- levels_kernel(axis, "")
    kernel <- update_kernel_parameters(
      kernel,
      kernel_parameters(kernel) + runif(length(kernel_parameters(kernel)))
    )
    expect_kernel(kernel, x, x[1:7, , drop = FALSE])
  }
  x <- cbind(1e6 + runif(20), 1e-3 * runif(20), 5)
  expect_close(evaluate_kernel(plane_kernel(x), x), tcrossprod(scale(x[, 1:2])) * 20 / 19 / 3)
})

test_that("the correlation between levels is learnt, and helps", {
  withr::local_seed(2)
  data <- materials(60)
  new <- materials(300)
  fit <- coregp(y ~ x + material, data)
  correlation <- level_correlation(fit)$material$term1
  expect_gt(correlation["iron", "steel"], 0.8)
  expect_lt(correlation["iron", "wax"], -0.7)
  apart <- lapply(split(data, data$material), function(own) coregp(y ~ x, own))
  alone <- unsplit(Map(mean_at, apart, split(new, new$material)), new$material)
  p <- predict(fit, new)
  expect_lt(mean((p$mean - new$truth)^2), mean((alone - new$truth)^2))
  expect_gt(mean(p$lower < new$y & new$y < p$upper), 0.9)
  expect_identical(
    mean_at(update(fit, data = transform(data, material = factor(material))), new),
    p$mean
  )
  expect_s3_class(plot(fit, at = list(material = "wax")), "ggplot")
  expect_output(print(summary(fit)), "material effects")
})

test_that("alike levels are found wherever the odd one stands", {
  withr::local_seed(6)
  for (odd in c(1, 3, 7)) {
    data <- data.frame(x = runif(140), level = letters[1:7])
    is_odd <- data$level == letters[odd]
    data$y <- ifelse(is_odd, cos(9 * data$x), sin(6 * data$x)) + rnorm(140, sd = 0.1)
    fit <- coregp(y ~ x + level, data, control = list(evaluations = 0))
    correlation <- level_correlation(fit)$level$term1
    expect_gt(min(correlation[-odd, -odd]), 0.9)
    error <- function(fit) sd(mean_at(fit, data)[is_odd] - cos(9 * data$x[is_odd]))
    expect_lt(error(fit), 1.5 * error(coregp(y ~ x, data[is_odd, ])))
  }
})

test_that("several factors work at once, for a simulator and on the approximate solver", {
  withr::local_seed(3)
  data <- transform(materials(160, 0), size = sample(1:2, 160, TRUE))
  data$y <- data$y + data$size * data$x
  fit <- coregp(y ~ x + material + factor(size), data[1:80, ], deterministic = TRUE)
  expect_named(level_correlation(fit), c("material", "factor(size)"))
  expect_close(mean_at(fit, data[-(1:80), ]), data$y[-(1:80)], 0.05)
  noisy <- plug_in_fit(y ~ x + material, materials(500))
  expect_close(mean_at(refit_at(noisy, solver = "vecchia"), data), mean_at(noisy, data), 0.02)
})

test_that("a factor multiplies only the summands that depend on it", {
  withr::local_seed(4)
  data <- materials(30)
  kernel <- select_dimensions(rbf_kernel(), "x") + select_dimensions(rbf_kernel(), "material")
  fit <- coregp(y ~ x + material, data, kernel = kernel)
  grid <- expand.grid(x = c(0.2, 0.6), material = c("iron", "wax"))
  expect_close(sum(c(1, -1, -1, 1) * mean_at(fit, grid)), 0, 1e-9, scale = 1)
})

test_that("factors that cannot be inputs are refused", {
  withr::local_seed(5)
  data <- transform(
    materials(40),
    id = paste0("p", 1:40),
    one = "a",
    day = format(Sys.Date() + 1:4)
  )
  expect_refusal(coregp(y ~ x + id, data), "40 levels.*`group`")
  expect_refusal(coregp(y ~ x + one, data), "only one level")
  expect_refusal(coregp(y ~ x + day, data), "as.Date")
  expect_refusal(coregp(y ~ x + day, transform(data, day = factor(day))), "as.Date")
  fit <- plug_in_fit(y ~ x + material, data)
  expect_refusal(predict(fit, data.frame(x = 1, material = "Iron")), "Did you mean .iron")
  expect_refusal(predict(fit, data, derivative = "material"), "needs numbers")
  expect_true(is.na(mean_at(fit, data.frame(x = 1, material = NA))))
  expect_refusal(level_correlation(plug_in_fit(y ~ x, data)), "no factor")
})

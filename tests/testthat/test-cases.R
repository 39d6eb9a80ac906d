# Small inputs on which other packages have failed their users.

f_solvers <- c("dense", "kronecker", "vecchia")
f_new <- cbind(c(0, 1, 0, 1), c(1, 1, 2, 2))
f_new_frame <- data.frame(x = c(0, 1))

test_that("a bad output index is named, with the range", {
  for (index in c(0, -1, 1.5, 3, NA)) {
    pattern <- paste0("index ", index, " .*1\\.\\.2")
    expect_refusal(f_matrix_fit(replace(f_x, 6, index)), pattern)
    expect_refusal(predict(f_matrix_fit(), cbind(0, index)), pattern)
    expect_refusal(evaluate_kernel(coregionalization_kernel(2), index), pattern)
  }
})

test_that("model F has its known values in any order, form and solver", {
  wide <- data.frame(x = c(0, 1), y1 = c(1, 2), y2 = c(0.5, NA))
  for (solver in f_solvers) {
    fits <- list(
      f_matrix_fit(f_x[c(3, 2, 1), ], f_y[c(3, 2, 1)], solver = solver),
      f_frame_fit(f_long[c(2, 3, 1), ], solver = solver),
      f_frame_fit(wide, cbind(y1, y2) ~ x, NULL, solver = solver)
    )
    for (fit in fits) {
      new <- if (inherits(fit$frame, "coregp_matrix_frame")) f_new else f_new_frame
      predicted <- predict(fit, new, type = "latent")
      expect_digits(logLik(fit), -3.806871)
      expect_digits(predicted$mean, c(1.003599, 1.980275, 0.493329, 0.922656))
      expect_identical(as.character(predicted$output), c("y1", "y1", "y2", "y2"))
      expect_digits(log_predictive_density(fit, new, c(NA, NA, NA, 1)), -0.118930)
      expect_digits(
        predict_covariance(fit, new)[c(2, 4), c(2, 4)],
        c(0.019859, 0.004462, 0.004462, 0.195819)
      )
      first <- function(by) subset(cross_validate(fit, by)$predictions, observed == 1)$sd^2 - 0.01
      expect_digits(c(first("value"), first("site")), c(0.451046, 0.698978))
    }
  }
  expect_digits(
    log_predictive_density(f_frame_fit(), data.frame(x = 1, output = "y2", y = 1)),
    -0.118930
  )
})

test_that("an output with no data is predicted from the others, but not estimated", {
  wide <- data.frame(x = c(0, 1), y1 = c(1, 2), y2 = NA)
  for (solver in f_solvers) {
    predicted <- rbind(
      predict(f_matrix_fit(f_x[1:2, ], f_y[1:2], solver = solver), cbind(1, 2), type = "latent"),
      predict(
        f_frame_fit(wide, cbind(y1, y2) ~ x, NULL, solver = solver),
        data.frame(x = 1),
        "y2",
        "latent"
      )
    )
    expect_digits(c(predicted$mean, predicted$sd^2), rep(c(0.900122, 0.224764), each = 2))
  }
  expect_warning(
    gp_fit(f_x[1:2, ], f_y[1:2], f_kernel()),
    "\"y2\".*cannot be estimated",
    class = "coregp_warning"
  )
  expect_refusal(plug_in_fit(cbind(y1, y2) ~ x, wide), "\"y2\".*cannot be estimated")
})

test_that("known variances and replicates are data", {
  for (solver in c("dense", "vecchia")) {
    known <- c(0, 0.24, 0)
    expect_digits(
      predict(
        f_matrix_fit(known_variance = known, solver = solver),
        cbind(1, 1:2),
        type = "latent"
      )$sd^2,
      c(0.184138, 0.191512)
    )
    fit <- f_frame_fit(cbind(f_long, known), known_variance = "known", solver = solver)
    expect_digits(predict(fit, data.frame(x = 1), type = "latent")$sd^2, c(0.184138, 0.191512))
    twice <- predict(
      f_matrix_fit(cbind(0, c(1, 1)), c(1, 3), solver = solver),
      cbind(0, 1),
      type = "latent"
    )
    expect_digits(c(twice$mean, twice$sd^2), c(1.990950, 0.004977))
  }
})

test_that("a constant output, or one with one value, is named", {
  data <- air()[1:30, ]
  data$flat <- 7
  data$single <- c(3, rep(NA, 29))
  expect_refusal(plug_in_fit(cbind(Temp, flat) ~ day, data), "\"flat\" is constant")
  expect_refusal(plug_in_fit(cbind(Temp, single) ~ day, data), "\"single\" has only one value")
  stacked <- gp_stack_outputs(data$day, data[c("Wind", "flat")])
  expect_warning(
    fit <- gp_fit(stacked$x, stacked$y, icm(matern32_kernel(), coregionalization_kernel(2))),
    "\"flat\""
  )
  expect_digits(predict(fit, cbind(10.5, 2))$mean, 7, 3)
})

test_that("a row's prediction does not depend on the other rows", {
  data <- transform(air(), month = month.name[Month])
  for (solver in all_solvers) {
    fit <- plug_in_fit(
      cbind(Wind, Temp) ~ scale(day),
      data,
      mean = ~ month + poly(Day, 2),
      solver = solver,
      optimize = FALSE
    )
    expect_close(predict(fit, data[100, ])[-(1:2)], predict(fit, data)[c(100, 253), -(1:2)], 1e-10)
  }
})

test_that("a log transform is undone correctly", {
  # Far from the data, the latent mean is the offset and its variance is the prior's.
  data <- data.frame(x = 0, y = 1, level = 5)
  start <- c(length_scale = 1, kappa = 0.4, noise = 0.1)
  fit <- plug_in_fit(log(y) ~ x, data, mean = ~ 0 + offset(level), start = start, optimize = FALSE)
  predicted <- predict(fit, data.frame(x = 1e3, level = 5))
  expect_digits(predicted[c("median", "mean", "sd")], c(148.413, 190.566, 153.488), 3)
})

test_that("a change of units gives the same fit", {
  for (solver in all_solvers) {
    data <- air()[1:60, ]
    fit_to <- function(data) {
      plug_in_fit(cbind(Ozone, Temp) ~ day, data, solver = solver, method = "ML")
    }
    fit <- fit_to(data)
    for (change in list(c(1000, 0, 1e-5), c(1e-6, 0, 86400), c(1, 1e6, 1))) {
      other <- fit_to(transform(data, Temp = Temp * change[1] + change[2], day = day * change[3]))
      expect_close(logLik(other) + 60 * log(change[1]), logLik(fit), 1e-7)
      expect_close(
        (predict(other, outputs = "Temp")$mean - change[2]) / change[1],
        predict(fit, outputs = "Temp")$mean,
        1e-5
      )
      expect_close(coef(other)[1] / change[3], coef(fit)[1], 1e-3)
    }
  }
  stacked <- stacked_sines()
  for (factor in c(1e3, 1e-6)) {
    y <- stacked$y * c(1, factor)[stacked$x[, 2]]
    x <- stacked$x * rep(c(factor, 1), each = 150)
    fit <- gp_fit(x, y, icm(matern32_kernel(), coregionalization_kernel(2)))
    expect_digits(logLik(fit) + 50 * log(factor), 225.66208, 4)
  }
})

test_that("a misspelt name gets a suggestion", {
  fit <- f_frame_fit()
  expect_refusal(predict(fit, new_data = f_new_frame), "Did you mean \"newdata\"")
  expect_refusal(predict(fit, outputs = "Y2"), "Did you mean \"y2\"")
  expect_refusal(predict(fit, type = "latnet"), "Did you mean \"latent\"")
  expect_refusal(simulate(fit, nsims = 2), "Did you mean \"nsim\"")
  expect_refusal(update(fit, rnak = 1), "Did you mean \"rank\"")
  expect_refusal(update(fit, start = c("noise[y3]" = 1)), "Did you mean \"noise\\[y1\\]\"")
  expect_refusal(gp_fit(f_x, f_y, f_kernel(), optimise = FALSE), "Did you mean \"optimize\"")
  expect_refusal(plug_in_fit(y ~ xx, f_long, "output"), "Did you mean \"x\"")
  expect_refusal(auto_coregp(y ~ x, f_long, "output", kernal = 1), "Did you mean \"kernel\"")
  expect_refusal(coregp_control(max_iter_ations = 1), "Did you mean \"max_iterations\"")
})

test_that("outputs that are exact multiples converge with a correlation of one", {
  withr::local_seed(1)
  data <- data.frame(x = runif(40, 0, 6))
  for (noise in c(0, 0.1)) {
    for (solver in all_solvers) {
      data$a <- sin(data$x) + rnorm(40, sd = noise)
      data$b <- -3 * data$a
      fit <- plug_in_fit(cbind(a, b) ~ x, data, solver = solver)
      correlation <- output_correlation(fit)
      expect_true(fit$converged)
      expect_digits(correlation[c("estimate", "lower")], c(-1, -1), 3)
      expect_lt(correlation$upper, -0.99)
      expect_close(
        predict(fit, data.frame(x = 3), "b")$mean,
        -3 * predict(fit, data.frame(x = 3), "a")$mean,
        1e-4
      )
    }
  }
})

test_that("a fit on the edge of singularity repeats exactly, and opens on any processor", {
  for (seed in 1:3) {
    data <- data.frame(x = withr::with_seed(seed, runif(40, 0, 6)))
    data <- transform(data, a = sin(x), b = -3 * sin(x))
    for (solver in all_solvers) {
      fit <- plug_in_fit(cbind(a, b) ~ x, data, solver = solver)
      expect_identical(coef(update(fit)), coef(fit))
      for (instructions in instruction_sets) {
        withr::local_options(coregp.dispatch = instructions)
        forget_engine()
        expect_close(predict(fit, data.frame(x = 3))$mean, c(1, -3) * sin(3), 0.01, scale = 1)
      }
    }
  }
})

test_that("a fit opens where rounding has left its covariance just singular", {
  fit <- gp_fit(c(0, 1e-6), c(1, 1), rbf_kernel(), gaussian_likelihood(0), optimize = FALSE)
  fit$kernel <- rbf_kernel(length_scale = 100)
  expect_close(predict(fit, 100)$mean, exp(-0.5), 1e-6)
})

test_that("noise-free smooth data are interpolated", {
  x <- seq(0, 1, length.out = 500)
  new <- seq(0.001, 0.999, length.out = 101)
  for (kernel in list(rbf_kernel(), matern52_kernel())) {
    for (variance in list(NULL, 0)) {
      fit <- gp_fit(x, sin(6 * x), kernel, gaussian_likelihood(variance))
      predicted <- predict(fit, new)
      expect_true(fit$converged)
      expect_close(predicted$mean, sin(6 * new), 1e-4)
      expect_true(all(predicted$sd >= 0 & predicted$sd < 1e-2))
    }
  }
  fit <- gp_fit(x, sin(6 * x), rbf_kernel(4, 0.3), gaussian_likelihood(0), optimize = FALSE)
  expect_true(fit$jitter > 0 && fit$jitter < 4e-10)
  expect_output(print(fit), "Jitter")
})

# A mixture is checked against plug-in fits at its components' values, combined naively.

# The fit with a mixture of K sets of values around its own, and the plug-in fit of each.
hand_mixed <- function(fit, n_components = 3, spread = 0.5) {
  values <- parameter_values(fit)
  free <- !fit$parameters$held
  values <- values * exp(free * spread * matrix(rnorm(length(free) * n_components), length(free)))
  is_df <- fit$parameters$kind == "df"
  values[is_df, ] <- 4 + values[is_df, ]
  weights <- proportions(runif(n_components, 0.5, 1))
  parts <- lapply(seq_len(n_components), function(k) {
    update(fit, start = rlang::set_names(values[, k], fit$parameters$label), optimize = FALSE)
  })
  fit$posterior$mixture <- list(values = values, weights = weights)
  list(
    fit = fit,
    parts = parts,
    weights = weights,
    # The weighted mean of f(plug-in fit).
    mean = function(f) Reduce(`+`, Map(function(part, weight) weight * f(part), parts, weights))
  )
}

# nolint start: object_usage_linter.
air_mixture <- function(formula = cbind(Ozone, Temp) ~ day, n_components = 3, ...) {
  kernel <- list(matern32_kernel(), white_noise_kernel())
  hand_mixed(
    plug_in_fit(formula, air()[1:40, ], kernel = kernel, optimize = FALSE, ...),
    n_components
  )
}
# nolint end

# The plug-in fits' mean probability of being above each row's own limit.
mixed_exceedance <- function(mixed, new, output, limits, ...) {
  vapply(
    seq_along(limits),
    function(i) {
      mixed$mean(function(part) {
        predict(part, new[i, , drop = FALSE], output, threshold = limits[i], ...)$exceedance
      })
    },
    1
  )
}

new_days <- data.frame(day = c(5, 26.5, 60), field = 1)

test_that("a linear output has the exact moments, covariance and quantiles of the mixture", {
  withr::local_seed(1)
  for (solver in c("dense", "state_space")) {
    mixed <- air_mixture(solver = solver)
    for (type in c("response", "latent")) {
      means <- function(part) predict(part, new_days, type = type)$mean
      centre <- mixed$mean(means)
      covariance <- mixed$mean(function(part) {
        predict_covariance(part, new_days, type = type) + tcrossprod(means(part) - centre)
      })
      predicted <- predict(mixed$fit, new_days, type = type, threshold = 50)
      expect_close(predicted$mean, centre)
      expect_close(predicted$sd^2, diag(covariance))
      expect_close(predict_covariance(mixed$fit, new_days, type = type), covariance)
      expect_close(
        predicted$exceedance[1:3],
        mixed_exceedance(mixed, new_days, "Ozone", rep(50, 3), type = type)
      )
      above <- function(name) {
        mixed_exceedance(mixed, new_days, 1, predicted[1:3, name], type = type)
      }
      expect_close(lapply(c("lower", "median", "upper"), above), rep(c(39, 20, 1) / 40, each = 3))

      average <- function(fit, ...) predict(fit, new_days, 1, type, average_by = "field", ...)
      expect_close(average(mixed$fit)$sd^2, mean(covariance[1:3, 1:3]))
      upper <- average(mixed$fit)$upper
      expect_close(mixed$mean(function(part) average(part, threshold = upper)$exceedance), 0.025)
    }
  }
})

test_that("a mixture of one is the plug-in fit at its values", {
  withr::local_seed(2)
  mixed <- air_mixture(cbind(log(Ozone), sqrt(Temp)) ~ day, 1)
  results <- lapply(list(mixed$fit, mixed$parts[[1]]), function(fit) {
    list(
      predict(fit, new_days, type = "expected", average_by = "field")[-(1:2)],
      simulate(fit, 2, 1, new_days),
      residuals(fit, "pearson"),
      cross_validate(fit)$scores[-1],
      next_observations(fit, new_days, 1)$score
    )
  })
  expect_equal(results[[1]], results[[2]], tolerance = 1e-8)
})

test_that("through a transform, moments are the matched normal's and probabilities the mixture's", {
  withr::local_seed(3)
  mixed <- air_mixture(cbind(log(Ozone), sqrt(Temp)) ~ day)
  # On the log scale a response is normal, with its median as the mean.
  centre <- function(part) log(predict(part, new_days, 1)$median)
  mean <- mixed$mean(centre)
  variance <- mixed$mean(function(part) {
    diag(predict_covariance(part, new_days, 1)) + (centre(part) - mean)^2
  })
  predicted <- predict(mixed$fit, new_days, 1)
  expect_close(predicted$mean, exp(mean + variance / 2))
  expect_close(predicted$sd, predicted$mean * sqrt(expm1(variance)))
  expect_close(
    fitted(mixed$fit)[1],
    predict(mixed$fit, data.frame(day = 1), 1, type = "expected")$mean
  )
  for (type in c("response", "expected")) {
    for (output in 1:2) {
      upper <- predict(mixed$fit, new_days, output, type)$upper
      above <- mixed_exceedance(mixed, new_days, output, upper, type = type)
      expect_close(above, rep(0.025, 3), if (output == 2 && type == "expected") 1e-3 else 1e-6)
    }
  }
})

test_that("densities, draws and scores of candidates come from the mixture", {
  withr::local_seed(4)
  mixed <- air_mixture()
  y <- c(10, 60, 200, 60, 70, NA)
  expect_close(
    log_predictive_density(mixed$fit, new_days, y),
    log(mixed$mean(function(part) exp(log_predictive_density(part, new_days, y))))
  )
  covariance <- predict_covariance(mixed$fit, new_days)
  predicted <- predict(mixed$fit, new_days)
  draws <- as.matrix(simulate(mixed$fit, 20000, 1, new_days))
  expect_close(cov(t(draws)) / tcrossprod(predicted$sd), cov2cor(covariance), 0.04)
  expect_close(rowMeans(draws > predicted$upper), rep(0.025, 6), 0.15)

  region <- data.frame(day = c(20, 45))
  both <- rbind(cbind(region, output = "Ozone"), data.frame(day = 44, output = "Temp"))
  latent <- predict_covariance(mixed$fit, both, type = "latent")
  expect_close(
    next_observations(mixed$fit, both[3, ], "Ozone", region = region)$reduction,
    mean(latent[1:2, 3]^2) / predict(mixed$fit, both[3, ])$sd^2
  )
})

test_that("held-out values take a weight for each observation and component", {
  withr::local_seed(5)
  mixed <- air_mixture()
  rows <- mixed$fit$model$observations
  latent <- new_mixture(lapply(1:3, function(k) {
    call_engine(mixed$fit, cpp_leave_out, seq_along(rows$row), component = k)
  }))
  latent$weight <- proportions(matrix(runif(length(latent$mean)), ncol = 3), 1)
  columns <- held_out_columns(mixed$fit, rows, latent, 0.9)
  each <- lapply(mixed$parts, function(part) cross_validate(part)$predictions)
  mix <- function(f) rowSums(latent$weight * vapply(each, f, rows$observed))
  expect_close(columns$log_density, log(mix(function(own) exp(own$log_density))))
  expect_close(columns$sd^2, mix(function(own) own$sd^2 + (own$mean - columns$mean)^2))
  expect_close(mix(function(own) pnorm(columns$lower, own$mean, own$sd)), 0.05 + 0 * rows$row)
})

test_that("variational components settle at their own values, whatever the cache holds", {
  withr::local_seed(6)
  data <- data.frame(x = 1:30)
  f <- sin(data$x / 3)
  data <- cbind(
    data,
    t = f + 0.3 * rt(30, 4),
    yes = runif(30) < plogis(2 * f),
    count = rnbinom(30, 3, mu = exp(3 + f))
  )
  fit <- plug_in_fit(
    cbind(t, yes, count) ~ x,
    data,
    kernel = list(matern32_kernel(), white_noise_kernel()),
    rank = 1,
    likelihood = list(
      student_t_likelihood(),
      bernoulli_likelihood(),
      negative_binomial_likelihood()
    ),
    optimize = FALSE
  )
  mixed <- hand_mixed(fit, 12, 0.3)
  new <- data.frame(x = c(7.5, 40))
  predicted <- predict(mixed$fit, new, threshold = c(1, 0, 30))
  expect_digits(
    predicted$exceedance,
    mixed$mean(function(part) predict(part, new, threshold = c(1, 0, 30))$exceedance),
    5
  )
  expect_close(
    predicted$sd[1:2]^2,
    mixed$mean(function(part) with(predict(part, new, 1), sd^2 + (mean - predicted$mean[1:2])^2)),
    1e-5
  )
  # Alike components are merged for these quantiles, and the logit's scatter is matched closely.
  expect_digits(mixed_exceedance(mixed, new, "t", predicted$upper[1:2]), c(0.025, 0.025), 3)
  upper <- predicted$upper[5:6]
  expect_true(all(mixed_exceedance(mixed, new, "count", upper) < 0.026))
  expect_true(all(mixed_exceedance(mixed, new, "count", upper - 1) > 0.024))
  lower <- predict(mixed$fit, new, "yes", "expected")$lower
  expect_digits(mixed_exceedance(mixed, new, "yes", lower, type = "expected"), c(0.975, 0.975), 3)

  # With room for one engine at a time, or a few, the bits are the same.
  bytes <- cpp_solver_costs(resumed_engine(fit), core_settings())[[fit$solver]]$bytes
  for (room in c(0.5, 3.5)) {
    mixed$fit$control$memory_limit <- room * bytes / component_memory_share
    expect_identical(predict(mixed$fit, new, threshold = c(1, 0, 30)), predicted)
    expect_length(Filter(Negate(is.null), cache$components), max(1, floor(room)))
  }
})

test_that("quantiles of normal mixtures hold where components are far apart or have no variance", {
  withr::local_seed(7)
  latent <- list(
    mean = matrix(rnorm(1800, sd = c(0.1, 1, 100)), ncol = 3),
    variance = matrix(exp(rnorm(1800, sd = 4)), ncol = 3),
    weight = proportions(matrix(rexp(1800)^3, ncol = 3), 1)
  )
  result <- summarize_normals(latent, 1 - 1e-6, NULL, list(threads = 2L))
  tail <- function(at, ...) {
    rowSums(latent$weight * pnorm(at, latent$mean, sqrt(latent$variance), ...))
  }
  expect_close(tail(result$median), rep(0.5, 600))
  expect_close(c(tail(result$lower), tail(result$upper, FALSE)), rep(5e-7, 1200), 1e-6)
  atoms <- list(mean = cbind(c(1, NA), 2), variance = diag(0, 2), weight = cbind(c(0.3, 0.3), 0.7))
  expect_equal(
    summarize_normals(atoms, 0.9, 1.5, NULL)[c("lower", "median", "exceedance")],
    list(lower = c(1, NA), median = c(2, NA), exceedance = c(0.7, NA))
  )
})

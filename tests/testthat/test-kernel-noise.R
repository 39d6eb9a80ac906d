by_id <- function() select_dimensions(white_noise_kernel(), "id")

subjects <- function() {
  data <- expand.grid(t = 1:5, id = 1:30)
  level <- rnorm(30)[data$id]
  transform(data, a = level + rnorm(150, sd = 0.2), b = -level + rnorm(150, sd = 0.2))
}

test_that("white noise is noise only as a term of its own over all the inputs", {
  withr::local_seed(1)
  data <- subjects()
  white <- white_noise_kernel()
  noise_of <- function(kernel) {
    fit <- plug_in_fit(a ~ t + id, data, kernel = list(rbf_kernel(), kernel), optimize = FALSE)
    list(terms = noise_terms(fit), has_replicates = !is.null(fit$model$replicate_column))
  }
  for (kernel in list(white, select_dimensions(white, c("id", "t")), sum_kernel(white))) {
    expect_identical(noise_of(kernel), list(terms = "term2", has_replicates = TRUE))
  }
  for (kernel in list(by_id(), white * rbf_kernel(), (white + linear_kernel()) * rbf_kernel())) {
    expect_identical(noise_of(kernel), list(terms = character(), has_replicates = FALSE))
  }
  # The nugget is noise, but it shares its term with signal.
  expect_identical(noise_of(white + by_id()), list(terms = character(), has_replicates = TRUE))
})

test_that("white noise on one input is a random effect, whose variance is estimated", {
  withr::local_seed(2)
  data <- subjects()
  fit <- plug_in_fit(a ~ t + id, data, kernel = by_id(), method = "REML")
  # REML on a balanced design gives the estimates of the analysis of variance.
  squares <- stats::anova(stats::lm(a ~ factor(id), data))[["Mean Sq"]]
  expect_close(coregionalization_matrix(fit), (squares[1] - squares[2]) / 5, 1e-3)
  expect_close(noise_variance(fit), squares[2], 1e-3)
  effects <- (1 - squares[2] / squares[1]) * (stats::ave(data$a, data$id) - mean(data$a))
  expect_close(predict(fit, data, type = "latent")$mean, mean(data$a) + effects, 1e-4)

  correlation <- output_correlation(plug_in_fit(cbind(a, b) ~ t + id, data, kernel = by_id()))
  expect_true(all(is.finite(correlation$estimate)))
  expect_lt(correlation$estimate[1], -0.95)
})

test_that("the signal keeps white noise in a product, and leaves out a nugget beside it", {
  withr::local_seed(3)
  data <- subjects()[1:40, ]
  curves <- by_id() * select_dimensions(matern32_kernel(length_scale = 2), "t")
  new <- data.frame(t = c(1, 2.5, 3), id = c(2, 2, 99))
  signal <- function(x, y) {
    outer(x$id, y$id, "==") * oracle_kernel(matern32_kernel(1, 2), cbind(x$t), cbind(y$t))
  }
  s <- signal(data, data) + diag(0.3 + 0.1, 40)
  truth <- oracle_kriging(s, data$a, signal(new, data), signal(new, new))
  for (solver in c("dense", "kronecker", "vecchia")) {
    fit <- plug_in_fit(
      a ~ t + id,
      data,
      kernel = list(curves, white_noise_kernel()),
      mean = ~0,
      start = c("term1.kappa[a]" = 1, "term2.kappa[a]" = 0.3, noise = 0.1),
      optimize = FALSE,
      solver = solver
    )
    expect_close(predict(fit, new, type = "latent")$mean, truth$mean)
    expect_close(predict_covariance(fit, new, type = "latent"), truth$covariance)
  }
})

test_that("a delay moves white noise on other inputs, but none along its own", {
  withr::local_seed(4)
  in_time <- select_dimensions(matern32_kernel(), "t")
  kernel <- list(by_id() * in_time, select_dimensions(white_noise_kernel(), "t"))
  fit <- plug_in_fit(
    cbind(a, b) ~ t + id,
    subjects(),
    kernel = kernel,
    delay = "t",
    optimize = FALSE
  )
  expect_identical(
    kernel_formula(fit$kernel),
    "delay(white_noise * matern32 * B(rank 1)) + white_noise * B(rank 1)"
  )
})

test_that("a fit in format 1, in which all white noise was noise, predicts as it did", {
  for (case in readRDS(test_path("fixtures", "format-1-white-noise.rds"))) {
    for (type in names(case$predicted)) {
      predicted <- predict(case$fit, case$new, type = type)
      expect_close(predicted[c("mean", "sd")], case$predicted[[type]], 1e-6, scale = 1)
    }
  }
})

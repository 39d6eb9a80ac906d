test_that("weighted means and totals have the moments of the joint covariance", {
  withr::local_seed(1)
  data <- data.frame(x = 1:60, z = sin(1:60 / 6) + rnorm(60, sd = 0.2))
  data <- transform(data, count = rpois(60, exp(1 + z)), yes = runif(60) < plogis(2 * z))
  likelihood <- list(gaussian_likelihood(), poisson_likelihood(), bernoulli_likelihood())
  fit <- plug_in_fit(cbind(z, count, yes) ~ x, data, likelihood = likelihood)
  new <- data.frame(
    x = c(3, 9, 20, 40, 62, 70),
    part = c(1, 1, 1, 2, 2, 3),
    area = c(2, 0, 5, 1, 1, 7)
  )
  weights <- kronecker(diag(3), t(outer(new$part, 1:3, "==") * new$area))
  for (type in prediction_types) {
    total <- predict(fit, new, type = type, average_by = "part", total = TRUE, weights = "area")
    expect_close(total$mean, weights %*% predict(fit, new, type = type)$mean)
    covariance <- predict_covariance(fit, new, type = type)
    expect_close(total$sd, sqrt(diag(weights %*% covariance %*% t(weights))), 1e-5)
    average <- predict(fit, new, type = type, average_by = "part", weights = "area")
    expect_close(average[c("mean", "upper")] * c(7, 2, 7), total[c("mean", "upper")])
  }
  total <- predict(
    fit,
    new,
    "z",
    threshold = 1,
    average_by = "part",
    total = TRUE,
    weights = "area"
  )
  expect_close(total$exceedance, pnorm(1, total$mean, total$sd, lower.tail = FALSE))
  expect_close(predict(fit, new, "count", total = TRUE)$mean, sum(predict(fit, new, "count")$mean))

  # So many rows have their pairs sampled.
  grid <- data.frame(x = seq(0, 70, length.out = 2400), area = rep(c(0.1, 3), each = 1200))
  coarse <- transform(grid[seq(5, 2400, by = 10), ], area = 10 * area)
  totals <- lapply(
    list(grid, coarse),
    predict,
    object = fit,
    outputs = 1:2,
    type = "expected",
    total = TRUE,
    weights = "area"
  )
  expect_close(totals[[1]]$sd / totals[[2]]$sd, c(1, 1), 0.03)

  expect_refusal(predict(fit, new, weights = "aera"), "aera")
  expect_refusal(predict(fit, transform(new, area = -area), weights = "area"), "0 or above")
  expect_refusal(predict(fit, new, weights = 1:6), "name of a column")
})

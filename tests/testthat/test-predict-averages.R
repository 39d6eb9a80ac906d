test_that("averages of a few counts or yes/no values agree with draws", {
  withr::local_seed(1)
  data <- data.frame(t = seq(0, 10, length.out = 60))
  data$count <- stats::rnbinom(60, 3, mu = exp(0.5 + sin(data$t)))
  data$yes <- stats::runif(60) < stats::plogis(3 * sin(data$t))
  new <- data.frame(t = c(2, 4.7, 4.8, 1.5, 4.5, 7.7, 8), group = c(1, 2, 2, 3, 3, 3, 3))
  for (fit in list(
    plug_in_fit(count ~ t, data, likelihood = poisson_likelihood()),
    plug_in_fit(count ~ t, data, likelihood = negative_binomial_likelihood(3), fixed = "size"),
    plug_in_fit(yes ~ t, data, likelihood = bernoulli_likelihood())
  )) {
    draws <- rowsum(as.matrix(simulate(fit, 10000, 1, new)), new$group) / c(1, 2, 4)
    for (threshold in c(0, 0.5, 0.8)) {
      averages <- predict(fit, new, threshold = threshold, average_by = "group")
      expect_close(averages$exceedance, rowMeans(draws > threshold), 0.025, scale = 1)
    }
    for (name in c("lower", "median", "upper")) {
      p <- c(lower = 0.025, median = 0.5, upper = 0.975)[[name]]
      expect_true(all(rowMeans(draws < averages[[name]]) < p + 0.015))
      expect_true(all(rowMeans(draws <= averages[[name]]) > p - 0.015))
    }
  }
})

test_that("the total of many independent yes/no values is binomial", {
  for (n in c(40, 400)) {
    total <- list(mean = n / 20, variance = n / 20 * 0.95, means = rep(0.05, n))
    result <- summarize_binary_total(total, 0.95, 3)
    expect_close(result[1:3], stats::qbinom(c(0.5, 0.025, 0.975), n, 0.05))
    expect_close(result$exceedance, stats::pbinom(3, n, 0.05, lower.tail = FALSE), 1e-6)
  }
})

test_that("an average does not depend on other groups, and repeats are separate samples", {
  fit <- plug_in_fit(
    cbind(Ozone, Temp) ~ day,
    air()[1:30, ],
    kernel = list(matern32_kernel(), white_noise_kernel()),
    optimize = FALSE
  )
  new <- data.frame(day = c(5, 6, 5, 6, 5), group = c(1, 1, 2, 2, 2))
  averages <- predict(fit, new, "Ozone", average_by = "group")
  expect_close(averages$sd[2]^2, mean(predict_covariance(fit, new[3:5, ], "Ozone")))
  # A second sample on day 5 shares no nugget, so its mean is that of the process.
  second <- predict(fit, new[5, ], "Ozone", "latent")$mean
  expect_close(averages$mean[2], mean(c(predict(fit, new[3:4, ], "Ozone")$mean, second)))
})

test_that("a misspelt column is not a label for a single row", {
  new <- data.frame(x = 1, field = "north")
  expect_refusal(predict(f_frame_fit(), new, average_by = "feild"), "Did you mean .field")
  expect_refusal(predict(f_frame_fit(), new, average_by = ~field), "must name columns")
  expect_identical(predict(f_frame_fit(), new, "y1", average_by = new$field)$group, "north")
})

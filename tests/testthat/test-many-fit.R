curves <- function(n, n_outputs = 120, sd = 0) {
  runs <- data.frame(u = runif(n), v = runif(n))
  times <- seq(0, 6, length.out = n_outputs)
  y <- 2 + exp(-outer(0.1 + runs$v / 3, times)) * cos(outer(1 + runs$u, times))
  runs$y <- y + rnorm(length(y), sd = sd)
  runs
}

covered <- function(table, truth) mean(table$lower <= c(truth) & c(truth) <= table$upper)

test_that("a simulator's curves are interpolated, and predicted with intervals that cover", {
  withr::local_seed(1)
  runs <- curves(30)
  new <- curves(40)
  fit <- coregp(y ~ u + v, runs, deterministic = TRUE)
  expect_s3_class(fit, "coregp_many")
  expect_close(fitted(fit), runs$y, 1e-3)
  p <- predict(fit, new)
  expect_gt(covered(p, new$y + 1e-12), 0.85)
  one <- transform(runs[1:2], y = runs$y[, 90])
  alone <- mean_at(coregp(y ~ u + v, one, deterministic = TRUE), new) - new$y[, 90]
  expect_lt(sd(p$mean[p$output == "y90"] - new$y[, 90]), 2 * sd(alone))
  # The first output is constant.
  expect_close(p[p$output == "y1", c("mean", "sd")], rep(c(3, 0), each = 40))
})

test_that("each group is kriged as a naive separable model is", {
  withr::local_seed(2)
  runs <- curves(25, sd = 0.05)
  new <- curves(3)
  fit <- coregp(y ~ u + v, runs, mean = ~u)
  scaled <- sweep(residuals(lm(y ~ u, runs)), 2, fit$scales, "/")
  expect_close(tcrossprod(fit$scores, fit$loadings), scaled)
  expect_close(crossprod(fit$loadings), diag(ncol(fit$loadings)))
  mean <- covariance <- 0
  x <- cbind(as.matrix(runs[1:2]), 1)
  at <- cbind(as.matrix(new[1:2]), 1)
  for (group in fit$groups) {
    k <- function(a, b) oracle_kernel(group$fit$kernel, a, b)
    s <- k(x, x) + diag(noise_variance(group$fit), 25)
    y <- tcrossprod(fit$scores[, group$columns], fit$scales * fit$loadings[, group$columns])
    krige <- function(y) {
      oracle_kriging(s, y, k(at, x), k(at, at), cbind(1, runs$u), cbind(1, new$u))
    }
    is_last <- group$columns[1] > fit$rank
    errors <- y - cbind(1, runs$u) %*% matrix(krige(y)$beta, 2)
    between <- crossprod(errors, solve(s, errors)) / (23 - is_last * fit$rank)
    sites <- krige(y)$covariance + diag(noise_variance(group$fit), 3)
    if (is_last) {
      leading <- fit$scores[, seq_len(fit$rank)]
      ahead <- (matrix(mean, 3) %*% (fit$loadings / fit$scales))[, seq_len(fit$rank)]
      sites <- sites + noise_variance(group$fit) * ahead %*% solve(crossprod(leading), t(ahead))
    }
    mean <- mean + krige(y)$mean
    covariance <- covariance + between %x% sites
  }
  mean <- mean + c(predict(lm(y ~ u, runs), new))
  p <- predict(fit, new, threshold = 2)
  expect_close(p$mean, mean)
  expect_close(p$sd^2, diag(covariance))
  expect_close(p$exceedance, pnorm(2, mean, sqrt(diag(covariance)), lower.tail = FALSE))
  expect_close(predict_covariance(fit, new), covariance)
  expect_close(log_predictive_density(fit, new), dnorm(c(new$y), mean, p$sd, log = TRUE))
  total <- predict(fit, new, c("y7", "y2"), total = TRUE)
  expect_close(total$mean, c(sum(mean[19:21]), sum(mean[4:6])))
  expect_close(total$sd^2, c(sum(covariance[19:21, 19:21]), sum(covariance[4:6, 4:6])))
  draws <- t(simulate(fit, 3000, 1, new, c(30, 31)))
  expect_close(cov(draws), covariance[88:93, 88:93], 0.1)
  expect_close(colMeans(draws), mean[88:93], 0.01)
  named <- predict(fit, transform(new[1:2], output = c("y3", "y1", "y9")))
  expect_close(named$mean, mean[c(7, 2, 27)])
})

test_that("with noise, gaps and a transform, intervals cover", {
  withr::local_seed(3)
  runs <- curves(50, sd = 0.05)
  whole <- exp(runs$y)
  gaps <- sample(length(whole), 500)
  runs$y <- replace(whole, gaps, NA)
  fit <- coregp(log(y) ~ u + v, runs)
  expect_identical(nobs(fit), 5500L)
  expect_close(median(sigma(fit)), 0.05, 0.15)
  expect_close(covered(predict(fit)[gaps, ], whole[gaps]), 0.95, 0.04)
  new <- curves(60)
  # The errors of one fit's outputs go together, so it takes several to measure this.
  latent <- replicate(
    4,
    covered(predict(coregp(y ~ u + v, curves(50, sd = 0.05)), new, type = "latent"), new$y)
  )
  expect_gt(mean(latent), 0.9)
  expect_close(covered(predict(fit, new), exp(new$y + rnorm(7200, sd = 0.05))), 0.95, 0.04)
  expect_close(mean(cross_validate(fit, "site", 3)$scores$coverage), 0.95, 0.05)
})

test_that("the rank is found despite unequal noise, and sparse samples are dropped aloud", {
  withr::local_seed(7)
  data <- data.frame(x = runif(60), z = runif(60))
  signal <- outer(sin(5 * data$x), sin(1:150 / 20)) + outer(data$z, cos(1:150 / 9))
  data$y <- signal + rnorm(9000, sd = 0.1)
  data$y[4, -1] <- NA
  expect_warning(fit <- coregp(y ~ x + z, data), "Dropped 1 observed value in 1 sample")
  expect_identical(fit$rank, 2L)
  expect_identical(nrow(predict(fit, data[0, ])), 0L)
})

test_that("long data, other units and more rows give the same fit", {
  withr::local_seed(4)
  runs <- curves(20, 15)
  new <- curves(4, 15)
  fit <- coregp(y ~ u + v, runs, deterministic = TRUE)
  expected <- mean_at(fit, new)
  long <- data.frame(runs[1:2], step = rep(1:15, each = 20), y = c(runs$y))
  expect_close(mean_at(coregp(y ~ ., long, "step", deterministic = TRUE), new[1:2]), expected, 1e-5)
  runs$y <- runs$y * rep(10^(1:15 - 8), each = 20)
  scaled <- mean_at(update(fit, data = runs), new) / rep(10^(1:15 - 8), each = 4)
  expect_close(scaled, expected, 1e-3)
  expect_close(mean_at(add_observations(fit, new), new), new$y, 1e-3)
  expect_false(inherits(
    update(fit, rank = 1, method = "REML", control = list(max_iterations = 0), optimize = FALSE),
    "coregp_many"
  ))
})

test_that("reports and plots of many outputs are short", {
  withr::local_seed(5)
  runs <- curves(20, 2000)
  fit <- coregp(y ~ u + v, runs, deterministic = TRUE)
  expect_lt(length(capture.output(summary(fit))), 40)
  expect_output(print(fit), "2,000 outputs, from 20 runs")
  expect_close(
    output_correlation(fit, outputs = c(500, 900))$estimate,
    cor(runs$y[, 500], runs$y[, 900]),
    1e-3
  )
  factors <- latent_factors(fit)
  rebuilt <- tcrossprod(matrix(factors$factors$mean, 20), factors$loadings)
  expect_close(rebuilt, scale(runs$y, scale = FALSE), 0.03)
  for (which in c("fit", "factors", "correlation")) {
    expect_s3_class(ggplot2::ggplot_build(plot(fit, which)), "ggplot_built")
  }
  expect_identical(
    auto_coregp(y ~ u + v, runs, deterministic = TRUE, trace = FALSE)$scores,
    fit$scores
  )
  expect_refusal(logLik(fit), "not available for the model of many outputs")
  expect_refusal(predict(replace(fit, "scales", 1), runs), "damaged")
})

test_that("bad grids are refused", {
  withr::local_seed(6)
  runs <- curves(12, 20)
  fit_to <- function(y, rows = 1:12, ...) {
    coregp(y ~ u + v, `$<-`(runs[rows, ], "y", y), deterministic = TRUE, ...)
  }
  expect_refusal(fit_to(replace(runs$y, 30, Inf)), "Output .y3. has the value Inf in row 6")
  expect_refusal(fit_to(replace(runs$y, 30, -9999)), "Output .y3. has -9999 in row 6")
  expect_refusal(fit_to(replace(runs$y, 30, 0), transform = "log"), "y3. has the value 0 in row 6")
  expect_refusal(fit_to(runs$y, c(1:11, 2)), "rows 2 and 12 have the same inputs")
  expect_refusal(fit_to(0 * runs$y), "constant")
  expect_refusal(fit_to(matrix(1, 12, 1001), rank = 2), "over the limit of 1000.*many_outputs")
})

test_that("df counts what the data can tell apart", {
  df <- function(...) {
    attr(
      logLik(coregp(
        cbind(Ozone, Solar.R, Wind, Temp) ~ day,
        air(),
        mean = ~0,
        optimize = FALSE,
        ...
      )),
      "df"
    )
  }
  # A length scale and four noise variances, plus B.
  expect_identical(vapply(0:3, function(rank) df(rank = rank), 1), 5 + c(4, 8, 10, 10))
  expect_identical(df(rank = 1, fixed = c("W", "length_scale")), 8)
  expect_identical(
    df(kernel = list(matern32_kernel(), white_noise_kernel()), rank = c(0, 3)),
    9 + 6
  )
})

test_that("comparisons that are not valid are refused", {
  joint <- coregp(cbind(Ozone, Temp) ~ day, air())
  apart <- update(joint, rank = 0)
  table <- anova(apart, joint)
  expect_identical(row.names(table), c("apart", "joint"))
  expect_equal(
    table[2, "Pr(>Chisq)"],
    stats::pchisq(2 * c(logLik(joint) - logLik(apart)), 1, lower.tail = FALSE)
  )
  sloped <- update(joint, mean = ~ . + Wind)
  expect_refusal(anova(joint, sloped), "REML")
  expect_warning(AIC(joint, sloped), "REML", class = "coregp_warning")
  expect_warning(
    BIC(joint, update(joint, data = transform(air(), Temp = Temp / 2))),
    "different data"
  )
  expect_refusal(anova(joint, update(joint, method = "ML")), "REML and some ML")
  expect_refusal(anova(joint, update(joint, transform = "log")), "AIC")
  expect_identical(anova(update(joint, method = "ML"), update(sloped, method = "ML"))$Df[2], 2)
})

test_that("standard errors come from the curvature of the objective", {
  fit <- coregp(y ~ x, sines(), "output", rank = 0)
  objective <- gp_objective(fit)
  hessian <- stats::optimHess(objective$par, function(par) c(objective$fn(par)))
  names <- names(objective$par)
  expect_close(sqrt(diag(vcov(fit)))[names] / coef(fit)[names], sqrt(diag(solve(-hessian))), 1e-3)
  limits <- confint(fit)
  expect_true(all(
    limits[, 1] < coef(fit) &
      coef(fit) < limits[, 2] &
      (limits[, 1] >= 0 | startsWith(names(coef(fit)), "mean"))
  ))
})

test_that("intervals stay sensible at a boundary", {
  withr::local_seed(3)
  # The true correlation is 1, and output a has no noise.
  results <- replicate(10, {
    data <- data.frame(x = 1:80)
    data$a <- draw_from(oracle_kernel(matern12_kernel(length_scale = 5), cbind(data$x)))
    data$b <- data$a + rnorm(80, sd = 0.5)
    fit <- coregp(cbind(a, b) ~ x, data, kernel = matern12_kernel())
    c(unlist(output_correlation(fit)[4:6]), noise_variance(fit)[1], confint(fit, "noise[a]"))
  })
  expect_gte(sum(results[1, ] > 1 - 1e-6), 2)
  expect_true(all(results[2, ] > 0.5 & results[2, ] < 1 - 1e-5 & results[3, ] <= 1))
  expect_gte(sum(results[3, ] > 1 - 1e-6), 8)
  expect_gte(sum(results[4, ] < 1e-6), 2)
  expect_true(all(results[5, ] >= 0 & results[6, ] > 1e-4 & results[6, ] < 1))
})

test_that("the summary splits each output's variance", {
  result <- summary(f_frame_fit())
  b <- matrix(c(1.1, 0.5, 0.5, 0.45), 2)
  total <- c(1.11, 0.49)
  expect_close(
    result$variance[c("variance", "own", "noise")],
    c(total, 1 / diag(solve(b)) / total, c(0.01, 0.04) / total)
  )
  expect_equal(rowSums(result$variance[c("shared", "own", "noise")]), c(1, 1))

  kernel <- list(matern12_kernel(), matern52_kernel(variance = 4), white_noise_kernel())
  fit <- coregp(cbind(Wind, Temp) ~ day, air(), kernel = kernel)
  b <- coregionalization_matrix(fit)
  correlation <- output_correlation(fit)
  expect_identical(correlation$term, c("term1", "term2", "term3", "total"))
  expect_close(
    correlation$estimate,
    vapply(c(b, list(b[[1]] + 4 * b[[2]])), function(own) stats::cov2cor(own)[1, 2], 1)
  )
  expect_close(
    summary(fit)$noise_correlation$estimate,
    stats::cov2cor(b[[3]] + diag(noise_variance(fit)))[1, 2]
  )
  expect_output(print(summary(fit)), "Correlation between outputs.*Variance.*Length scales.*Trend")
})

test_that("added observations give the fit to all rows", {
  data <- transform(air(), month = month.name[Month])
  fit <- coregp(cbind(log(Ozone), Temp) ~ day, data[1:100, ], mean = ~month)
  grown <- add_observations(fit, data[101:153, c("day", "month", "Ozone", "Temp")])
  expect_equal(predict(grown), predict(refit_at(fit, data = data)))
  expect_identical(attr(logLik(grown), "df"), attr(logLik(fit), "df") + 2)
  expect_close(logLik(update(grown)), logLik(update(fit, data = data)))
  expect_close(
    logLik(add_observations(fit, data[101:153, ], refit = TRUE)),
    logLik(update(grown)),
    1e-6
  )
  expect_warning(
    add_observations(fit, data[100:101, ]),
    "already holds 2 values",
    class = "coregp_warning"
  )

  grown <- add_observations(
    f_matrix_fit(f_x[1:2, ], f_y[1:2]),
    list(x = f_x[3, , drop = FALSE], y = f_y[3])
  )
  expect_digits(c(logLik(grown), logLik(update(grown))), rep(-3.806871, 2))
})

test_that("the tidiers follow broom", {
  fit <- coregp(cbind(Ozone, Temp) ~ day, air())
  expect_named(
    tidy(fit, conf.int = TRUE),
    c("term", "estimate", "std.error", "conf.low", "conf.high")
  )
  expect_identical(glance(fit)$AIC, AIC(fit))
  augmented <- augment(fit)
  expect_identical(augmented$.observed, as.double(c(air()$Ozone, air()$Temp)))
  expect_equal(c(stats::na.omit(augmented$.resid)), residuals(fit))
  expect_equal(fitted(fit) + residuals(fit), c(stats::na.omit(augmented$.observed)))
  expect_false(".resid" %in% names(augment(fit, newdata = data.frame(day = 1))))
})

test_that("progress is shown only when asked for", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  expect_silent(coregp(y ~ x, sines(), "output"))
  expect_output(coregp(y ~ x, sines(), "output", control = coregp_control(progress = TRUE)), "cli-")
})

test_that("the closed form equals brute force", {
  data <- air()[c(1:25, 3:5), ]
  data$variance <- seq(0, 2, length.out = 28)
  fit <- plug_in_fit(
    cbind(log(Ozone), Temp) ~ day,
    data,
    mean = ~Wind,
    known_variance = c(Temp = "variance"),
    kernel = list(matern32_kernel(), white_noise_kernel()),
    solver = "dense",
    optimize = FALSE
  )
  observations <- fit$model$observations
  s <- oracle_kernel(fit$kernel, observations$x) +
    diag(noise_variance(fit)[observations$output] + observations$known_variance)
  design <- stats::model.matrix(
    ~ 0 + output + output:wind,
    list(output = factor(observations$output), wind = data$Wind[observations$row])
  )
  for (arguments in list(list(by = "value"), list(by = "site"), list(folds = data$day %/% 7))) {
    result <- do.call(cross_validate, c(list(fit), arguments))$predictions
    expected <- numeric(nobs(fit))
    for (held in split(seq_along(expected), result$fold)) {
      truth <- oracle_kriging(
        s[-held, -held],
        fit$model$y[-held],
        s[held, -held, drop = FALSE],
        s[held, held],
        design[-held, ],
        design[held, , drop = FALSE]
      )
      expected[held] <- stats::dnorm(
        fit$model$y[held],
        truth$mean,
        sqrt(diag(truth$covariance)),
        log = TRUE
      )
    }
    expect_close(
      result$log_density,
      expected - ifelse(result$output == "Ozone", log(result$observed), 0),
      1e-9
    )
  }
  expect_length(unique(cross_validate(fit, "site")$predictions$fold), 25)
})

test_that("refitting equals fitting each fold by hand, and scores follow from the predictions", {
  data <- air()
  fit <- plug_in_fit(cbind(Wind, Temp) ~ day, data, kernel = matern12_kernel())
  result <- cross_validate(fit, folds = data$day %% 2, refit = TRUE)
  odd <- result$predictions[result$predictions$fold == 1, ]
  expect_close(
    odd$mean,
    predict(update(fit, data = data[data$day %% 2 == 0, ]), data[data$day %% 2 == 1, ])$mean,
    1e-4
  )
  wind <- result$predictions[result$predictions$output == "Wind", ]
  error <- wind$observed - wind$mean
  expect_close(
    result$scores[1, c("rmse", "mae", "nlpd", "coverage")],
    c(
      sqrt(mean(error^2)),
      mean(abs(error)),
      -mean(stats::dnorm(error, 0, wind$sd, TRUE)),
      mean(abs(error) < stats::qnorm(0.975) * wind$sd)
    )
  )
})

test_that("independent scores are those of each output alone", {
  fit <- plug_in_fit(cbind(log(Ozone), Temp) ~ day, air(), kernel = matern12_kernel())
  scores <- cross_validate(fit, independent = TRUE)$scores
  alone <- cross_validate(plug_in_fit(log(Ozone) ~ day, air(), kernel = matern12_kernel()))$scores
  expect_close(scores$nlpd_independent[1], alone$nlpd, 1e-4)
  expect_lt(scores$nlpd[1], scores$nlpd_independent[1])
})

test_that("folds are checked, and one that the trend needs gives NA", {
  withr::local_seed(1)
  data <- transform(air(), month = factor(Month))
  for (solver in c("dense", "vecchia")) {
    fit <- plug_in_fit(
      cbind(Wind, Temp) ~ day,
      data,
      mean = ~month,
      solver = solver,
      optimize = FALSE
    )
    expect_warning(
      result <- cross_validate(fit, folds = ifelse(data$Month == 5, 0, 1 + data$day %% 2)),
      "62 held-out values"
    )
    expect_identical(is.na(result$predictions$mean), rep(data$Month == 5, 2))
  }
  random <- cross_validate(fit, "site", folds = 4)$predictions
  expect_identical(random$fold[1:153], random$fold[154:306])
  expect_setequal(random$fold, 1:4)
  expect_refusal(cross_validate(fit, folds = 1:3), "153 rows")
})

test_that("an output that lies wholly in one fold has no independent score", {
  data <- sines()
  folds <- ifelse(data$output == "y2", 1, seq_len(nrow(data)) %% 2)
  fit <- plug_in_fit(y ~ x, data, "output", likelihood = student_t_likelihood(), optimize = FALSE)
  expect_warning(
    result <- cross_validate(fit, folds = folds, independent = TRUE),
    "cannot be predicted"
  )
  expect_identical(is.na(result$scores$rmse_independent), c(FALSE, TRUE))
})

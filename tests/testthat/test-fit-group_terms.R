subjects <- withr::with_seed(1, simulated_subjects(60))
subjects_fit <- coregp(cbind(a, b) ~ t, subjects, group = "id")

latent <- function(fit, id, t) predict(fit, data.frame(id, t), "a", "latent")

test_that("`group` recovers each subject's curve and the population's", {
  expect_true(subjects_fit$converged)
  expect_identical(
    unname(term_names(subjects_fit)),
    c("shared curve", "subject level", "subject slope", "subject curve", "nugget")
  )
  own <- predict(subjects_fit, subjects, "a", "latent")
  expect_identical(own$id, subjects$id)
  expect_lt(sqrt(mean((own$mean - subjects$truth)^2)), 0.16)
  expect_gt(mean(own$lower < subjects$truth & subjects$truth < own$upper), 0.9)
  population <- latent(subjects_fit, NA, 1:9)
  expect_lt(max(abs(population$mean - sin(1:9)) / population$sd), 3)
  expect_lt(max(population$sd), 0.25)
  covariance <- effect_covariance(subjects_fit)$id
  expect_close(sqrt(diag(covariance))[c("a: level", "a: t")] / c(1, 0.2), c(1, 1), 0.25)
  expect_lt(stats::cov2cor(covariance)["a: level", "b: level"], -0.7)
  expect_output(print(subjects_fit), "Groups: +id \\(60\\)")
})

test_that("outputs may differ in how a subject's level and slope go together", {
  withr::local_seed(2)
  data <- expand.grid(t = 0:4, id = 1:120)
  level <- function() rnorm(120)[data$id]
  data$spreads <- level() * (1 + 0.3 * (data$t - 2)) + rnorm(600, sd = 0.2)
  data$narrows <- level() * (1 - 0.3 * (data$t - 2)) + rnorm(600, sd = 0.2)
  fit <- coregp(cbind(spreads, narrows) ~ t, data, group = "id")
  covariance <- effect_covariance(fit)$id
  expect_close(covariance[cbind(c(2, 4), c(1, 3))] / diag(covariance)[c(1, 3)], c(0.3, -0.3), 0.15)
  alone <- output_alone(fit, 2)
  own <- coregp(narrows ~ t, data, group = "id")
  expect_close(logLik(alone), logLik(own), 0.01)
  expect_identical(attr(logLik(alone), "df"), attr(logLik(own), "df"))
})

test_that("a new subject is the population plus its own spread, until it is measured", {
  population <- latent(subjects_fit, NA, 5)
  expect_message(new <- latent(subjects_fit, "ada", 5), "new to the fit")
  expect_close(new$mean, population$mean)
  expect_close(new$sd, 1.05, 0.25)
  rows <- data.frame(id = c("ada", "ada", "bob", NA), t = 5)
  joint <- suppressMessages(predict_covariance(subjects_fit, rows, "a", "latent"))
  expect_close(joint[1, ], c(new$sd, new$sd, population$sd, population$sd)^2, 1e-6)

  # With one value, the update is that of a bivariate normal.
  plain <- refit_at(subjects_fit)
  rows <- data.frame(id = "ada", t = c(4, 6))
  before <- suppressMessages(list(predict(plain, rows, "a"), predict_covariance(plain, rows, "a")))
  more <- add_observations(plain, data.frame(id = "ada", t = 4, a = 3))
  gain <- before[[2]][1, 2] / before[[2]][1, 1]
  expected <- before[[1]]$mean[2] + gain * (3 - before[[1]]$mean[1])
  expect_close(expect_silent(latent(more, "ada", 6))$mean, expected, 1e-3)
})

test_that("labels may be a factor, text or numbers, and time a date", {
  data <- subjects[1:90, ]
  number <- 1e5 * match(data$id, unique(data$id))
  fit <- function(id, time = data$t) {
    coregp(a ~ t, data.frame(a = data$a, t = time, id), group = "id", method = "REML")
  }
  expected <- latent(fit(data$id), "s001", 3)$mean
  by_number <- fit(number)
  expect_close(latent(by_number, 1e5, 3)$mean, expected, 1e-6)
  expect_close(latent(by_number, "100000", 3)$mean, expected, 1e-6)
  expect_close(latent(fit(factor(number)), 100000L, 3)$mean, expected, 1e-6)
  dated <- fit(data$id, as.Date("2020-01-01") + data$t)
  expect_close(latent(dated, "s001", as.Date("2020-01-04"))$mean, expected, 1e-3)
})

test_that("mistakes in groups are named", {
  fit <- function(data = subjects, ...) coregp(a ~ t, data, ...)
  expect_error(fit(group = "idd"), "\"id\"")
  expect_error(fit(group = 1), "name of a column")
  expect_error(fit(group = "t"), "cannot also be in `formula`")
  expect_error(fit(transform(subjects, id = 2^60), group = "id"), "too large")
  expect_error(predict(subjects_fit, data.frame(t = 1)), "NA to predict the population")
  expect_warning(latent(subjects_fit, "S001 ", 1), "Did you mean \"s001\"")
  few <- subjects[1:60, ]
  few$id[1] <- NA
  expect_warning(fit(few, group = "id"), "\"id\" is missing")
  expect_error(cross_validate(f_frame_fit(), by = "group"), "no groups")
})

test_that("`.` leaves the group out, and a subject may have one row", {
  data <- subjects[-(2:6), c("a", "t", "id")]
  fit <- coregp(a ~ ., data, group = "id")
  own <- latent(fit, "s001", data$t[1])
  expect_close(own$mean, data$a[1], 0.2, scale = 1)
  expect_close(own$sd, sigma(fit), 0.1)
})

test_that("leaving out a group equals predicting it as a new subject", {
  plain <- refit_at(subjects_fit)
  result <- cross_validate(plain, by = "group")
  expect_output(print(result), "one group at a time")
  is_held <- subjects$id == "s007"
  fold <- is_held[plain$model$observations$row]
  rest <- refit_at(subjects_fit, data = subjects[!is_held, ])
  again <- suppressMessages(predict(rest, subjects[is_held, ]))
  expect_identical(unique(result$predictions$id[fold]), "s007")
  expect_close(result$predictions[fold, c("mean", "sd")], unlist(again[c("mean", "sd")]), 1e-3)
  expect_gt(min(result$scores$rmse / cross_validate(plain)$scores$rmse), 2)
})

test_that("the sampler's budget follows the cost of a grid that had to be made finer", {
  withr::local_seed(4)
  data <- simulated_subjects(30, 8)
  data$a <- data$a + sin(8 * data$t)
  fit <- function(data) coregp(a ~ t, data, group = "id", solver = "block_grid")
  expect_gt(fit(data)$flops, 3 * fit(transform(data, a = a - sin(8 * t)))$flops)
})

test_that("a fit's values mean the same on other times", {
  early <- refit_at(subjects_fit, data = subjects[subjects$t < 4, ])
  expect_close(effect_covariance(early)$id, effect_covariance(subjects_fit)$id)
})

test_that("a subject's slope and terms are those of its predictions", {
  new <- data.frame(id = c("s003", NA), t = 4)
  step <- (latent(subjects_fit, new$id, 4.001)$mean - latent(subjects_fit, new$id, 4)$mean) / 0.001
  expect_close(predict(subjects_fit, new, "a", "latent", derivative = "t")$mean, step, 0.01)
  own <- c("subject level", "subject slope", "subject curve")
  departure <- -diff(latent(subjects_fit, new$id, 4)$mean)
  expect_close(predict(subjects_fit, new, "a", "latent", terms = own)$mean, c(departure, 0), 1e-4)
})

test_that("subjects and the population are drawn", {
  built <- ggplot2::ggplot_build(plot(subjects_fit, "subjects", newdata = data.frame(id = "s002")))
  expect_identical(nrow(built$layout$layout), 2L)
  expect_setequal(built$data[[3]]$y, unlist(subjects[subjects$id == "s002", c("a", "b")]))
  one <- ggplot2::ggplot_build(plot(subjects_fit, "subjects", outputs = "a"))
  expect_identical(nrow(one$layout$layout), 12L)
  expect_match(plot(subjects_fit)$labels$caption, "population")
  expect_error(plot(subjects_fit, "subjects", newdata = data.frame(id = "s02")), "s002")
})

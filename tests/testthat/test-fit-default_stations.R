# A field, an effect of each station, weather that all share, and local weather.
network <- function(n_stations, n_days) {
  stations <- data.frame(
    station = seq_len(n_stations),
    x = runif(n_stations),
    y = runif(n_stations)
  )
  persistent <- function(count) {
    apply(matrix(rnorm(n_days * count), n_days), 2, stats::filter, 0.6, "recursive")
  }
  near <- chol(exp(-as.matrix(dist(stations[-1])) / 0.4))
  lasting <- 2 * sin(3 * stations$x) + rnorm(n_stations, sd = 1.5)
  values <- t(persistent(n_stations) %*% near + c(persistent(1))) + lasting
  data <- merge(stations, data.frame(date = as.Date("2021-03-01") + seq_len(n_days)))
  data$value <- c(values) + rnorm(length(values), sd = 0.3)
  data[runif(nrow(data)) > 0.1, ]
}

test_that("the default for stations covers new stations' days and means", {
  withr::local_seed(1)
  data <- network(70, 25)
  known <- data$station <= 30
  fit <- coregp(value ~ x + y + date, data[known, ])
  expect_identical(fit$solver, "stations")
  expect_output(print(fit), "station\\s+effects")
  covered <- function(truth, predicted) mean(truth > predicted$lower & truth < predicted$upper)
  new <- data[!known, ]
  expect_gt(covered(new$value, predict(fit, new)), 0.88)
  means <- tapply(new$value, new$station, mean)
  expect_gt(covered(means, predict(fit, new, average_by = "station")), 0.85)

  # A known station keeps its effect into the future, and a new one has none.
  future <- data.frame(x = c(data$x[1], 0.5), y = c(data$y[1], 0.5), date = as.Date("2022-01-01"))
  effects <- predict(fit, future, terms = "station effects")
  expect_lt(effects$sd[1], effects$sd[2])
  expect_equal(effects$mean[2], 0)
})

test_that("a fit to few stations integrates over its parameters, however long their records", {
  withr::local_seed(3)
  fit <- coregp(value ~ x + y + date, network(9, 49), seasonal = FALSE)
  expect_gt(length(component_weights(fit)), 1)
})

test_that("the terms for space and time follow the layout of the data", {
  withr::local_seed(2)
  terms_of <- function(formula, data, ...) {
    control <- coregp_control(max_iterations = 1, starts = 1)
    fit <- suppressWarnings(coregp(formula, data, ..., method = "REML", control = control))
    unname(term_names(fit))
  }
  everywhere <- c("lasting field", "shared process", "space-time process")
  at_stations <- c(everywhere, "station effects", "station drift")
  data <- transform(network(4, 10), day = as.double(date), other = rnorm(length(x)))
  expect_identical(terms_of(value ~ x + y + day, data, time = "day"), at_stations)
  expect_identical(terms_of(cbind(value, other) ~ x + y + date, data), c(at_stations, "nugget"))
  moving <- transform(data, x = runif(length(x)))
  expect_identical(terms_of(value ~ x + y + date, moving), everywhere)
  expect_identical(
    terms_of(value ~ x + y + date, network(3, 60)),
    c(at_stations, "level", "trend", "weekly cycle")
  )
  expect_identical(terms_of(value ~ x + y + day, data)[1], "smooth process")
  expect_error(terms_of(value ~ x + y + date, data, seasonal = 3, rank = c(0, 0)), "seasonal")
})

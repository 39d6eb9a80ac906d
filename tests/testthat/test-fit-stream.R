sensor_data <- function(n) {
  t <- cumsum(runif(n, 0.5, 1.5))
  shared <- sin(t) + rnorm(n, sd = 0.3)
  data.frame(
    t,
    z = rnorm(n),
    a = exp(shared + rnorm(n, sd = 0.2)),
    b = t / 30 - shared + rnorm(n, sd = 0.2),
    v = runif(n, 0, 0.02)
  )
}

test_that("a stream forecasts as the fit to all its rows does, without making that fit", {
  withr::local_seed(1)
  data <- sensor_data(60)
  data[53, c("a", "b")] <- NA
  data$a[c(40, 60)] <- NA
  fit <- coregp(
    cbind(log(a), b) ~ t,
    data[1:40, ],
    mean = ~z,
    known_variance = c(b = "v"),
    time = "t",
    seasonal = 2 * pi
  )
  expect_gt(length(component_weights(fit)), 1)
  whole <- add_observations(fit, data[41:60, ])
  # The first is at the last time, where it shares the error of the other output.
  new <- data.frame(t = data$t[60] + c(0, 9, 1), z = 1:3)
  expected <- lapply(prediction_types, function(type) predict(whole, new, type = type))

  stream <- with_stream(fit, least = 0)
  for (rows in c(list(41:50), 51:60)) {
    stream <- add_observations(stream, data[rows, ])
  }
  actual <- lapply(prediction_types, function(type) predict(stream, new, type = type))
  expect_equal(actual, expected, tolerance = 1e-7)
  expect_true(is_behind(stream))
  expect_false(identical(cache$behind, stream))
  expect_identical(nobs(stream), nobs(whole))
  expect_equal(predict(stream, data[30:31, ]), predict(whole, data[30:31, ]))
  expect_equal(coef(stream), coef(whole))
  saved <- unserialize(serialize(stream, NULL))
  expect_equal(predict(saved, new), predict(whole, new), tolerance = 1e-7)
  # However costly the whole fit, a forecast from its stream is not announced as slow.
  stream$flops <- 1e18
  expect_silent(predict(stream, new))
})

test_that("a stream takes long data a value at a time, and leaves the unusual to the whole fit", {
  withr::local_seed(2)
  wide <- sensor_data(30)
  data <- data.frame(t = rep(wide$t, each = 2), out = c("a", "b"), y = c(rbind(wide$a, wide$b)))
  fit <- coregp(y ~ t, data[1:55, ], "out", method = "REML")
  stream <- with_stream(fit, least = 0)
  for (row in 56:60) {
    stream <- add_observations(stream, data[row, ])
  }
  expect_true(is_behind(stream))
  whole <- add_observations(fit, data[56:60, ])
  new <- data.frame(t = max(data$t) + 1)
  expect_equal(predict(stream, new), predict(whole, new), tolerance = 1e-7)

  late <- data.frame(t = 3, out = "a", y = 1)
  expect_equal(
    predict(add_observations(stream, late), new),
    predict(add_observations(whole, late), new)
  )
  expect_warning(add_observations(stream, data[60, ]), "already holds")
  expect_refusal(add_observations(stream, data.frame(t = 99, out = "c", y = 1)), "\"c\"|`c`")
})

test_that("a row of NA changes nothing", {
  withr::local_seed(3)
  fit <- coregp(cbind(a, b) ~ t, sensor_data(30), method = "REML")
  more <- add_observations(fit, data.frame(t = 99, a = NA, b = NA))
  expect_equal(predict(more, data.frame(t = 100)), predict(fit, data.frame(t = 100)))
})

test_that("added observations give the fit to all rows", {
  data <- transform(air(), month = month.name[Month])
  fit <- plug_in_fit(cbind(log(Ozone), Temp) ~ day, data[1:100, ], mean = ~month)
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

test_that("added rows are read as the first ones were", {
  expect_model_f <- function(fit, row) expect_digits(logLik(add_observations(fit, row)), -3.806871)
  at <- function(formula, data, length_scale, ...) {
    kernel <- rbf_kernel(length_scale = length_scale)
    plug_in_fit(formula, data, "output", kernel, 1, ~0, start = f_start[-1], optimize = FALSE, ...)
  }
  # These two values of x have an sd of sqrt(1/2), which the added row would change.
  first <- f_long[2:3, ]
  expect_model_f(at(y ~ scale(x), first, sqrt(2)), f_long[1, ])
  expect_model_f(at(y ~ x, transform(first, v = 0), 1, known_variance = "v"), f_long[1, ])

  hours <- transform(f_long, x = as.difftime(x, units = "hours"))
  minutes <- transform(f_long, x = as.difftime(60 * x, units = "mins"))
  expect_model_f(at(y ~ x, hours[-2, ], as.difftime(1, units = "hours")), minutes[2, ])

  numbered <- transform(f_long, output = c(2, 2, 10))
  fit <- plug_in_fit(y ~ x, numbered[-1, ], "output", mean = ~0, optimize = FALSE)
  grown <- add_observations(fit, transform(numbered[1, ], output = "2"))
  expect_identical(grown$outputs, c("2", "10"))
})

test_that("an added value joins the sample that predictions assume", {
  data <- air()[1:30, c("day", "Ozone", "Temp")]
  fit <- plug_in_fit(
    cbind(Ozone, Temp) ~ .,
    data,
    kernel = list(matern32_kernel(), white_noise_kernel()),
    optimize = FALSE
  )
  # Day 5 has a temperature and no ozone.
  grown <- add_observations(fit, data.frame(day = 5, Ozone = 20))
  filled <- data
  filled$Ozone[5] <- 20
  expect_close(logLik(grown), logLik(refit_at(fit, data = filled)))
  expect_close(logLik(refit_at(grown)), logLik(grown))
  variance <- function(fit) predict(fit, data.frame(day = 5), "Ozone", "latent")$sd^2
  promised <- next_observations(fit, data.frame(day = 5, output = "Ozone"), "Ozone")$reduction
  expect_close(variance(fit) - variance(grown), promised)

  second <- data.frame(day = 5, Ozone = 25, Temp = 60)
  expect_close(
    logLik(add_observations(fit, second)),
    logLik(refit_at(fit, data = rbind(data, second)))
  )
  expect_close(
    logLik(add_observations(add_observations(grown, second[-3]), second[-2])),
    logLik(refit_at(fit, data = rbind(filled, second)))
  )
})

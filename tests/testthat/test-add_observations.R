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

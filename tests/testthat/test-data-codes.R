test_that("a code for a missing value is named, wherever it is", {
  withr::local_seed(1)
  clean <- transform(wave(), y = y + 3, z = runif(60, 4, 8))
  codes <- c(
    -9999,
    -999,
    -99,
    -99.9,
    -999.25,
    99,
    999.9,
    9999,
    -32768,
    65535,
    -3.402823e38,
    9.96921e36
  )
  for (code in codes) {
    for (column in c("x", "y", "z")) {
      data <- `[<-`(clean, c(7, 9), column, code)
      expect_refusal(
        plug_in_fit(log(y) ~ x, data, mean = ~ poly(z, 2)),
        sprintf("\"%s\" has .* in row 7.*\n.*na.strings.*check_values", column)
      )
    }
  }
  data <- `[<-`(clean, 7:8, "y", c(-9999, -999))
  expect_refusal(plug_in_fit(cbind(w = y / 10) ~ x, data), "-9999 in row 7")
  expect_warning(gp_fit(data$x, data$y, rbf_kernel()), "-9999 in row 7")
  expect_equal(nobs(plug_in_fit(y ~ x, data, control = coregp_control(check_values = FALSE))), 60)
  expect_equal(nobs(plug_in_fit(ifelse(y < 0, NA, y) ~ x, data)), 58)

  fit <- plug_in_fit(y ~ x, clean, mean = ~z)
  expect_refusal(predict(fit, data.frame(x = 1, z = -9999)), "\"z\" of `newdata` has -9999")
  expect_refusal(add_observations(fit, data[7, ]), "-9999")
  expect_refusal(log_predictive_density(fit, data[7, ]), "-9999")
  expect_length(mean_at(fit, transform(data[7, ], x = 9999)), 1)
})

test_that("values that only look like codes stay", {
  expect_length(stray_codes(c(1010:1015, 999)), 0)
  expect_length(stray_codes(c(90, 91, 90, 92, 91, 99)), 0)
  expect_length(stray_codes(c(0, 1, 2, 5, 30, 99)), 0)
  expect_length(stray_codes(c(-99, -80, -20, 0, 10, 30)), 0)
  expect_identical(stray_codes(c(113, 400, 900, 1500, 1839, -99)), 6L)
  withr::local_seed(1)
  data <- transform(wave(), soil = c(1:5, 99), over = x > 9)
  data$y[data$over] <- 9999
  fit <- plug_in_fit(y ~ x, data, mean = ~ factor(soil), censored = "over", optimize = FALSE)
  expect_equal(nobs(fit), 60)
})

test_that("dates that were read day first are noticed", {
  days <- as.Date("2020-01-01") + 0:19
  data <- data.frame(day = days, y = sin(1:20))
  misread <- transform(data, day = as.Date(format(day, "%d/%m/%Y")))
  expect_refusal(plug_in_fit(y ~ day, misread), "year 1, in row 1.*\n.*%d/%m/%Y")
  expect_refusal(plug_in_fit(y ~ day, transform(misread, day = as.POSIXct(day))), "year 1")
  expect_refusal(predict(plug_in_fit(y ~ day, data), misread[15, ]), "year 15")
  simulated <- transform(data, day = as.Date("0001-01-01") + 3650 * 0:19)
  expect_equal(nrow(predict(plug_in_fit(y ~ day, simulated), simulated[1, ])), 1)
})

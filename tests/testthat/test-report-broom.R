test_that("the tidiers follow broom", {
  fit <- plug_in_fit(cbind(Ozone, Temp) ~ day, air())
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

test_that("an input that a response is made from does not count as the response", {
  fit <- plug_in_fit(I(Temp / day) ~ day, air()[1:20, ], optimize = FALSE)
  expect_false(".observed" %in% names(augment(fit, newdata = data.frame(day = 2))))
  expect_equal(augment(fit, newdata = data.frame(day = 2, Temp = 70))$.observed, 35)
})

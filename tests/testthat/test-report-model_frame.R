test_that("formula(), terms() and model.frame() are as for lm()", {
  data <- air()[1:40, c("Ozone", "Wind", "Temp", "day")]
  for (formula in c(log(Ozone) ~ day + sqrt(Wind), cbind(Wind, Temp) ~ day, Temp ~ .)) {
    fit <- suppressWarnings(plug_in_fit(formula, data, optimize = FALSE), "coregp_dropped_warning")
    expected <- stats::lm(formula, data)
    expect_equal(formula(fit), formula(expected), ignore_formula_env = TRUE)
    expect_equal(labels(terms(fit)), labels(terms(expected)))
    expect_equal(model.frame(fit), model.frame(expected), ignore_attr = c("terms", "na.action"))
    expect_equal(model.response(model.frame(fit)), model.response(model.frame(expected)))
  }
  fit <- plug_in_fit(y ~ x, sines(), "output", mean = ~ x + I(x^2), optimize = FALSE)
  expect_named(model.frame(fit), c("y", "x", "output", "I(x^2)"))
  expect_equal(model.frame(f_matrix_fit())$y, f_y)
  expect_refusal(formula(f_matrix_fit()), "no formula")
})

test_that("sigma() is the sd of the noise and the nugget", {
  expect_close(sigma(f_frame_fit()), c(0.1, 0.2))
  expect_named(sigma(f_matrix_fit()), c("y1", "y2"))
  kernel <- list(matern32_kernel(), white_noise_kernel())
  fit <- plug_in_fit(cbind(Wind, Temp) ~ day, air()[1:30, ], kernel = kernel)
  expect_close(sigma(fit)^2, noise_variance(fit) + diag(coregionalization_matrix(fit)[[2]]))
})

test_that("arguments that other packages pass along are taken, unless they would matter", {
  fit <- f_frame_fit()
  expect_equal(vcov(fit, complete = FALSE), vcov(fit))
  expect_equal(coef(fit, complete = FALSE), coef(fit))
  expect_equal(predict(fit, se.fit = FALSE, interval = "none"), predict(fit))
  expect_equal(tidy(fit, effects = "all", exponentiate = FALSE), tidy(fit))
  expect_equal(glance(fit, metrics = "all"), glance(fit))
  expect_equal(augment(fit, se_fit = TRUE), augment(fit))
  expect_refusal(tidy(fit, exponentiate = TRUE), "would change")
  expect_refusal(predict(fit, interval = "confidence"), "would change")
  expect_refusal(tidy(fit, conf_level = 0.9), "conf.level")
})

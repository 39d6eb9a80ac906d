test_that("a missing or unknown argument is named", {
  fit <- f_frame_fit()
  expect_refusal(auto_coregp(y ~ x), "`data` is missing")
  expect_refusal(plug_in_fit(data = f_long), "`formula` is missing")
  expect_refusal(add_observations(fit), "`data` is missing")
  expect_refusal(next_observations(fit, target = "y1"), "`candidates` is missing")
  expect_refusal(predict(fit, se.fit = TRUE), "The arguments are")
  expect_refusal(next_observations(fit, data.frame(t = 1), "y1"), "`candidates` has no column")
  expect_refusal(next_observations(fit, f_long, "y1", region = list(t = 1)), "`region` has no")
  expect_refusal(next_observations(f_matrix_fit(), diag(3), 1), "`candidates` has 3 columns")
})

test_that("values without noise must agree at a repeated input", {
  data <- data.frame(x = c(1, 2, 3, 2), y = c(1, 4, 2, 5), v = c(0, 0, 0, 1))
  exact <- function(data, ...) {
    plug_in_fit(y ~ x, data, likelihood = gaussian_likelihood(0), optimize = FALSE, ...)
  }
  expect_refusal(exact(data), "rows 2 and 4 .* 4 and 5")
  expect_refusal(add_observations(exact(data[1:3, ]), data[4, ]), "rows 2 and 4")
  expect_refusal(gp_fit(data$x, data$y, rbf_kernel(), gaussian_likelihood(0)), "rows 2 and 4")
  expect_refusal(plug_in_fit(y ~ x, data, start = c(noise = 0)), "rows 2 and 4")
  expect_close(predict(exact(data, known_variance = "v"), data[2, ])$mean, 4, 1e-6)
  expect_close(predict(exact(data[c(1:3, 2), ]), data[2, ])$mean, 4, 1e-6)
})

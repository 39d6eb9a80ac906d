test_that("df counts what the data can tell apart", {
  df <- function(...) {
    attr(
      logLik(coregp(
        cbind(Ozone, Solar.R, Wind, Temp) ~ day,
        air(),
        mean = ~0,
        optimize = FALSE,
        ...
      )),
      "df"
    )
  }
  # A length scale and four noise variances, plus B.
  expect_identical(vapply(0:3, function(rank) df(rank = rank), 1), 5 + c(4, 8, 10, 10))
  expect_identical(df(rank = 1, fixed = c("W", "length_scale")), 8)
  expect_identical(
    df(kernel = list(matern32_kernel(), white_noise_kernel()), rank = c(0, 3)),
    9 + 6
  )
})

test_that("progress is shown only when asked for", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  expect_silent(coregp(y ~ x, sines(), "output"))
  expect_output(coregp(y ~ x, sines(), "output", control = coregp_control(progress = TRUE)), "cli-")
})

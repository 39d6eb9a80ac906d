test_that("rows entered twice give the fit without them", {
  withr::local_seed(1)
  data <- transform(wave(sd = 0.3), wet = runif(60) > 0.5)
  for (form in list(data, transform(data, y = round(y, 1)), rbind(data, transform(data, y = -y)))) {
    expect_warning(
      fit <- plug_in_fit(y ~ x, rbind(form, form[1:30, ])),
      sprintf("duplicates, from row %d on.* 30 values", nrow(form) + 1)
    )
    expect_equal(coef(fit), coef(plug_in_fit(y ~ x, form)))
  }
  twice <- data[c(1:60, 1), ]
  expect_warning(fit <- coregp(y ~ x, twice, na.action = na.exclude), "1 value")
  expect_identical(which(is.na(residuals(fit))), 61L)
  likelihood <- switched_likelihood(gaussian_likelihood(), bernoulli_likelihood())
  expect_warning(plug_in_fit(cbind(y, wet) ~ x, twice, likelihood = likelihood), "2 values")
  expect_warning(gp_fit(twice$x, twice$y, rbf_kernel()), "duplicates, from row 61")
  expect_equal(nobs(plug_in_fit(y ~ x, twice, control = list(check_values = FALSE))), 61)
})

test_that("replicates that tie by chance stay", {
  withr::local_seed(1)
  draws <- list(
    coarse = function(f) round(f + rnorm(length(f), sd = 0.2)),
    tenths = function(f) round(f + rnorm(length(f), sd = 0.1), 1),
    hundredths = function(f) round(f + rnorm(length(f), sd = 0.1), 2),
    converted = function(f) round(f + rnorm(length(f), sd = 0.1), 1) / 0.3048,
    figures = function(f) signif(exp(3 * f + rnorm(length(f), sd = 0.05)), 2),
    rain = function(f) pmax(f + rnorm(length(f), sd = 0.1), 0),
    counts = function(f) rpois(length(f), exp(2 * f)),
    binary = function(f) as.double(f > 0)
  )
  for (name in names(draws)) {
    for (size in list(c(20, 3), c(200, 2), c(2000, 4), c(8, 100))) {
      x <- rep(runif(size[1], 0, 10), each = size[2])
      cells <- list(x = matrix(x), observed = draws[[name]](sin(x)), row = seq_along(x))
      cells$output <- rep(1L, length(x))
      expect_false(
        any(find_copies(cells, list(gaussian_likelihood()))),
        label = paste(name, size[1])
      )
    }
  }
})

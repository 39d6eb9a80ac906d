roles_of <- function(formula, data, ...) {
  plug_in_fit(formula, data, kernel = rbf_kernel(), optimize = FALSE, ...)$model$roles
}

test_that("inputs get their roles from their classes and names", {
  withr::local_seed(1)
  data <- data.frame(a = runif(9), b = runif(9), depth = 1:3, v = rnorm(9))
  data <- transform(data, day = as.Date("2020-01-01") + 1:9, utmX = a, utm_y = b)
  expect_equal(roles_of(v ~ a + b + depth, data), c("space", "space", "space", "output"))
  expect_equal(roles_of(v ~ day + a, data), c("time", "space", "output"))
  expect_equal(roles_of(v ~ depth + utm_y + utmX, data), c("other", "space", "space", "output"))
  expect_equal(
    roles_of(v ~ a + b + depth + day, data, lonlat = TRUE),
    c("space", "space", "space", "other", "time", "output")
  )
  skip_if_not_installed("sf")
  expect_equal(
    roles_of(v ~ geometry, sf::st_as_sf(data, coords = c("a", "b", "depth"))),
    c("space", "space", "other", "output")
  )
})

test_that("the time of a ts stays time when the model is fitted again", {
  fit <- plug_in_fit(
    y ~ time,
    ts(sin(1:20), frequency = 4),
    kernel = rbf_kernel(),
    optimize = FALSE
  )
  expect_equal(update(fit, mean = ~0)$model$roles, c("time", "output"))
})

test_that("gp_fit() hands over its data and roles as plug_in_fit() does", {
  kernel <- select_dimensions(rbf_kernel(), 2) *
    select_dimensions(coregionalization_kernel(2, 1), 1)
  fit <- gp_fit(cbind(c(1, 2, 1), depth = 1:3), c(1, NA, 3), kernel, optimize = FALSE)
  expect_equal(fit$model$roles, c("output", "space"))
  expect_equal(fit$data, data.frame(depth = c(1, NA, 3)))
  expect_equal(predict(fit)$depth, c(1, 3))
  expect_equal(augment(fit)$.observed, c(1, 3))
  expect_equal(cross_validate(fit)$predictions$depth, c(1, 3))
})

test_that("a site is left out with all its depths or times", {
  withr::local_seed(1)
  places <- data.frame(x = runif(12), y = runif(12), place = 1:12, level = rnorm(12))
  data <- merge(places, data.frame(depth = 1:4, day = as.Date("2020-01-01") + 1:4))
  data$v <- data$level + rnorm(48, sd = 0.1)
  for (formula in c(v ~ x + y + depth, v ~ day + x + y, v ~ level + day)) {
    fit <- plug_in_fit(formula, data, optimize = FALSE)
    by_site <- cross_validate(fit, by = "site")
    expect_equal(by_site$scores, cross_validate(fit, folds = data$place)$scores)
  }
  expect_output(print(by_site), "all rows with the same level")
  alone <- plug_in_fit(v ~ x + y + day, data[data$place == 1, ], optimize = FALSE)
  expect_equal(cross_validate(alone, by = "site")$scores, cross_validate(alone)$scores)
})

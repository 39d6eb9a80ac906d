many_levels <- function(n, levels = 40) {
  data <- data.frame(x = runif(n), u = rnorm(n), f = factor(sample(rep_len(seq_len(levels), n))))
  data$a <- sin(5 * data$x) + as.integer(data$f) %% 3 + data$u + rnorm(n, sd = 0.3)
  data$b <- data$a + rnorm(n)
  data
}

with_limit <- function(fit, bytes) {
  fit$control$memory_limit <- bytes
  fit
}

# Replaces one of the package's objects until the test ends.
local_replacement <- function(name, value, frame = parent.frame()) {
  original <- get(name, asNamespace("coregp"))
  utils::assignInNamespace(name, value, "coregp")
  withr::defer(utils::assignInNamespace(name, original, "coregp"), frame)
}

test_that("a packed design multiplies as the full one does", {
  withr::local_seed(1)
  full <- matrix(rnorm(3000 * 500) * (runif(3000 * 500) < 0.004), 3000)
  full[2500, 1:9] <- 1
  full[7, ] <- NA
  packed <- packed_design(3000, 500, function(i) full[i, , drop = FALSE])
  expect_identical(ncol(packed$covariates), as.integer(max(rowSums(full != 0), na.rm = TRUE)))
  other <- matrix(rnorm(1000), 500)
  expect_equal(design_times(packed, 1:3000, other), full %*% other)
  expect_equal(design_times(packed, 3:1, other, abs), abs(full[3:1, ]) %*% other)
})

test_that("new rows of a factor with many levels take a few numbers each", {
  withr::local_seed(2)
  data <- many_levels(160)
  trends <- list(a = ~ f + u + offset(x), b = ~u)
  fit <- plug_in_fit(cbind(a, b) ~ x, data, mean = trends)
  rows <- new_query(fit, data)$rows
  expect_identical(dim(rows$covariates), c(320L, 3L))
  # The training rows hold their design in full.
  expect_equal(trend_rows(fit$model$trend, rows), fit$model$trend[c("design", "offset")])
  data$f[2] <- NA
  expect_identical(which(is.na(predict(fit, data)$mean)), 2L)
  expect_false(anyNA(next_observations(fit, data[3:6, ], "b")$reduction))
})

test_that("the memory limit sets the size of the tiles, and not the result", {
  withr::local_seed(3)
  data <- many_levels(160)
  data$b[data$f == 2] <- NA
  fit <- plug_in_fit(cbind(a, b) ~ x, data, mean = ~f)
  new <- many_levels(1500)
  expect_warning(whole <- predict(fit, new), "never observed")
  largest <- 0
  rows_of <- trend_rows
  local_replacement("trend_rows", function(...) {
    result <- rows_of(...)
    largest <<- max(largest, 8 * length(result$design))
    result
  })
  warnings <- capture_warnings(tiled <- predict(with_limit(fit, 2e6), new))
  expect_length(warnings, 1)
  expect_equal(tiled, whole)
  expect_lt(largest, 2e6 / 40)
})

test_that("a job over the limit is refused before its design is built", {
  withr::local_seed(4)
  data <- many_levels(400, 200)
  fit <- with_limit(plug_in_fit(a ~ x, data, mean = ~f), 1e6)
  local_replacement("cell_covariates", function(...) stop("It was built."))
  expect_refusal(predict(fit, many_levels(1e4)), "Predicting 10,000 values needs .* 1 MB")
  expect_refusal(predict_covariance(fit, many_levels(300)), "covariance matrix of 300 rows")
  expect_refusal(update(fit, control = fit$control), "400 observations with a trend of 200 columns")
})

test_that("a slow fit says so once, with its reasons, and a quick one says nothing", {
  withr::local_seed(5)
  data <- many_levels(30, 2)
  fit_once <- function() coregp(cbind(a, b) ~ x + u, data, solver = "dense")
  expect_silent(fit_once())
  local_replacement("flops_per_second", 100)
  said <- capture_messages(fit_once())
  expect_length(said, 1)
  expect_match(said, "This fit may take about .* \"dense\" solver .* 60 observations")
  expect_match(said, "more to draw from the posterior")
  expect_match(said, "\"state_space\" solver does not apply: ")
})

test_that("durations are rounded", {
  durations <- vapply(c(61, 100, 7000, 8000, 1e6), format_duration, "")
  expect_identical(durations, c("1 minute", "2 minutes", "120 minutes", "2 hours", "12 days"))
})

test_that("slow predictions and cross-validations say so once", {
  withr::local_seed(6)
  data <- many_levels(30, 2)
  fit <- plug_in_fit(a ~ x, data)
  local_replacement("flops_per_second", 100)
  expect_message(predict(fit, data), "Predicting 30 values may take", class = "coregp_slow_message")
  said <- capture_messages(cross_validate(fit, folds = 3, refit = TRUE))
  expect_length(said, 1)
  expect_match(said, "cross-validation may take .* each of 3 folds")
  said <- capture_messages(cross_validate(fit, "time", folds = 4, refit = TRUE))
  expect_length(said, 1)
  expect_match(said, "cross-validation may take .* each of 4 origins")
})

test_that("a refusal says what rules out the other solvers", {
  withr::local_seed(7)
  data <- many_levels(5000, 2)
  refused <- function() plug_in_fit(a ~ x + u, data, control = list(memory_limit = 2e6))
  expect_refusal(refused(), "\"state_space\" solver does not apply: ")
  expect_refusal(refused(), "\"dense\" solver needs 2\\d\\d")
})

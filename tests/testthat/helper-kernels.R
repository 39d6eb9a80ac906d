# Every input kernel that users can make, for the contract tests.

leaf_types <- function() {
  Filter(
    function(type) identical(names(kernel_types[[type]]$parameters)[1], "variance"),
    setdiff(names(kernel_types), c("group", "effect", "levels", "plane"))
  )
}

leaf_constructor <- function(type) getExportedValue("coregp", paste0(type, "_kernel"))

# With random values, for points of `n_columns` columns.
random_leaf <- function(type, n_columns) {
  description <- kernel_types[[type]]
  n_columns <- min(n_columns, description$most_columns)
  values <- lapply(description$parameters, function(own) {
    runif(if (isTRUE(own$is_per_column)) sample(c(1, n_columns), 1) else 1, 0.6, 2)
  })
  select_dimensions(do.call(leaf_constructor(type), values), seq_len(n_columns))
}

expect_kernel <- function(kernel, x, y) {
  expect_close(evaluate_kernel(kernel, x, y), oracle_kernel(kernel, x, y), 1e-12, scale = 10)
  expect_close(kernel_diagonal(kernel, x), diag(oracle_kernel(kernel, x)), 1e-12)
  values <- kernel_parameters(kernel)
  logged <- !grepl("W\\[|delays|departure", names(values))
  at <- function(par) {
    oracle_kernel(update_kernel_parameters(kernel, replace(par, logged, exp(par[logged]))), x, y)
  }
  gradient <- kernel_gradient(kernel, x, y)
  testthat::expect_named(gradient, names(values))
  expected <- finite_differences(at, replace(values, logged, log(values[logged])), 1e-6)
  expect_close(gradient, expected, 1e-6, scale = max(1, abs(expected)))
}

brute_nearest <- function(points, queries, count, limit) {
  c(apply(queries, 2, function(query) {
    utils::head(order(colSums((points[, seq_len(limit), drop = FALSE] - query)^2)), count)
  }))
}

distances <- function(points, queries, found) {
  partners <- rep(seq_len(ncol(queries)), each = length(found) / ncol(queries))
  sqrt(colSums((points[, found, drop = FALSE] - queries[, partners, drop = FALSE])^2))
}

test_that("the k-d tree finds the nearest of the leading points", {
  withr::local_seed(1)
  designs <- list(
    line = matrix(runif(500), 1),
    scattered = matrix(rnorm(2000), 4),
    clusters = matrix(rep(runif(10), 100) + rnorm(1000, sd = 1e-4), 2),
    lattice = matrix(as.double(sample(6, 1500, replace = TRUE)), 3),
    coincident = matrix(1, 2, 500)
  )
  for (points in designs) {
    queries <- cbind(points[, 1:10, drop = FALSE], matrix(rnorm(10 * nrow(points)), nrow(points)))
    for (limit in c(1, 7, 130, 500)) {
      for (count in c(1, 30)) {
        found <- cpp_nearest(points, queries, count, limit)
        expect_true(all(found <= limit) && !any(apply(matrix(found, ncol = 20), 2, anyDuplicated)))
        expect_equal(
          distances(points, queries, found),
          distances(points, queries, brute_nearest(points, queries, count, limit))
        )
      }
    }
  }
  expect_identical(cpp_nearest(matrix(0, 2, 0), matrix(0, 2, 1), 3, 0), integer())
})

test_that("with many inputs its neighbours are nearly as close as the nearest", {
  withr::local_seed(1)
  points <- matrix(runif(10 * 3000), 10)
  queries <- matrix(runif(10 * 50), 10)
  distance <- function(found) mean(distances(points, queries, found))
  expect_lt(
    distance(cpp_nearest(points, queries, 30, 3000)),
    1.02 * distance(brute_nearest(points, queries, 30, 3000))
  )
})

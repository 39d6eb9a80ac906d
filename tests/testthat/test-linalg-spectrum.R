tridiagonal <- function(diagonal, below) {
  a <- diag(diagonal, length(diagonal))
  a[abs(row(a) - col(a)) == 1] <- rep(rep_len(below, length(diagonal) - 1), each = 2)
  a
}

with_eigenvalues <- function(values) {
  rotation <- qr.Q(qr(matrix(rnorm(length(values)^2), length(values))))
  a <- rotation %*% (values * t(rotation))
  (a + t(a)) / 2
}

test_that("the eigensolver gives LAPACK's values, and orthonormal vectors that belong to them", {
  withr::local_seed(1)
  for (n in c(1, 2, 3, 8, 33, 130)) {
    cases <- list(
      indefinite = with_eigenvalues(rnorm(n)),
      repeated = with_eigenvalues(rep_len(c(-1, 2), n)),
      clustered = with_eigenvalues(1 + 1e-13 * seq_len(n)),
      graded = with_eigenvalues(10^-seq(0, 20, length.out = n)),
      rank_one = matrix(1, n, n),
      zero = matrix(0, n, n),
      diagonal = diag(rnorm(n), n),
      # Wilkinson's matrix has pairs of eigenvalues that are almost equal.
      wilkinson = tridiagonal(abs(seq_len(n) - (n + 1) / 2), 1),
      barely_joined = tridiagonal(rep_len(1:4, n), c(1, 1, 1, 1e-15)),
      huge = 1e300 * with_eigenvalues(runif(n)),
      tiny = 1e-290 * with_eigenvalues(runif(n))
    )
    for (a in cases) {
      spectrum <- cpp_spectrum(replace(a, upper.tri(a), NaN), core_settings())
      size <- max(abs(spectrum$values))
      expect_close(spectrum$values, rev(eigen(a, TRUE, TRUE)$values), 1e-13, size)
      expect_close(crossprod(spectrum$vectors), diag(n), 1e-13)
      expect_close(a %*% spectrum$vectors, t(spectrum$values * t(spectrum$vectors)), 1e-13, size)
    }
  }
})

test_that("the eigensolver finds the known spectrum of second differences, on two threads", {
  n <- 400
  settings <- core_settings(coregp_control(threads = 2))
  spectrum <- cpp_spectrum(tridiagonal(rep(2, n), -1), settings)
  angles <- pi * seq_len(n) / (n + 1)
  expect_close(spectrum$values, 2 - 2 * cos(angles), 1e-14)
  expect_close(abs(spectrum$vectors), abs(sin(outer(seq_len(n), angles))) * sqrt(2 / (n + 1)), 1e-9)
})

test_that("the eigensolver refuses what is not finite", {
  expect_refusal(in_core(cpp_spectrum(diag(c(1, Inf)), core_settings())), "too large")
})

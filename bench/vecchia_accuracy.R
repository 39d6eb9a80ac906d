# The Vecchia solver at its default against the exact fit, on 5,000 points.
source("bench/common.R")

cases <- list(
  `two outputs` = list(counts = c(2500, 2500), noise = 0.3),
  `50 beside 5,000` = list(counts = c(5000, 50), noise = 0.3),
  `much noise` = list(counts = c(2500, 2500), noise = 1.5)
)
between <- coregionalization_kernel(2, 1, c(1, 0.8), c(0.1, 0.3))
for (name in names(cases)) {
  set.seed(4)
  counts <- cases[[name]]$counts
  n <- sum(counts)
  x <- cbind(matrix(runif(2 * (n + 1000)), ncol = 2), c(rep(1:2, counts), rep(1:2, 500)))
  f <- draw_exact(icm(matern32_kernel(length_scale = 0.1), between, 2), x)
  data <- data.frame(
    a = x[, 1],
    b = x[, 2],
    output = x[, 3],
    y = f + rnorm(length(f), sd = cases[[name]]$noise)
  )
  fit_with <- function(...) coregp(y ~ a + b, data[1:n, ], "output", ...)
  # What the data identify: W and kappa only through B.
  estimates <- function(values) {
    w <- values[grep("W\\[", names(values))]
    variances <- w^2 + values[grep("kappa", names(values))]
    c(values[grep("length|noise|mean", names(values))], variances, prod(w))
  }
  rmse <- function(fit) {
    sqrt(tapply((predict(fit, data[-(1:n), ])$mean - f[-(1:n)])^2, x[-(1:n), 3], mean))
  }
  exact <- fit_with(solver = "dense")
  slopes <- sapply(seq_along(coef(exact)), function(k) {
    (estimates(coef(exact) + 1e-6 * (seq_along(coef(exact)) == k)) - estimates(coef(exact))) / 1e-6
  })
  se <- sqrt(diag(slopes %*% vcov(exact) %*% t(slopes)))
  exact_rmse <- rmse(exact)
  # The default at this size, and the default for large data.
  for (neighbours in list(NULL, 30)) {
    time <- seconds(
      fit <- fit_with(solver = "vecchia", control = coregp_control(neighbours = neighbours))
    )
    report(
      name,
      neighbours = fit$neighbours,
      seconds = time,
      `largest gap in standard errors` = max(
        abs(estimates(coef(fit)) - estimates(coef(exact))) / se
      ),
      `largest RMSE ratio` = max(rmse(fit) / exact_rmse)
    )
  }
}

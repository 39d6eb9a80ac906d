# The Vecchia solver against the dense one: predictions at the same parameters on 10,000 rows, and
# estimates on 5,000.
source("bench/common.R")
set.seed(1)

cube <- function(n, d = 2) matrix(runif(n * d), n)
stations <- function(count, days) {
  cbind(cube(count)[rep(seq_len(count), days), ], rep(seq_len(days) / days, each = count))
}
design <- function(x, length_scale, nu, noise, output = 1) {
  list(x = cbind(x, output), length_scale = length_scale, nu = nu, noise = noise)
}
designs <- list(
  rough = design(cube(1e4), 0.1, 0.5, 0.05),
  `much noise` = design(cube(1e4), 0.1, 1.5, 1.5),
  smooth = design(cube(1e4), 0.3, 2.5, 0.5),
  `next to no noise` = design(cube(1e4), 0.1, 2.5, 0.001),
  clusters = design(cube(40)[rep(1:40, 250), ] + rnorm(2e4, sd = 0.003), 0.4, 1.5, 0.5),
  tracks = design(as.matrix(expand.grid(1:1000 / 1000, 0:9 / 9)), 0.3, 1.5, 0.5),
  `stations, slow` = design(stations(28, 357), c(0.4, 0.4, 0.8), 1.5, 0.5),
  `stations, quick` = design(stations(50, 200), c(0.4, 0.4, 0.02), 0.5, 0.2),
  `3 inputs` = design(cube(1e4, 3), 0.2, 1.5, 0.1),
  `5 inputs` = design(cube(1e4, 5), 0.6, 1.5, 0.2),
  `10 inputs` = design(cube(1e4, 10), seq(0.7, 4, length.out = 10), 2.5, 0.2),
  `50 beside 9,950` = design(cube(1e4), 0.1, 1.5, 0.3, rep(1:2, c(9950, 50))),
  `10 outputs` = design(cube(1000)[rep(1:1000, each = 10), ], 0.15, 1.5, 0.3, 1:10)
)
for (name in names(designs)) {
  case <- designs[[name]]
  d <- ncol(case$x) - 1
  n <- nrow(case$x)
  last <- max(case$x[, d + 1])
  between <- coregionalization_kernel(last, 1, seq(1, 0.6, length.out = last), 0.3)
  kernel <- icm(matern_kernel(1, case$length_scale, case$nu), between, d)
  new <- cbind(cube(1000, d), last)
  f <- draw_field(unname(rbind(case$x, new)), between, case$length_scale, case$nu, 1500)
  y <- f[1:n] + rnorm(n, sd = case$noise)
  run <- function(solver) {
    noise <- gaussian_likelihood(case$noise^2)
    fit <- gp_fit(unname(case$x), y, kernel, noise, optimize = FALSE, solver = solver)
    predicted <- predict(fit, unname(new), type = "latent")
    rmse <- sqrt(mean((predicted$mean - f[-(1:n)])^2))
    list(fit = fit, mean = predicted$mean, sd = predicted$sd, rmse = rmse)
  }
  exact <- run("dense")
  time <- seconds(own <- run("vecchia"))
  report(
    name,
    seconds = time,
    `ratio of RMSE` = own$rmse / exact$rmse,
    `expected over draws` = sqrt(1 + mean((own$mean - exact$mean)^2) / mean(exact$sd^2)),
    `mean ratio of sds` = mean(own$sd / exact$sd),
    least = min(own$sd / exact$sd),
    largest = max(own$sd / exact$sd),
    `share within 10%` = mean(abs(own$sd / exact$sd - 1) < 0.1),
    `own estimate of the excess RMSE` = own$fit$state$accuracy[1]
  )
}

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
  fit_with <- function(...) {
    coregp(
      y ~ a + b,
      data[1:n, ],
      "output",
      matern32_kernel(),
      nugget = FALSE,
      method = "REML",
      ...
    )
  }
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
  time <- seconds(fit <- fit_with(solver = "vecchia"))
  report(
    name,
    seconds = time,
    `largest gap in standard errors` = max(abs(estimates(coef(fit)) - estimates(coef(exact))) / se),
    `largest RMSE ratio` = max(rmse(fit) / exact_rmse)
  )
}

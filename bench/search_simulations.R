# auto_coregp() on simulated data with a known answer.
source("bench/common.R")
set.seed(11)

found <- sapply(rep(1:3, 10), function(rank) {
  x <- cbind(rep(runif(200, 0, 60), 7), rep(1:7, each = 200))
  data <- long(
    x,
    draw_exact(icm(matern32_kernel(), random_between(7, rank)), x) + rnorm(1400, sd = 0.2)
  )
  fit <- auto_coregp(y ~ x, data, "output", trace = FALSE)
  identical(as.integer(fit$arguments$rank[1]), rank)
})
report(
  "the search finds the true rank, of 1 to 3 among 7 outputs",
  share = mean(found),
  trials = length(found)
)

ratios <- replicate(20, {
  x <- cbind(runif(900, 0, 20), rep(1:3, each = 300))
  f <- unlist(lapply(1:3, function(p) {
    draw_exact(matern32_kernel(length_scale = c(0.5, 1.5, 4)[p]), x[x[, 2] == p, 1, drop = FALSE])
  }))
  data <- long(x, f + rnorm(900, sd = 0.3))
  is_train <- rep(1:300 <= 100, 3)
  error <- function(fit, rows) sum((predict(fit, data[rows, ])$mean - data$y[rows])^2)
  alone <- sapply(1:3, function(p) {
    error(coregp(y ~ x, data[is_train & data$output == p, ]), !is_train & data$output == p)
  })
  sqrt(error(auto_coregp(y ~ x, data[is_train, ], "output", trace = FALSE), !is_train) / sum(alone))
})
report(
  "RMSE on unrelated outputs over that of separate GPs",
  mean = mean(ratios),
  worst = max(ratios)
)

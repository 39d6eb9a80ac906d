# 100 sites by 50 replicates, against the same call on the sites' means.
source("bench/common.R")

set.seed(1)
sites <- data.frame(a = runif(100), b = runif(100))
between <- coregionalization_kernel(2, 1, c(1, 0.8), c(0.1, 0.3))
x <- cbind(as.matrix(sites)[c(1:100, 1:100), ], rep(1:2, each = 100))
f <- matrix(draw_exact(icm(matern32_kernel(length_scale = 0.3), between, 2), x), 100)
samples <- function(counts) {
  site <- rep(1:100, counts)
  shared <- rnorm(length(site), sd = 0.4)
  errors <- matrix(rnorm(2 * length(site), sd = 0.3), ncol = 2) + shared
  data.frame(sites[site, ], y = f[site, 1] + errors[, 1], z = f[site, 2] + errors[, 2])
}
equal <- samples(rep(50, 100))
unequal <- samples(sample(10:90, 100, replace = TRUE))
unequal$z[runif(nrow(unequal)) < 0.2] <- NA

cases <- list(
  `one output` = list(y ~ a + b, equal),
  `two outputs with a nugget` = list(cbind(y, z) ~ a + b, equal),
  `unequal counts and missing values` = list(cbind(y, z) ~ a + b, unequal)
)
for (name in names(cases)) {
  data <- cases[[name]][[2]]
  means <- stats::aggregate(data[c("y", "z")], data[c("a", "b")], mean, na.rm = TRUE)
  for (method in c("Bayes", "REML")) {
    time <- function(own) best_time(function() coregp(cases[[name]][[1]], own, method = method), 1)
    times <- c(time(data), time(means))
    report(
      paste0(name, ", ", method),
      all = times[1],
      means = times[2],
      ratio = times[1] / times[2]
    )
  }
}

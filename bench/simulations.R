# Simulations with a known truth: coverage, censoring and delays.
source("bench/common.R")
set.seed(9)

covers <- function(table, truth) table$lower <= truth & truth <= table$upper

between <- coregionalization_kernel(3, 2, c(1, 0.7, -0.4, 0, 0.5, 0.3), c(0.2, 0.3, 0.6))
truth <- cov2cor(coregionalization_matrix(between)[[1]])[lower.tri(diag(3))]
hits <- replicate(500, {
  # Each output at 60 of 90 sites, and at 10 new ones.
  sites <- matrix(runif(200), 100)
  x <- cbind(
    sites[c(replicate(3, sample(90, 60)), rep(91:100, 3)), ],
    c(rep(1:3, each = 60), rep(1:3, each = 10))
  )
  data <- long(
    x,
    x[, 3] +
      draw_exact(icm(matern32_kernel(length_scale = 0.2), between, 2), x) +
      rnorm(210, sd = 0.3)
  )
  fit <- plug_in_fit(y ~ ., data[1:180, ], "output")
  c(
    mean(covers(predict(fit, data[-(1:180), ]), data$y[-(1:180)])),
    covers(output_correlation(fit), truth)
  )
})
report(
  "coverage of 95% intervals, 500 data sets",
  measurements = mean(hits[1, ]),
  correlations = mean(hits[-1, ]),
  `by pair` = toString(rowMeans(hits[-1, ]))
)

pair <- coregionalization_kernel(2, 1, c(0.9, 0.9), 0.19)
results <- replicate(200, {
  x <- cbind(rep(runif(120), 2), rep(1:2, each = 120))
  f <- draw_exact(icm(matern32_kernel(length_scale = 0.05), pair), x)
  data <- long(x, exp(f + rnorm(240, sd = 0.3)))
  limit <- quantile(data$y[1:120], 0.3)
  data$flag <- data$output == 1 & data$y < limit
  measure <- function(value, ...) {
    data$y[data$flag] <- value
    fit <- plug_in_fit(log(y) ~ x, data, "output", ...)
    latent <- predict(fit, data, type = "latent")
    c(
      mean = coef(fit)[["mean[1].(Intercept)"]],
      variance = coregionalization_matrix(fit)[[1]][1, 1] - 1,
      noise_sd = sqrt(noise_variance(fit)[[1]]) - 0.3,
      censored_values = mean((latent$mean - f)[data$flag]),
      covers_process = mean(covers(latent, f)[1:120]),
      covers_censored = mean(covers(latent, f)[data$flag]),
      covers_correlation = covers(output_correlation(fit), 0.81)
    )
  }
  cbind(
    measure(limit, censored = "flag"),
    measure(limit / 2, method = "ML"),
    measure(data$y[data$flag], method = "ML")
  )
})
for (k in 1:3) {
  name <- c(
    "30% censored: bias and coverage",
    "the same with half the limit",
    "the same with nothing censored"
  )[k]
  do.call(report, c(name, as.list(rowMeans(results[, k, ]))))
}

for (type in c("matern32", "matern12")) {
  input <- get(paste0(type, "_kernel"))
  results <- replicate(40, {
    delays <- c(0, runif(3, -2, 2))
    x <- cbind(runif(400, 0, 30), rep(1:4, each = 100))
    kernel <- delay_kernel(
      icm(input(), coregionalization_kernel(4, 1, c(1, 0.8, -1, 1.2), 0.1)),
      delays
    )
    fit <- coregp(
      y ~ x,
      long(x, draw_exact(kernel, x) + rnorm(400, sd = 0.15)),
      "output",
      input(),
      1,
      delay = TRUE
    )
    limits <- confint(fit, "delay")[-1, ]
    cbind(abs(coef(fit)[2:4] - delays[-1]), limits[, 1] <= delays[-1] & delays[-1] <= limits[, 2])
  })
  report(
    paste("delays of up to 2 length scales,", type),
    median_error = median(results[, 1, ]),
    worst = max(results[, 1, ]),
    coverage = mean(results[, 2, ])
  )
}

# The default fit to some values and to ten times as many. One thread's time.
source("bench/common.R")
options(coregp.threads = 1L)

# Gaussian values, counts and yes/no.
mixed <- function(data) {
  values <- cbind(
    data$f + rnorm(nrow(data), sd = 0.3),
    observers$poisson[[2]](data$f),
    observers$bernoulli_logit[[2]](data$f)
  )
  values[cbind(seq_len(nrow(data)), data$output)]
}
three_mixed <- function(seed, length_scale, loadings) {
  list(
    seed = seed,
    n = 2e4,
    between = coregionalization_kernel(3, 1, loadings, 0.25),
    length_scale = length_scale,
    observe = mixed,
    likelihood = list(
      `1` = gaussian_likelihood(),
      `2` = poisson_likelihood(),
      `3` = bernoulli_likelihood()
    )
  )
}
cases <- list(
  `mixed, middle range` = three_mixed(1, 0.05, c(1, 1, 1)),
  `mixed, long range` = three_mixed(2, 0.2, c(1, -0.5, 0.8)),
  `mixed, short range` = three_mixed(3, 0.02, c(0.6, 0.8, -1)),
  `two Gaussian outputs` = list(
    seed = 4,
    n = 1e5,
    between = coregionalization_kernel(2, 1, c(1, 0.7), 0.2),
    length_scale = 0.02,
    observe = function(data) data$f + rnorm(nrow(data), sd = 0.2),
    likelihood = gaussian_likelihood()
  )
)

for (name in grep(c(commandArgs(TRUE), "")[1], names(cases), value = TRUE)) {
  case <- cases[[name]]
  set.seed(case$seed)
  data <- plane(10 * case$n, case$between, case$length_scale)
  data$train$y <- case$observe(data$train)
  times <- numeric()
  for (size in c(1, 10) * case$n) {
    part <- data$train[seq_len(size), ]
    reset_peak()
    time <- cpu_seconds(fit <- coregp(y ~ a + b, part, "output", likelihood = case$likelihood))
    times <- c(times, time)
    report(
      name,
      n = size,
      seconds = time,
      `process GB` = memory("VmHWM") / 1e9,
      evaluations = fit$evaluations,
      search = fit$message,
      rmse = latent_rmse(predict(fit, data$test, type = "latent")$mean, data)
    )
  }
  report(name, `ratio of times` = times[2] / times[1])
}

# What the benchmarks share. bench/run sets the environment variables.
library(coregp)

read_data <- function(name) {
  data <- read.csv(file.path(Sys.getenv("COREGP_DATA"), name))
  split(data[names(data) != "split"], data$split)
}

seconds <- function(expr) {
  start <- Sys.time()
  force(expr)
  as.double(Sys.time() - start, units = "secs")
}

# The processor's time, which other jobs disturb less. For work on one thread.
cpu_seconds <- function(expr) sum(system.time(expr)[c("user.self", "sys.self")])

# The least time over repeats that last about `total` seconds.
best_time <- function(work, total = 3, least = 3, clock = seconds) {
  times <- numeric()
  while (length(times) < least || sum(times) < total) {
    times <- c(times, clock(work()))
  }
  min(times)
}

report <- function(job, ...) {
  values <- vapply(list(...), format, "", digits = 4, scientific = FALSE)
  cat(job, ": ", paste(names(values), values, collapse = ", "), "\n", sep = "")
}

compare <- function(job, ours, peer, ...) {
  report(job, ours = ours, peer = peer, ratio = peer / ours, ...)
}

# The peers choose their own BLAS and its kernels.
python <- function(job, x, y, ...) {
  path <- tempfile(fileext = ".csv")
  on.exit(unlink(path))
  write.csv(cbind(x, y), path, row.names = FALSE)
  cleared <- paste(
    "-u",
    c("LD_PRELOAD", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
  )
  arguments <- c(cleared, Sys.getenv("COREGP_PYTHON"), "-W ignore bench/peers.py", job, path, ...)
  scan(text = system2("env", arguments, stdout = TRUE), quiet = TRUE)
}

# One term and no priors: the work that the peers do.
plug_in_fit <- function(
  formula,
  data,
  output = NULL,
  kernel = matern32_kernel(),
  ...,
  method = "REML"
) {
  coregp(formula, data, output, kernel, ..., method = method, nugget = FALSE)
}

icm <- function(input, between, inputs = 1) {
  select_dimensions(input, seq_len(inputs)) * select_dimensions(between, inputs + 1)
}

random_between <- function(n_outputs, rank) {
  coregionalization_kernel(
    n_outputs,
    rank,
    rnorm(n_outputs * rank) / sqrt(rank),
    runif(n_outputs, 0.1, 0.3)
  )
}

# A draw at the rows of `x`, whose last column is the output, from random Fourier features of a
# Matérn kernel. It shares no code with the package, and takes linear time.
draw_field <- function(x, between, length_scale, nu = 1.5, features = 400) {
  inputs <- x[, -ncol(x), drop = FALSE]
  root <- t(chol(coregionalization_matrix(between)[[1]]))
  result <- numeric(nrow(x))
  for (k in seq_len(features)) {
    frequency <- rnorm(ncol(inputs)) / length_scale / sqrt(rchisq(1, 2 * nu) / (2 * nu))
    amplitude <- (root %*% rnorm(ncol(root)))[x[, ncol(x)]]
    result <- result + amplitude * cos(drop(inputs %*% frequency) + runif(1, 0, 2 * pi))
  }
  result * sqrt(2 / features)
}

# `n` values of a field on the plane for each output in turn, and 2,000 more to test on.
plane <- function(n, between, length_scale) {
  n_outputs <- nrow(coregionalization_matrix(between)[[1]])
  x <- cbind(matrix(runif(2 * (n + 2000)), ncol = 2), rep_len(seq_len(n_outputs), n + 2000))
  f <- draw_field(x, between, length_scale, features = 200)
  data <- data.frame(a = x[, 1], b = x[, 2], output = x[, 3], f = f)
  list(train = data[seq_len(n), ], test = data[-seq_len(n), ])
}
latent_rmse <- function(predicted, data) sqrt(mean((predicted - data$test$f)^2))

observers <- list(
  bernoulli_logit = list(bernoulli_likelihood(), function(f) rbinom(length(f), 1, plogis(f))),
  poisson = list(poisson_likelihood(), function(f) rpois(length(f), exp(f)))
)

# An exact draw, for a few thousand rows at most.
draw_exact <- function(kernel, x) {
  drop(rnorm(nrow(x)) %*% chol(evaluate_kernel(kernel, x) + diag(1e-9, nrow(x))))
}

long <- function(x, y) data.frame(x = x[, seq_len(ncol(x) - 1)], output = x[, ncol(x)], y = y)

objective_time <- function(fit, gradient = TRUE) {
  objective <- gp_objective(fit)
  best_time(function() objective$fn(objective$par, gradient))
}

# Memory in bytes, on Linux: "VmRSS" now, or "VmHWM" at its peak since reset_peak().
memory <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  1024 * as.double(gsub("[^0-9]", "", line))
}

reset_peak <- function() {
  gc()
  writeLines("5", "/proc/self/clear_refs")
  memory("VmRSS")
}

scores <- function(fit, data) {
  test <- data$test
  predicted <- predict(fit, test)
  baseline <- tapply(data$train$y, data$train$output, mean)[test$output]
  by_output <- function(x) tapply(x, test$output, mean)
  list(
    rmse = sqrt(mean((test$y - predicted$mean)^2)),
    mae = mean(abs(test$y - predicted$median)),
    smse = mean(by_output((test$y - predicted$mean)^2) / by_output((test$y - baseline)^2)),
    nlpd = -mean(by_output(log_predictive_density(fit, test))),
    coverage = mean(test$y >= predicted$lower & test$y <= predicted$upper)
  )
}

with_peers <- Sys.getenv("COREGP_PEERS", "yes") == "yes"

# NA in a run without peers.
peer <- function(expr) if (with_peers) expr else NA

# Real peaks of memory beside `memory_limit`, on Linux. Each job runs in a process of its own, under
# the lowest limit of a rising series that does not refuse it. Its peak is the growth of the
# process's resident memory, and should be under 1.5 times that limit.
# The series starts at 100 MB, since R lets about 60 MB of garbage gather whatever the job.
# Arguments: patterns for the jobs to run.
source("bench/common.R")

plane <- function(n, levels = 2) {
  data <- data.frame(a = runif(n), b = runif(n), f = factor(sample(rep_len(seq_len(levels), n))))
  data$y <- sin(5 * data$a) + cos(4 * data$b) + as.integer(data$f) %% 3 + rnorm(n, sd = 0.3)
  data$z <- data$y + rnorm(n)
  data$count <- rpois(n, exp(data$y / 2))
  data
}

# Two steps reach the peak of a whole fit.
quick_fit <- function(data, formula = y ~ a + b, method = "REML", ...) {
  control <- coregp_control(max_iterations = 2, starts = 1)
  coregp(formula, data, kernel = matern32_kernel(), method = method, control = control, ...)
}

# Each job prepares its inputs, and returns the work as a function of the limit.
fitting <- function(data, ...) {
  force(data)
  function(limit) {
    options(coregp.memory_limit = limit)
    quick_fit(data, ...)
  }
}

using <- function(fit, method, ...) {
  arguments <- list(...)
  force(fit)
  # Another fit takes the place of its factorization, as if it had been read from a file.
  quick_fit(plane(20))
  function(limit) {
    fit$control$memory_limit <- limit
    do.call(method, c(list(fit), arguments))
  }
}

factor_fit <- function() quick_fit(plane(1000, 500), mean = ~f)
count_fit <- function() {
  quick_fit(plane(60), count ~ a + b, "Bayes", likelihood = poisson_likelihood())
}

jobs <- alist(
  "fit, dense" = fitting(plane(4500), solver = "dense"),
  "fit, kronecker" = fitting(plane(2500), cbind(y, z) ~ a + b, solver = "kronecker"),
  "fit, state space" = fitting(plane(1e6), y ~ a),
  "fit, vecchia" = fitting(plane(3e4), solver = "vecchia"),
  "fit, variational" = fitting(plane(4e5), count ~ a, likelihood = poisson_likelihood()),
  "fit, 200 levels" = fitting(plane(1e4, 200), y ~ a, mean = ~f),
  "predict, 500 levels" = using(factor_fit(), predict, plane(1e5, 500)),
  "predict, many rows" = using(quick_fit(plane(100)), predict, plane(1e6)),
  "predict, spline" = using(
    quick_fit(plane(300), mean = ~ splines::ns(a, 40)),
    predict,
    plane(1e5)
  ),
  "predict, mixture" = using(count_fit(), predict, plane(1e5), type = "expected"),
  "predict, vecchia" = using(quick_fit(plane(1e4), solver = "vecchia"), predict, plane(1e5)),
  "covariance" = using(quick_fit(plane(300)), predict_covariance, plane(3000)),
  "covariance, mixture" = using(count_fit(), predict_covariance, plane(1800)),
  "draws, many" = using(quick_fit(plane(300)), simulate, 5000, 1, plane(1000)),
  "draws, many rows" = using(quick_fit(plane(300), y ~ a), simulate, 10, 1, plane(2e5)),
  "draws, 500 levels" = using(factor_fit(), simulate, 2, 1, plane(2500, 500)),
  "cross-validation, dense" = using(quick_fit(plane(3000), solver = "dense"), cross_validate),
  "cross-validation, folds" = using(
    quick_fit(plane(3000), solver = "dense"),
    cross_validate,
    folds = 2
  ),
  "cross-validation, series" = using(quick_fit(plane(1e6), y ~ a), cross_validate),
  "summary" = using(quick_fit(plane(3000), solver = "dense"), summary)
)

resident_bytes <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

measure <- function(name) {
  set.seed(1)
  work <- eval(jobs[[name]])
  refusal <- 0
  for (limit in 1e8 * 1.1^(0:60)) {
    gc()
    # This sets the peak back to the present size.
    cat("5", file = "/proc/self/clear_refs")
    before <- resident_bytes("VmRSS")
    time <- system.time(result <- tryCatch(work(limit), coregp_memory_error = identity), FALSE)
    if (!inherits(result, "error")) {
      break
    }
    refusal <- max(refusal, time[["elapsed"]])
  }
  peak <- resident_bytes("VmHWM") - before
  list(
    `limit (MB)` = limit / 1e6,
    `peak (MB)` = peak / 1e6,
    ratio = peak / limit,
    `slowest refusal (s)` = refusal
  )
}

chosen <- grep(paste(commandArgs(TRUE), collapse = "|"), names(jobs), value = TRUE)
for (name in chosen) {
  result <- parallel::mccollect(parallel::mcparallel(suppressWarnings(measure(name))))[[1]]
  if (inherits(result, "try-error")) {
    message(name, ": ", result)
  } else {
    do.call(report, c(name, result))
  }
}

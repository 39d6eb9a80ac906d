# Every function on every solver, on shapes of data that the other benchmarks leave out. Then every
# kind of default call, at a usual size and at ten times that along each axis. Seconds. An argument
# chooses the shapes and kinds whose names match it.
source("bench/common.R")
source("tests/testthat/helper-random-calls.R")
set.seed(10)

make_data <- function(counts, n_inputs, shared = FALSE) {
  output <- rep(seq_along(counts), counts)
  sites <- matrix(runif(n_inputs * if (shared) max(counts) else sum(counts)), ncol = n_inputs)
  x <- cbind(sites[if (shared) sequence(counts) else TRUE, , drop = FALSE], output)
  scales <- if (n_inputs == 1) 20 / max(counts) else 0.15 * seq_len(n_inputs)^(n_inputs > 2)
  f <- draw_field(x, random_between(length(counts), 2), scales, features = 100)
  data.frame(x = x[, 1:n_inputs], output, y = f + rnorm(length(f), sd = 0.2))
}

shapes <- list(
  `dense, n = 100` = list(c(50, 50), 2, solver = "dense"),
  `dense, n = 2,000` = list(rep(500, 4), 2, solver = "dense"),
  `dense, 30 inputs` = list(c(500, 500), 30, solver = "dense"),
  `dense, 100 outputs` = list(rep(20, 100), 2, solver = "dense"),
  `kronecker, 2,000 x 3` = list(rep(2000, 3), 2, TRUE, solver = "kronecker"),
  `kronecker, 300 x 100` = list(rep(300, 100), 2, TRUE, solver = "kronecker"),
  `state space, n = 100` = list(c(50, 50), 1, solver = "state_space"),
  `state space, 100,000 + 100` = list(c(1e5, 100), 1, solver = "state_space"),
  `state space, 500 x 30` = list(rep(500, 30), 1, TRUE, solver = "state_space"),
  `vecchia, 20,000 + 200` = list(c(2e4, 200), 2, solver = "vecchia"),
  `vecchia, 10 inputs` = list(c(1e4, 1e4), 10, solver = "vecchia")
)
chosen <- function(jobs) grep(c(commandArgs(TRUE), "")[1], names(jobs), value = TRUE)
for (name in chosen(shapes)) {
  shape <- shapes[[name]]
  data <- do.call(make_data, shape[names(shape) == ""])
  inputs <- setdiff(names(data), c("output", "y"))
  new <- function(n) {
    data.frame(
      lapply(data[inputs], function(x) runif(n)),
      output = sample(max(data$output), n, TRUE)
    )
  }
  few <- new(500)
  ones <- split(new(100), 1:100)
  many <- new(if (grepl("n = 100$|100,000", name)) 1e6 else 2e4)
  x <- as.matrix(data[c(inputs, "output")])
  kernel <- icm(
    matern32_kernel(length_scale = rep(1, length(inputs))),
    coregionalization_kernel(max(data$output), min(3, max(data$output) - 1)),
    length(inputs)
  )
  times <- list(
    gp_fit = seconds(gp_fit(x, data$y, kernel, solver = shape$solver)),
    coregp = seconds(fit <- coregp(y ~ ., data, "output", solver = shape$solver)),
    evaluations = fit$evaluations,
    print = seconds(capture.output(fit)),
    `predict 500` = seconds(predict(fit, few)),
    `predict one` = seconds(lapply(ones, predict, object = fit)) / 100,
    `predict, per million` = seconds(predict(fit, many)) * 1e6 / nrow(many),
    density = seconds(log_predictive_density(fit, few, rnorm(500))),
    covariance = seconds(predict_covariance(fit, few)),
    average = seconds(predict(fit, few, average_by = rep(1:5, 100))),
    simulate = seconds(simulate(fit, 100, newdata = few)),
    `next` = seconds(next_observations(fit, few, 1)),
    fitted = seconds(fitted(fit)),
    `cv value` = seconds(cross_validate(fit)),
    `cv site` = seconds(cross_validate(fit, "site")),
    `cv 5 folds` = seconds(cross_validate(fit, "site", 5)),
    add = seconds(add_observations(fit, cbind(few[1:5, ], y = 0))),
    summary = seconds(summary(fit)),
    plot = seconds(plot(fit, outputs = 1:2))
  )
  do.call(report, c(name, lapply(times, signif, 2)))
}

usual <- list(rows = 300, outputs = 3, inputs = 2, subjects = 30, trend = 3, new = 2000)
axes <- list(
  field = names(usual)[-4],
  `wide field` = "outputs",
  series = c("rows", "outputs", "new"),
  stations = c("rows", "subjects"),
  subjects = c("subjects", "outputs", "new"),
  `random effects` = c("subjects", "trend"),
  anisotropy = "rows",
  factor = "rows",
  `varying noise` = c("rows", "outputs"),
  counts = c("rows", "outputs"),
  tweedie = "rows",
  hurdle = "rows",
  beta = "rows",
  simulator = c("rows", "inputs", "outputs"),
  fidelity = "rows",
  curves = c("rows", "outputs", "new")
)
time_kind <- function(kind, size) {
  job <- call_of_kind(kind, size)
  before <- reset_peak()
  c(
    fit = seconds(fit <- suppressWarnings(do.call(coregp, job$arguments))),
    predict = seconds(predict(fit, job$new)),
    total = seconds(predict(fit, job$new, 1, total = TRUE)),
    simulate = seconds(simulate(fit, 10, 1, job$new, 1)),
    summary = seconds(capture.output(summary(fit))),
    MB = (memory("VmHWM") - before) / 1e6
  )
}
for (kind in chosen(axes)) {
  size <- usual
  size[names(usual_sizes[[kind]])] <- usual_sizes[[kind]]
  do.call(report, c(kind, as.list(signif(time_kind(kind, size), 2))))
  for (axis in axes[[kind]]) {
    larger <- replace(size, axis, 10 * size[[axis]])
    do.call(report, c(paste("  ten times the", axis), as.list(signif(time_kind(kind, larger), 2))))
  }
}

# The state-space solver.
source("bench/common.R")
suppressPackageStartupMessages(library(KFAS))
set.seed(3)

series <- function(n, n_outputs = 4, shared = FALSE) {
  time <- if (shared) rep(seq_len(n / n_outputs), n_outputs) else runif(n, 0, n / n_outputs)
  x <- cbind(time, rep(seq_len(n_outputs), each = n / n_outputs))
  between <- random_between(n_outputs, min(2, n_outputs))
  list(
    x = x,
    y = draw_field(x, between, 50, features = 100) + rnorm(n, sd = 0.3),
    between = between
  )
}

# The same model for KFAS: each output's value and slope, with one transition for all steps.
kfas_model <- function(y, b, rate) {
  a <- exp(-rate) * matrix(c(1 + rate, -rate^2, 1, 1 - rate), 2)
  stationary <- diag(c(1, rate^2))
  part <- list(
    y = y,
    step = diag(4) %x% a,
    start = b %x% stationary,
    q = b %x% (stationary - a %*% stationary %*% t(a))
  )
  formula <- y ~ -1 +
    SSMcustom(diag(4) %x% t(c(1, 0)), step, diag(8), q, P1 = start, P1inf = matrix(0, 8, 8))
  environment(formula) <- list2env(part)
  KFAS::SSModel(formula, H = diag(0.1, 4))
}

job <- series(157892, shared = TRUE)
kernel <- icm(matern32_kernel(length_scale = 50), job$between)
condition <- function() gp_fit(job$x, job$y, kernel, gaussian_likelihood(0.1), optimize = FALSE)
model <- kfas_model(matrix(job$y, ncol = 4), coregionalization_matrix(kernel)[[1]], sqrt(3) / 50)
compare(
  "value and gradient against KFAS's value",
  objective_time(condition()),
  best_time(function() logLik(model, check.model = FALSE)),
  difference = c(logLik(condition())) - logLik(model)
)
compare(
  "conditioning and smoothing against KFAS",
  best_time(function() predict(condition(), type = "latent")),
  best_time(function() KFS(model, filtering = "none", smoothing = "signal"))
)

x <- cbind(sort(runif(1e6, 0, 1e6)), 1)
y <- rnorm(1e6)
fit <- gp_fit(
  x[, 1],
  y,
  matern32_kernel(length_scale = 50),
  gaussian_likelihood(0.1),
  optimize = FALSE
)
compare(
  "value for a million points against celerite2",
  objective_time(fit, FALSE),
  peer(python("celerite", x, y))[1]
)

real <- list(fx2007 = matern12_kernel(), weather = list(matern12_kernel(), matern32_kernel()))
for (name in names(real)) {
  data <- read_data(paste0(name, ".csv"))
  time <- best_time(function() {
    fit <<- plug_in_fit(y ~ day, data$train, "output", real[[name]], rank = 2)
  })
  do.call(
    report,
    c(
      name,
      seconds = time,
      evaluations = fit$evaluations,
      converged = fit$converged,
      scores(fit, data)[c("smse", "nlpd")]
    )
  )
}

for (shape in list(c(1e5, 4), c(1e6, 4), c(5e4, 20), c(1e6, 20))) {
  job <- series(shape[1], shape[2])
  data <- data.frame(time = job$x[, 1], output = job$x[, 2], y = job$y)
  reset_peak()
  time <- seconds(fit <- plug_in_fit(y ~ time, data, "output", rank = 2))
  report(
    "fit at unshared times",
    n = shape[1],
    outputs = shape[2],
    seconds = time,
    evaluations = fit$evaluations,
    converged = fit$converged,
    `process GB` = memory("VmHWM") / 1e9
  )
}

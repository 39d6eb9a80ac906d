# The dense solver: one log-likelihood with its gradient, memory, and whole fits.
source("bench/common.R")
set.seed(1)

work <- function(n, n_outputs = 4, rank = 2) {
  x <- cbind(matrix(runif(4 * n), n), rep_len(seq_len(n_outputs), n))
  kernel <- icm(matern52_kernel(length_scale = rep(0.7, 4)), random_between(n_outputs, rank), 4)
  list(x = x, y = rnorm(n), kernel = kernel, likelihood = gaussian_likelihood(0.1))
}

for (n_outputs in c(4, 100)) {
  job <- work(3000, n_outputs, 3)
  baseline <- reset_peak()
  control <- coregp_control(max_iterations = 2, starts = 1)
  fit <- suppressWarnings(do.call(gp_fit, c(job, control = list(control))))
  report(
    "peak memory of a fit, n = 3000",
    parameters = length(gp_objective(fit)$par),
    `n^2 doubles` = (memory("VmHWM") - baseline) / 8 / 3000^2
  )
  fit <- gp_fit(1:2, 1:2, rbf_kernel(), optimize = FALSE)
}

# The default model, with a term for each output, a rough one and a nugget.
for (n_sites in c(25, 110, 260)) {
  sites <- data.frame(a = runif(n_sites), b = runif(n_sites))
  data <- merge(sites, data.frame(output = c("p", "q", "r")))
  data$y <- sin(5 * data$a) + rnorm(nrow(data))
  fit <- coregp(y ~ a + b, data, "output", control = coregp_control(evaluations = 0))
  report("value and gradient of the default model", n = nrow(data), seconds = objective_time(fit))
}

for (n in c(200, 1000, 3000)) {
  job <- work(n)
  ours <- objective_time(do.call(gp_fit, c(job, optimize = FALSE)))
  compare(
    paste("value and gradient against GPyTorch, n =", n),
    ours,
    peer(python("dense", job$x, job$y))
  )
}
k <- evaluate_kernel(job$kernel, job$x) + diag(0.1, n)
compare("the same against chol2inv(chol(K))", ours, peer(best_time(function() chol2inv(chol(k)))))

jura <- read_data("jura_cd.csv")
parts <- split(jura$train, ~output)
logs <- lapply(parts, function(part) scale(log(part$y)))
stacked <- gp_stack_outputs(lapply(parts, `[`, c("x1", "x2")), lapply(logs, c))
term <- icm(matern32_kernel(), coregionalization_kernel(3, 2), 2)
ours <- best_time(function() fit <<- gp_fit(stacked$x, stacked$y, term + term))
median <- predict(fit, cbind(as.matrix(jura$test[c("x1", "x2")]), 1))$median
median <- exp(median * attr(logs$Cd, "scaled:scale") + attr(logs$Cd, "scaled:center"))
theirs <- peer(python("jura", stacked$x, stacked$y, -921.91))
compare(
  "Jura fit against GPyTorch with L-BFGS",
  ours,
  theirs[1],
  evaluations = fit$evaluations,
  logLik = sprintf("%.3f", logLik(fit)),
  peer_logLik = sprintf("%.3f", theirs[2]),
  mae = mean(abs(median - jura$test$y))
)

# The default call on simulated jobs with a scarce output: how often its 95% intervals cover, and
# its error beside that of the true parameters. Arguments: the number of jobs for each likelihood,
# and perhaps the likelihoods.
source("bench/common.R")

profiles <- list(
  function(r) exp(-r),
  function(r) (1 + sqrt(3) * r) * exp(-sqrt(3) * r),
  function(r) (1 + sqrt(5) * r + 5 * r^2 / 3) * exp(-sqrt(5) * r)
)

log_uniform <- function(n, low, high) exp(runif(n, log(low), log(high)))

# From a few factors, with any strength from none to nearly all of the variance.
random_correlation <- function(n_outputs) {
  loadings <- matrix(rnorm(n_outputs * sample(2, 1)), n_outputs) * log_uniform(1, 0.3, 3)
  cov2cor(tcrossprod(loadings) + diag(n_outputs))
}

random_sites <- function(n, n_inputs, is_clustered) {
  sites <- matrix(runif(n * n_inputs), n)
  if (is_clustered) sites[sample(12, n, TRUE), ] + 0.06 * matrix(rnorm(n * n_inputs), n) else sites
}

# The first output is the scarce one. Its 40 new values lie among the others' sites, half of them
# where the others were measured if the outputs share sites.
random_job <- function(least) {
  n_outputs <- sample(c(2, 2, 3, 3, 4, 6, 10), 1)
  n_target <- round(log_uniform(1, least, 100))
  n_others <- max(n_target + 20, round(log_uniform(1, 60, 400) / (n_outputs - 1)))
  n_inputs <- sample(c(1, 2, 2, 3), 1)
  shares_sites <- runif(1) < 0.6
  output <- c(rep(1, n_target + 40), rep(2:n_outputs, each = n_others))
  site <- if (shares_sites) {
    c(seq_len(n_target + 20), n_others + 1:20, rep(seq_len(n_others), n_outputs - 1))
  } else {
    seq_along(output)
  }
  x <- as.matrix(random_sites(max(site), n_inputs, runif(1) < 0.3))[site, , drop = FALSE]
  distance <- as.matrix(dist(x %*% diag(log_uniform(n_inputs, 0.7, 1.4), n_inputs)))
  long <- log_uniform(1, 0.1, 0.6) * sqrt(n_inputs / 2)
  short_share <- sample(c(0, runif(1, 0.1, 0.5)), 1)
  between <- list(long = random_correlation(n_outputs))
  related <- function() if (runif(1) < 0.5) between$long else random_correlation(n_outputs)
  between$short <- related()
  between$error <- if (runif(1) < 0.3) diag(n_outputs) else related()
  list(
    data = data.frame(x = x, output = sprintf("y%02d", output)),
    output = output,
    is_new = seq_along(output) %in% (n_target + 1:40),
    process = (1 - short_share) *
      between$long[output, output] *
      sample(profiles, 1)[[1]](distance / long) +
      short_share * between$short[output, output] * profiles[[1]](distance / long * 5),
    error = tcrossprod((log_uniform(1, 0.1, 0.8) * log_uniform(n_outputs, 0.7, 1.4))[output]) *
      between$error[output, output] *
      outer(site, site, "=="),
    correlation = ((1 - short_share) * between$long + short_share * between$short)[1, -1],
    shape = c(n_outputs = n_outputs, n_target = n_target)
  )
}

# How the target's values come from its process `f` and normal error `e`.
targets <- list(
  gaussian = list(least = 5, make = function(f, e) f + e, likelihood = gaussian_likelihood()),
  student_t = list(
    least = 8,
    make = function(f, e) f + sd(e) * rt(length(f), 4) / sqrt(2),
    likelihood = student_t_likelihood()
  ),
  poisson = list(
    least = 8,
    make = function(f, e) rpois(length(f), exp(runif(1, 1, 4) + f)),
    likelihood = poisson_likelihood()
  ),
  negative_binomial = list(
    least = 8,
    make = function(f, e) rnbinom(length(f), log_uniform(1, 1, 10), mu = exp(runif(1, 1, 4) + f)),
    likelihood = negative_binomial_likelihood()
  )
)

run_job <- function(seed, target) {
  set.seed(seed)
  job <- random_job(target$least)
  draw <- function(covariance) {
    drop(rnorm(nrow(covariance)) %*% chol(covariance + diag(1e-9, nrow(covariance))))
  }
  f <- draw(job$process)
  e <- draw(job$error)
  is_target <- job$output == 1
  job$data$y <- replace(f + e, is_target, target$make(f[is_target], e[is_target]))
  new <- job$data[job$is_new, ]
  likelihood <- c(list(target$likelihood), rep(list(gaussian_likelihood()), max(job$output) - 1))
  time <- seconds(fit <- coregp(y ~ ., job$data[!job$is_new, ], "output", likelihood = likelihood))
  predicted <- predict(fit, new)
  latent <- predict(fit, new, type = "latent")
  correlation <- output_correlation(fit)[seq_along(job$correlation), ]
  inside <- function(truth, limits) mean(truth >= limits$lower & truth <= limits$upper)
  total <- job$process + job$error
  best <- total[job$is_new, !job$is_new] %*%
    solve(total[!job$is_new, !job$is_new], (f + e)[!job$is_new])
  is_gaussian <- identical(target$likelihood, gaussian_likelihood())
  c(
    job$shape,
    response = inside(new$y, predicted),
    latent = if (is_gaussian) inside(f[job$is_new], latent) else NA,
    correlation = inside(job$correlation, correlation),
    error = if (is_gaussian) sqrt(sum((new$y - predicted$mean)^2) / sum((new$y - best)^2)) else NA,
    seconds = time
  )
}

arguments <- commandArgs(TRUE)
for (name in if (length(arguments) > 1) arguments[-1] else names(targets)) {
  seeds <- seq_len(as.integer(c(arguments, 200)[1]))
  runs <- data.frame(t(sapply(seeds, run_job, targets[[name]])))
  groups <- c(
    list(all = runs),
    split(runs, cut(runs$n_target, c(4, 10, 30, 100), c("5-10", "11-30", "31-100")), drop = TRUE),
    split(runs, ifelse(runs$n_outputs <= 4, "2-4 outputs", "6-10 outputs"))
  )
  for (group in names(groups)) {
    means <- lapply(groups[[group]][-(1:2)], function(x) round(mean(x), 3))
    do.call(report, c(paste0(name, ", ", group), jobs = nrow(groups[[group]]), means))
  }
}

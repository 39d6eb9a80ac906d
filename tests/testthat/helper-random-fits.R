# Seeded random problems over kernels, likelihoods, solvers, scales and patterns of missing values.
# bench/robustness.R runs many more of them than the tests do.

random_problem <- function(seed) {
  set.seed(seed)
  n_outputs <- sample(4, 1)
  n_inputs <- sample(3, 1, prob = c(3, 2, 1))
  n_sites <- sample(c(6, 30, 60, 100), 1, prob = c(1, 3, 4, 2))
  types <- c("matern12", "matern32", "matern52", "rbf", "spherical", "rational_quadratic")
  types <- sample(types, sample(2, 1, prob = c(3, 1)), TRUE, c(3, 3, 3, 2, 1, 1))
  has_nugget <- n_outputs > 1 && runif(1) < 0.15
  rank <- sample(max(1, n_outputs - 1), 1) * (n_outputs > 1)
  cells <- random_cells(n_sites, n_inputs, n_outputs)
  f <- random_process(cells, types, rank, n_outputs)
  families <- c("gaussian", "student_t", "bernoulli", "poisson", "negative_binomial")
  families <- if (runif(1) < 0.7) rep("gaussian", n_outputs) else sample(families, n_outputs, TRUE)
  data <- random_responses(cells, f, families)
  data[seq_len(n_inputs)] <- Map(`*`, data[seq_len(n_inputs)], 10^runif(n_inputs, -8, 8))

  is_exact <- all(families == "gaussian") && !any(data$flag)
  is_markov <- n_inputs == 1 && all(startsWith(types, "matern"))
  is_grid <- is_exact && length(types) == 1 && !anyDuplicated(cells)
  solvers <- c(
    "auto",
    "dense",
    if (is_markov) "state_space",
    if (is_grid) "kronecker",
    if (is_exact) "vecchia"
  )
  list(
    arguments = list(
      formula = y ~ .,
      data = data,
      output = "output",
      rank = rank,
      censored = "flag",
      solver = sample(solvers, 1),
      kernel = lapply(c(types, if (has_nugget) "white_noise"), function(type) {
        get(paste0(type, "_kernel"))()
      }),
      likelihood = switched_likelihood(lapply(families, function(name) {
        get(paste0(name, "_likelihood"))()
      }))
    ),
    form = if (length(types) == 1 && !has_nugget && is_exact) "Gaussian ICM" else "other",
    is_well_posed = min(tabulate(data$output, n_outputs)) >= 20
  )
}

# A series with a cycle of any shape, or with several terms whose scales lie far apart.
random_series <- function(seed) {
  set.seed(seed)
  n <- sample(c(80, 120, 160), 1)
  time <- if (runif(1) < 0.5) seq_len(n) else sort(runif(n, 0, n))
  period <- n / runif(1, 4, 10)
  wave <- function(harmonic) cospi(2 * harmonic * time / period + runif(1, 0, 2))
  process <- function(kernel) drop(rnorm(n) %*% chol(evaluate_kernel(kernel, time) + diag(1e-8, n)))
  slow <- function() process(matern52_kernel(10^runif(1, -0.5, 1), n * runif(1, 0.1, 0.5)))
  fast <- function() process(matern12_kernel(10^runif(1, -1, 0), runif(1, 1.5, 4)))
  cycle <- function() drop(vapply(1:3, wave, numeric(n)) %*% (c(1, 1.5, 1) * runif(3, 0.3, 1)))
  form <- sample(c("cycle", "cycle and drift", "fading wave", "two scales", "three terms"), 1)
  parts <- switch(
    form,
    "cycle" = list(cycle(), periodic_kernel()),
    "cycle and drift" = list(cycle() + slow(), periodic_kernel(), matern52_kernel()),
    "fading wave" = list(
      process(cosine_kernel(2, period) * matern12_kernel(1, 3 * period)) + slow(),
      cosine_kernel() * matern12_kernel(),
      matern32_kernel()
    ),
    "two scales" = list(slow() + fast(), matern52_kernel(), matern12_kernel()),
    "three terms" = list(
      cycle() + slow() + fast(),
      periodic_kernel(),
      matern52_kernel(),
      matern12_kernel()
    )
  )
  data <- data.frame(time = time * 10^runif(1, -3, 3))
  data$y <- parts[[1]] + rnorm(n, sd = 10^runif(1, -1.2, -0.4))
  list(
    arguments = list(formula = y ~ time, data = data, kernel = parts[-1]),
    form = form,
    is_well_posed = TRUE
  )
}

# Rows of inputs and an output index: a full grid, one with gaps, unshared sites, or replicates.
random_cells <- function(n_sites, n_inputs, n_outputs) {
  pattern <- sample(c("full", "gaps", "unshared", "replicates"), 1)
  site <- rep(seq_len(n_sites), n_outputs)
  if (pattern == "unshared") {
    site <- seq_along(site)
  }
  if (pattern == "replicates") {
    site <- sample(n_sites, length(site), TRUE)
  }
  cells <- cbind(
    matrix(runif(max(site) * n_inputs), ncol = n_inputs)[site, , drop = FALSE],
    rep(seq_len(n_outputs), each = n_sites)
  )
  is_kept <- pattern != "gaps" |
    runif(nrow(cells)) > runif(n_outputs, 0, 0.6)[cells[, n_inputs + 1]]
  cells[is_kept | seq_len(n_sites) <= 3, , drop = FALSE]
}

random_process <- function(cells, types, rank, n_outputs) {
  columns <- seq_len(ncol(cells) - 1)
  kernel <- sum_kernel(lapply(seq_along(types), function(q) {
    scales <- runif(length(columns), 0.1, 0.4) *
      sqrt(length(columns)) /
      q^2 *
      if (types[q] == "spherical") 2.5 else 1
    between <- coregionalization_kernel(
      n_outputs,
      rank,
      rnorm(n_outputs * rank) / sqrt(max(rank, 1)),
      runif(n_outputs, 0.1, 0.5)
    )
    input <- get(paste0(types[q], "_kernel"))(1 / q, scales)
    select_dimensions(input, columns) * select_dimensions(between, ncol(cells))
  }))
  drop(rnorm(nrow(cells)) %*% chol(evaluate_kernel(kernel, cells) + diag(1e-8, nrow(cells))))
}

random_responses <- function(cells, f, families) {
  data <- data.frame(x = cells[, -ncol(cells)], output = cells[, ncol(cells)], y = 0, flag = FALSE)
  for (p in seq_along(families)) {
    own <- data$output == p
    n <- sum(own)
    noise <- 10^runif(1, -1.5, -0.3)
    y <- switch(
      families[p],
      gaussian = f[own] + noise * rnorm(n),
      student_t = f[own] + noise * rt(n, 3),
      bernoulli = rbinom(n, 1, plogis(f[own])),
      poisson = rpois(n, exp(1 + f[own])),
      negative_binomial = rnbinom(n, 4, mu = exp(1 + f[own]))
    )
    if (families[p] %in% c("gaussian", "student_t")) {
      limit <- if (runif(1) < 0.05) stats::quantile(y, 0.2) else -Inf
      data$flag[own] <- y < limit
      y <- (pmax(y, limit) + 10 * rnorm(1)) * 10^runif(1, -8, 8)
    }
    data$y[own] <- y
  }
  data
}

# The fit, and whether it is sound: finite, and either converged or saying why not.
random_fit <- function(problem) {
  has_warned <- FALSE
  fit <- withCallingHandlers(
    do.call(plug_in_fit, problem$arguments),
    coregp_warning = function(warning) {
      has_warned <<- has_warned || inherits(warning, "coregp_convergence_warning")
      invokeRestart("muffleWarning")
    }
  )
  new <- problem$arguments$data[1:3, ]
  new[3, 1] <- 3 * new[3, 1]
  new$output <- NULL
  latent <- predict(fit, new, type = "latent")
  numbers <- c(logLik(fit), coef(fit), latent$mean, latent$sd, cross_validate(fit)$scores$nlpd)
  is_sound <- all(is.finite(numbers)) &&
    all(latent$sd >= 0) &&
    !anyNA(predict(fit, new)) &&
    fit$converged != has_warned
  list(fit = fit, is_sound = is_sound)
}

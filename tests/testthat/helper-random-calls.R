# Default calls on every kind of data, at any size. bench/robustness.R runs many random ones, and
# bench/everywhere.R times them as they grow.

call_kinds <- c(
  "field",
  "series",
  "stations",
  "subjects",
  "random effects",
  "anisotropy",
  "factor",
  "varying noise",
  "counts",
  "tweedie",
  "hurdle",
  "beta",
  "gamma",
  "binomial",
  "simulator",
  "fidelity",
  "curves"
)

# Where a kind's usual size differs from others'.
usual_sizes <- list(
  simulator = list(rows = 40, outputs = 2),
  `wide field` = list(outputs = 30, new = 200),
  fidelity = list(rows = 40),
  curves = list(rows = 60, outputs = 300, new = 50),
  hurdle = list(outputs = 1),
  tweedie = list(outputs = 1),
  stations = list(rows = 3000, outputs = 1)
)

# The `arguments` of coregp() and some `new` rows. `size` has the number of `rows`, `outputs`,
# `inputs`, `subjects` (or stations), `trend` columns and `new` rows. Subjects have 8 rows each.
call_of_kind <- function(kind, size) {
  n <- if (kind %in% c("subjects", "random effects")) 8 * size$subjects else size$rows
  n_outputs <- if (kind == "fidelity") 2 else size$outputs
  sites <- sites_of_kind(kind, n + size$new, size)
  f <- smooth_outputs(
    sites$x,
    n_outputs,
    is_rough = !kind %in% c("simulator", "fidelity", "curves")
  )
  if (!is.null(sites$data$id)) {
    f <- f + rnorm(size$subjects)[sites$data$id]
  }
  data <- sites$data
  data$y <- matrix(responses_of_kind(kind, f, sites$x), nrow(f))
  arguments <- c(
    list(formula = reformulate(sites$inputs, "y"), data = data[seq_len(n), ]),
    arguments_of_kind(kind, grep("^z", names(data), value = TRUE), sites$inputs)
  )
  is_gap <- runif(n * n_outputs) < 0.1 & row(arguments$data$y) > 4
  if (kind == "fidelity") {
    is_gap <- col(arguments$data$y) == 2 & row(arguments$data$y) > max(n / 4, 2)
  }
  arguments$data$y[is_gap & !kind %in% c("simulator", "curves")] <- NA
  list(arguments = arguments, new = data[-seq_len(n), names(data) != "y", drop = FALSE])
}

# The `data`, the names of its `inputs`, and those as numbers from 0 to 1 (`x`).
sites_of_kind <- function(kind, n, size) {
  n_inputs <- switch(
    kind,
    series = ,
    subjects = ,
    `random effects` = 1,
    stations = 3,
    anisotropy = 2,
    size$inputs
  )
  x <- matrix(runif(n * n_inputs), n)
  id <- if (kind %in% c("stations", "subjects", "random effects")) {
    rep_len(seq_len(size$subjects), n)
  }
  if (kind %in% c("series", "stations")) {
    day <- (seq_len(n) - 1) %/% (if (kind == "stations") size$subjects else 1)
    x[, n_inputs] <- day / 100
  }
  if (kind == "stations") {
    x[, 1:2] <- x[id, 1:2]
  }
  data <- data.frame(x = x)
  if (kind %in% c("series", "stations")) {
    data[[n_inputs]] <- as.Date("2020-01-01") + day
  }
  if (kind == "factor") {
    data$level <- rep_len(letters[1:4], n)
    x <- cbind(x, 0.1 * match(data$level, letters))
  }
  inputs <- names(data)
  data$id <- id
  data$trials <- rep_len(1:6, n)
  if (kind %in% c("field", "random effects")) {
    data[paste0("z", seq_len(size$trend - 1))] <- rnorm(n * (size$trend - 1))
  }
  list(data = data, inputs = inputs, x = x)
}

# Mixtures of three sums of random waves, with a variance near 1.
smooth_outputs <- function(x, n_outputs, is_rough) {
  sources <- replicate(3, {
    frequencies <- matrix(rnorm(40 * ncol(x), sd = 4 / sqrt(ncol(x))), ncol(x))
    stretch <- if (is_rough) 1 / sqrt(rchisq(40, 3) / 3) else rep(0.7, 40)
    drop(
      cos(x %*% sweep(frequencies, 2, stretch, `*`) + rep(runif(40, 0, 7), each = nrow(x))) %*%
        rep(0.22, 40)
    )
  })
  sources %*% rbind(0.8, matrix(rnorm(2 * n_outputs, sd = 0.4), 2))
}

responses_of_kind <- function(kind, f, x) {
  n <- length(f)
  switch(
    kind,
    simulator = ,
    fidelity = f,
    curves = tanh(f),
    counts = rnbinom(n, 4, mu = exp(1 + f)),
    tweedie = rgamma(n, 2 * rpois(n, exp(f / 2)), 2 / exp(f / 2)),
    hurdle = rbinom(n, 1, plogis(1 + f)) * rgamma(n, 3, 3 / exp(f)),
    gamma = rgamma(n, 3, 3 / exp(f)),
    beta = pmin(pmax(rbeta(n, 20 * plogis(f), 20 * plogis(-f)), 1e-6), 1 - 1e-6),
    binomial = rbinom(n, rep_len(1:6, nrow(f)), plogis(f)),
    `varying noise` = f + rnorm(n, sd = 0.05 + 0.5 * x[, 1]),
    f + rnorm(n, sd = 0.3)
  )
}

arguments_of_kind <- function(kind, covariates, inputs) {
  switch(
    kind,
    field = list(mean = reformulate(c("1", covariates))),
    subjects = list(group = "id"),
    `random effects` = list(mean = reformulate(c(covariates, "(1 | id)"))),
    anisotropy = list(anisotropy = TRUE),
    `varying noise` = list(noise = reformulate(inputs[1])),
    counts = list(likelihood = negative_binomial_likelihood()),
    tweedie = list(likelihood = tweedie_likelihood()),
    hurdle = list(likelihood = hurdle_likelihood()),
    gamma = list(likelihood = gamma_likelihood()),
    beta = list(likelihood = beta_likelihood()),
    binomial = list(likelihood = binomial_likelihood(), trials = "trials"),
    simulator = ,
    curves = list(deterministic = TRUE),
    fidelity = list(deterministic = TRUE, fidelity = c("y1", "y2"))
  )
}

# A small call of the seed's kind, in random units. Its fit is sound if it gives finite predictions
# with ordered intervals, and either converged or said that it did not.
random_call <- function(seed) {
  set.seed(seed)
  kind <- call_kinds[1 + seed %% length(call_kinds)]
  size <- list(
    rows = sample(c(12, 25, 50), 1),
    outputs = sample(3, 1, prob = 3:1),
    inputs = sample(3, 1),
    subjects = sample(3:8, 1),
    trend = sample(2:3, 1),
    new = 4
  )
  size$outputs <- size$outputs * if (kind == "curves") 20 else 1
  job <- call_of_kind(kind, size)
  if (!kind %in% c("counts", "beta", "binomial")) {
    job$arguments$data$y <- job$arguments$data$y * 10^runif(1, -6, 6)
  }
  for (name in grep("^x", names(Filter(is.numeric, job$new)), value = TRUE)) {
    unit <- if (kind == "anisotropy") 1000 else 10^runif(1, -6, 6)
    job$new[[name]] <- unit * (job$new[[name]] + 50)
    job$arguments$data[[name]] <- unit * (job$arguments$data[[name]] + 50)
  }
  has_warned <- FALSE
  fit <- withCallingHandlers(do.call(coregp, job$arguments), coregp_warning = function(warning) {
    has_warned <<- has_warned || inherits(warning, "coregp_convergence_warning")
    invokeRestart("muffleWarning")
  })
  p <- predict(fit, job$new)
  draws <- unlist(simulate(fit, 2, 1, job$new))
  is_sound <- all(is.finite(c(unlist(p[c("mean", "sd", "lower", "upper")]), draws, coef(fit)))) &&
    all(p$lower <= p$median & p$median <= p$upper) &&
    fit$converged != has_warned
  list(kind = kind, converged = fit$converged, is_sound = is_sound)
}

# Random fits: soundness, and how often the default search finds the best of 20 random starts.
# Arguments: the first and last seed.
# The search was tuned on seeds above 10,000.
source("bench/common.R")
source("tests/testthat/helper-random-fits.R")
options(coregp.threads = 1)
ends <- replace(c(1, 2000), seq_along(commandArgs(TRUE)), as.integer(commandArgs(TRUE)))

random_start <- function(fit) {
  table <- fit$parameters
  size <- length(table$unit)
  values <- table$unit *
    ifelse(table$kind == "W", rnorm(size, sd = 0.6), exp(runif(size, log(0.01), 0)))
  is_shape <- table$kind %in% c("df", "size", "alpha", "scale")
  values[is_shape] <- (table$unit * exp(runif(size, -0.5, 1.5)))[is_shape]
  setNames(values, table$label)[!table$held]
}

trial <- function(seed) {
  problem <- random_problem(seed)
  time <- seconds(result <- tryCatch(random_fit(problem), error = identity))
  row <- data.frame(
    seed,
    problem[c("is_icm", "is_well_posed")],
    time,
    is_sound = FALSE,
    converged = NA,
    shortfall = NA
  )
  if (inherits(result, "error")) {
    message("seed ", seed, ": ", conditionMessage(result))
    return(row)
  }
  fit <- result$fit
  row[c("is_sound", "converged")] <- list(result$is_sound, fit$converged)
  if (problem$is_well_posed) {
    control <- coregp_control(starts = 1, tolerance = 1e-3)
    others <- replicate(
      20,
      tryCatch(
        logLik(suppressWarnings(update(fit, start = random_start(fit), control = control))),
        coregp_numerical_error = function(error) -Inf
      )
    )
    row$shortfall <- max(others) - c(logLik(fit))
  }
  row
}

results <- do.call(
  rbind,
  parallel::mclapply(ends[1]:ends[2], trial, mc.cores = parallel::detectCores())
)
dir.create("bench/results", showWarnings = FALSE)
write.csv(results, "bench/results/robustness.csv", row.names = FALSE)
report(
  "random fits",
  n = nrow(results),
  unsound = sum(!results$is_sound),
  `not converged` = sum(!results$converged, na.rm = TRUE),
  slowest = max(results$time)
)
for (is_icm in c(TRUE, FALSE)) {
  shortfall <- na.omit(results$shortfall[results$is_icm == is_icm])
  report(
    if (is_icm) "well-posed Gaussian ICMs" else "other well-posed models",
    n = length(shortfall),
    `within 0.1 of the best` = mean(shortfall < 0.1)
  )
}

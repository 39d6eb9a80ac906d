# Random fits: soundness, how often the default search finds the best of 20 random starts, and how
# often a refit ends below a fresh fit. Every third problem is a series with cycles or several
# terms. Then default calls on every kind of data. Arguments: the first and last seed, and the
# number of default calls.
# The search was tuned on seeds above 10,000.
source("bench/common.R")
source("tests/testthat/helper-models.R")
source("tests/testthat/helper-random-fits.R")
options(coregp.threads = 1)
source("tests/testthat/helper-random-calls.R")
ends <- replace(c(1, 3000, 2000), seq_along(commandArgs(TRUE)), as.integer(commandArgs(TRUE)))

random_start <- function(fit) {
  table <- fit$parameters
  size <- length(table$unit)
  values <- table$unit *
    ifelse(table$kind == "W", rnorm(size, sd = 0.6), exp(runif(size, log(0.01), 0)))
  is_shape <- table$kind %in% c("df", "size", "alpha", "scale")
  values[is_shape] <- (table$unit * exp(runif(size, -0.5, 1.5)))[is_shape]
  # A period drawn at random is hardly ever near a cycle, so half are multiples of the estimate.
  is_period <- table$kind == "period" & runif(size) < 0.5
  multiples <- sample(c(1 / 3, 1 / 2, 1, 2, 3), size, TRUE)
  values[is_period] <- (coef(fit)[table$label] * multiples)[is_period]
  setNames(values, table$label)[!table$held]
}

best_of_random_starts <- function(fit) {
  control <- coregp_control(starts = 1, tolerance = 1e-3)
  max(replicate(
    20,
    tryCatch(
      logLik(suppressWarnings(update(fit, start = random_start(fit), control = control))),
      coregp_numerical_error = function(error) -Inf
    )
  ))
}

# The log-likelihood of a fit to the first third of a series, refitted with the rest.
refitted <- function(fit) {
  is_early <- seq_len(nrow(fit$data)) <= nrow(fit$data) / 3
  suppressWarnings({
    early <- update(fit, data = fit$data[is_early, ])
    c(logLik(add_observations(early, fit$data[!is_early, ], refit = TRUE)))
  })
}

trial <- function(seed) {
  is_series <- seed %% 3 == 0
  problem <- if (is_series) random_series(seed) else random_problem(seed)
  time <- seconds(result <- tryCatch(random_fit(problem), error = identity))
  row <- data.frame(seed, problem[c("form", "is_well_posed")], time, is_sound = FALSE)
  row[c("converged", "evaluations", "shortfall", "refit_shortfall")] <- NA
  if (inherits(result, "error")) {
    message("seed ", seed, ": ", conditionMessage(result))
    return(row)
  }
  fit <- result$fit
  row$is_sound <- result$is_sound
  row[c("converged", "evaluations")] <- fit[c("converged", "evaluations")]
  if (problem$is_well_posed) {
    row$shortfall <- best_of_random_starts(fit) - c(logLik(fit))
  }
  if (is_series) {
    row$refit_shortfall <- c(logLik(fit)) - refitted(fit)
  }
  row
}

results <- do.call(
  rbind,
  parallel::mclapply(ends[1]:ends[2], trial, mc.cores = parallelly::availableCores())
)
dir.create("bench/results", showWarnings = FALSE)
write.csv(results, "bench/results/robustness.csv", row.names = FALSE)
report(
  "random fits",
  n = nrow(results),
  unsound = sum(!results$is_sound),
  `not converged` = sum(!results$converged, na.rm = TRUE),
  `median evaluations` = median(results$evaluations, na.rm = TRUE),
  slowest = max(results$time)
)
posed <- results[!is.na(results$shortfall), ]
for (own in c(split(posed, posed$form), list(posed))) {
  report(
    paste("well-posed:", if (nrow(own) == nrow(posed)) "all" else own$form[1]),
    n = nrow(own),
    `within 0.1 of the best` = mean(own$shortfall < 0.1),
    `worst shortfall` = max(own$shortfall)
  )
}
shortfall <- na.omit(results$refit_shortfall)
report("refits", n = length(shortfall), `within 0.1 of a fresh fit` = mean(shortfall < 0.1))

calls <- parallel::mclapply(
  seq_len(ends[3]),
  mc.cores = parallelly::availableCores(),
  function(seed) {
    tryCatch(random_call(seed), error = function(error) {
      message("default call ", seed, ": ", conditionMessage(error))
      list(is_sound = FALSE, converged = NA)
    })
  }
)
report(
  "default calls",
  n = length(calls),
  unsound = sum(!vapply(calls, `[[`, NA, "is_sound")),
  `not converged` = sum(!vapply(calls, `[[`, NA, "converged"), na.rm = TRUE)
)

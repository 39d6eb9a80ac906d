# next_observations(goal = "minimum" or "maximum"): expected improvement (Jones, Schonlau and Welch
# 1998), times the probability that the constraints are met. Below, lower is better: `task$sign` is
# -1 for a maximum.

# As rank_by_variance(), with the `improvement` and the probability that a row is `feasible`.
rank_by_improvement <- function(fit, task) {
  target <- task$at(task$target)
  latent <- latent_mixture(fit, target)
  best <- best_so_far(fit, task)
  gap <- best - task$sign * latent$mean
  sd <- pmax(sqrt(latent$variance), 1e-150)
  expected <- rowSums(latent$weight * (gap * stats::pnorm(gap / sd) + sd * stats::dnorm(gap / sd)))
  feasible <- feasibility(constraint_limits(fit, task, task$at), length(expected))
  # Until something meets the constraints, that is the only goal.
  improvement <- feasible *
    (if (is.finite(best)) pmax(expected, 0) else 1) *
    revealed_share(fit, task, target)
  # Where no improvement is in sight, explore.
  index <- order(-improvement / task$cost, -matched_normal(latent)$variance)
  list(index = index, improvement = improvement[index], feasible = feasible[index])
}

# Each pick adds the most to the expected best of the batch, over joint draws of what it may find.
batch_by_improvement <- function(fit, task, ranking, n) {
  ranked <- seq_len(min(sum(!is.na(ranking$improvement)), max(300, n)))
  pool <- ranking$index[ranked]
  at <- function(p) take(task$at(p), pool)
  outputs <- c(task$target, task$constrained)
  scores <- standard_draws(latent_covariance_of(fit, Reduce(join_rows, lapply(outputs, at))), 500)
  scores_of <- function(k) scores[(k - 1) * length(pool) + seq_along(pool), , drop = FALSE]
  normal <- matched_normal(latent_mixture(fit, at(task$target)))
  best <- best_so_far(fit, task)
  gains <- best - task$sign * (normal$mean + sqrt(normal$variance) * scores_of(1))
  gains[] <- if (is.finite(best)) pmax(gains, 0) else 1
  limits <- constraint_limits(fit, task, at)
  for (k in seq_along(limits)) {
    gains <- gains * (scores_of(k + 1) >= limits[[k]][, 1] & scores_of(k + 1) <= limits[[k]][, 2])
  }
  whole <- rowMeans(gains)
  chosen <- integer()
  improvement <- numeric()
  for (k in seq_len(n)) {
    # The draws say only what share of a row's improvement the earlier picks leave.
    left <- ranking$improvement[ranked] * ifelse(whole > 0, rowMeans(gains) / whole, k == 1)
    pick <- which.max(replace(left / task$cost[pool], chosen, NA))
    chosen <- c(chosen, pick)
    improvement <- c(improvement, left[pick])
    gains <- pmax(gains - rep(gains[pick, ], each = nrow(gains)), 0)
  }
  list(index = pool[chosen], improvement = improvement, feasible = ranking$feasible[chosen])
}

# `count` columns of standard normal scores with the correlations of `covariance`. They are the same
# in every call, and leave R's random numbers alone.
standard_draws <- function(covariance, count) {
  sd <- sqrt(pmax(diag(covariance), 1e-300))
  spectrum <- eigen(covariance / tcrossprod(sd), symmetric = TRUE)
  kept <- spectrum$values > 1e-6
  # Multiples of the roots of numbers that are not squares fill the unit cube evenly.
  steps <- sqrt(seq_len(sum(kept)) * 4 - 2)
  uniform <- (outer(steps, seq_len(count)^2) %% 1) * 0.9998 + 1e-4
  spectrum$vectors[, kept, drop = FALSE] %*% (sqrt(spectrum$values[kept]) * stats::qnorm(uniform))
}

# The target's best mean at the places where it was observed and the constraints are probably met;
# Inf if there is none.
best_so_far <- function(fit, task) {
  observed <- take(fit$model$observations, fit$model$observations$output == task$target)
  query <- new_query(fit, NULL, fit$outputs, at_all_rows = TRUE)$rows
  at <- function(p) {
    with_replicates(take(query, query$output == p & query$row %in% observed$row), fit$model, FALSE)
  }
  means <- task$sign * matched_normal(latent_mixture(fit, at(task$target)))$mean
  is_feasible <- feasibility(constraint_limits(fit, task, at), length(means)) > 0.5
  min(means[is_feasible], Inf, na.rm = TRUE)
}

# For each constraint, its two ends as standard normal scores of the output's expected value at the
# rows `at(p)`.
constraint_limits <- function(fit, task, at) {
  Map(
    function(p, range) {
      scores <- lapply(range, function(end) {
        if (is.infinite(end)) {
          return(end)
        }
        request <- list(
          type = "expected",
          level = 0.95,
          threshold = rep(list(end), length(fit$outputs))
        )
        stats::qnorm(predict_in_tiles(fit, at(p), request)$exceedance, lower.tail = FALSE)
      })
      matrix(unlist(lapply(scores, rep_len, length(at(p)$output))), ncol = 2)
    },
    task$constrained,
    task$subject_to
  )
}

# The constraints count as independent.
feasibility <- function(limits, n) {
  Reduce(
    `*`,
    lapply(limits, function(own) stats::pnorm(own[, 2]) - stats::pnorm(own[, 1])),
    rep(1, n)
  )
}

# For each candidate, the share of the target's variance at its inputs that measuring it would
# remove: 1 for the target itself without noise, and less for a cheaper level or a noisy value.
revealed_share <- function(fit, task, target) {
  shares <- lapply(in_blocks(length(target$output), 100L), function(i) {
    covariance <- latent_covariance_of(fit, join_rows(take(target, i), take(task$rows, i)))
    own <- seq_along(i)
    covariance[cbind(own, own + length(i))]^2 / pmax(diag(covariance)[own], 1e-300)
  })
  pmin(as.double(unlist(shares)) * measurement_precision(fit, task$rows), 1)
}

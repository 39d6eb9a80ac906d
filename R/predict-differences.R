# Differences of the latent process between pairs of rows.

# `points` are sets of equally many rows. Gives the latent mixture of each set less the one before.
difference_mixtures <- function(fit, points) {
  latents <- with_one_trend_warning(lapply(points, latent_mixture, fit = fit))
  differences <- lapply(seq_along(points[-1]), function(j) {
    mean <- latents[[j + 1]]$mean - latents[[j]]$mean
    list(mean = mean, variance = NA * mean, weight = latents[[j]]$weight)
  })
  known <- which(!is.na(Reduce(`+`, lapply(latents, function(latent) latent$mean[, 1]))))
  # Neighbours go together. A call to an approximate solver costs much, however few its rows.
  known <- known[do.call(order, unname(matrix_columns(points[[2]]$x[known, , drop = FALSE])))]
  batches <- in_blocks(length(known), if (solver_abilities(fit)$is_exact) 64L else 700L)
  for (k in seq_along(component_weights(fit))) {
    for (i in lapply(batches, function(batch) known[batch])) {
      variances <- difference_variances(fit, lapply(points, take, i), k)
      for (j in seq_along(variances)) {
        differences[[j]]$variance[i, k] <- variances[[j]]
      }
    }
  }
  differences
}

# In one component, the variances of each set of rows less the one before.
difference_variances <- function(fit, points, component) {
  cores <- lapply(points, function(rows) core_rows(fit$model, rows)$core)
  joined <- do.call(Map, c(function(...) if (is.matrix(..1)) rbind(...) else c(...), cores))
  covariance <- call_engine(fit, cpp_covariance, joined, component = component)
  n <- length(points[[1]]$output)
  lapply(seq_along(points[-1]), function(j) {
    a <- (j - 1L) * n + seq_len(n)
    sizes <- diag(covariance)[a] + diag(covariance)[a + n]
    clamp_rounding(sizes - 2 * covariance[cbind(a, a + n)], sizes)
  })
}

# The prior of a community's trend. Species answer a covariate in similar ways, so its slopes share
# one normal prior, whose mean and sd are estimated from all of them (empirical Bayes). That keeps a
# slope which rests on a few large counts from being carried to the ends of the covariate's range.

# Fewer slopes say too little about their spread.
fewest_pooled_slopes <- 5L

# `trend` is fit_trend()'s, before it has rows.
with_pooled_slopes <- function(trend, model, likelihoods, by_output) {
  slopes <- lapply(seq_along(by_output), function(p) {
    rough_slopes(trend, model, family_of(likelihoods[[p]]), p, by_output[[p]])
  })
  slopes <- bind_tables(Filter(length, slopes))
  centre <- unlist(lapply(trend$blocks, function(block) block$centre))
  for (i in split(seq_along(slopes$pool), as.character(slopes$pool))) {
    if (length(i) >= fewest_pooled_slopes) {
      # Outputs with missing values see different spreads of the covariate, so all use the median.
      unit <- slopes$unit[i] / stats::median(abs(slopes$unit[i]))
      prior <- common_normal(unit * slopes$estimate[i], unit^2 * slopes$variance[i])
      centre[slopes$index[i]] <- prior$mean / unit
      trend$prior_precision[slopes$index[i]] <- unit^2 / prior$variance
    }
  }
  for (p in seq_along(trend$blocks)) {
    trend$blocks[[p]]$centre[] <- centre[trend$first[p] - 1L + seq_along(trend$blocks[[p]]$kept)]
  }
  trend
}

# A table of the slopes of output p, whose observations are `i`, with no process:
#   index               among all the trend's coefficients
#   pool                the link and the covariate
#   unit                the signed change in the orthogonal column for a unit of its covariate
#   estimate, variance  of that column's coefficient
# NULL without an intercept, since the columns are then not centred.
rough_slopes <- function(trend, model, family, p, i) {
  block <- trend$blocks[[p]]
  names <- model$covariate_names[[p]][block$kept]
  has_slopes <- length(names) > 1 && names[1] == "(Intercept)" && length(i) > length(names)
  if (!has_slopes || is.null(family$trend_family)) {
    return(NULL)
  }
  own <- take(model$observations[c("covariates", "offset", "trials")], i)
  design <- own$covariates[, block$kept, drop = FALSE] %*% block$basis
  glm <- trend_glm(design, model$y[i], own, family, control = list(epsilon = 1e-4, maxit = 8))
  # The process that is left out shows as overdispersion.
  dispersion <- sum(glm$weights * glm$residuals^2) / glm$df.residual
  information <- crossprod(design * sqrt(glm$weights)) / max(dispersion, family$is_discrete, 1e-100)
  slopes <- list(
    index = trend$first[p] - 1L + seq_along(names),
    pool = paste(family$link, names),
    unit = diag(block$basis),
    estimate = glm$coefficients,
    variance = diag(chol2inv(chol(information + diag(1e-8 * max(information), length(names)))))
  )
  take(slopes, seq_along(names) > 1 & is.finite(slopes$estimate))
}

# The `mean` and `variance` of one more value from the normal that gave these, each of which was
# seen with an error of known `variances`. That normal's sd is at its posterior mode, under a
# lognormal prior about 0.5.
common_normal <- function(estimates, variances) {
  weights_at <- function(log_sd) 1 / (variances + exp(2 * log_sd))
  log_posterior <- function(log_sd) {
    weights <- weights_at(log_sd)
    misfit <- sum(weights * (estimates - stats::weighted.mean(estimates, weights))^2)
    (sum(log(weights)) - log(sum(weights)) - misfit - (log_sd - log(0.5))^2) / 2
  }
  log_sd <- stats::optimize(log_posterior, log(c(0.01, 10)), maximum = TRUE)$maximum
  weights <- weights_at(log_sd)
  list(
    mean = stats::weighted.mean(estimates, weights),
    variance = exp(2 * log_sd) + 1 / sum(weights)
  )
}

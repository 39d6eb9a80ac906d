# The trend in a well-conditioned basis. Each output's design is made orthogonal, and its
# least-squares fit is moved into the offset, so that C++ estimates only a small correction.
fit_trend <- function(model, likelihoods, by_output) {
  observations <- model$observations
  blocks <- lapply(seq_along(by_output), function(p) {
    own <- take(observations[c("covariates", "offset", "censoring", "trials")], by_output[[p]])
    own$covariates <- own$covariates[, seq_along(model$covariate_names[[p]]), drop = FALSE]
    trend_block(own, model$y[by_output[[p]]], likelihoods[[p]], isTRUE(model$has_priors))
  })
  sizes <- vapply(blocks, function(block) length(block$kept), 1L)
  trend <- list(
    blocks = blocks,
    first = cumsum(c(1L, sizes)),
    prior_precision = rep(vapply(blocks, function(block) block$prior_precision, 1), sizes)
  )
  if (isTRUE(model$has_priors) && is_community(likelihoods)) {
    trend <- with_pooled_slopes(trend, model, likelihoods, by_output)
  }
  c(trend, trend_rows(trend, observations, by_output)[c("design", "offset")])
}

# For one output, whose covariates are X:
#   kept      the columns of X that are not combinations of earlier ones
#   basis     X[, kept] %*% basis has orthogonal columns of mean square 1
#   centre    the least-squares coefficients in that basis, on which any prior is centred
#   aliases   X %*% aliases is zero for every row that the data can speak for
#   spread    the mean square of the residuals, and `variance`, the same about their mean
trend_block <- function(own, y, likelihood, has_priors) {
  covariates <- own$covariates
  n <- nrow(covariates)
  block <- list(
    kept = integer(),
    basis = diag(0),
    aliases = diag(ncol(covariates)),
    prior_precision = 0
  )
  if (length(covariates) > 0) {
    decomposition <- qr(covariates, tol = 1e-10)
    if (decomposition$rank > 0) block[c("kept", "basis", "aliases")] <- trend_basis(decomposition)
  }
  design <- covariates[, block$kept, drop = FALSE] %*% block$basis
  family <- family_of(likelihood)
  working <- working_response(family, y, own) - (own$offset %||% 0)
  block$centre <- drop(crossprod(design, working)) / n
  residual <- robust_residual(working - drop(design %*% block$centre), likelihood)
  block$spread <- if (n > 0) mean(residual^2) else 0
  block$variance <- if (n > 0) mean((residual - mean(residual))^2) else 0
  if (n > 0 && block$spread <= 1e-28 * mean(working^2)) {
    block$spread <- 0
  }
  if (family$is_discrete) {
    block$spread <- block$variance <- max(block$spread, 0.25)
  }
  # On a link scale, rare events leave the coefficients all but infinite even without separation.
  is_bayesian <- has_priors && !family$is_additive
  if (ncol(design) > 0 && (is_bayesian || is_separated(design, y, own, family))) {
    scale <- if (family$is_additive) {
      max(block$spread, 1e-4 * mean(y^2), 1e-200)
    } else {
      1
    }
    block$prior_precision <- 1 / (2.5^2 * scale)
  }
  block
}

trend_basis <- function(decomposition) {
  leading <- seq_len(decomposition$rank)
  kept <- decomposition$pivot[leading]
  dropped <- decomposition$pivot[-leading]
  upper <- qr.R(decomposition)[leading, , drop = FALSE]
  inverse <- backsolve(upper[, leading, drop = FALSE], diag(length(kept)))
  aliases <- matrix(0, ncol(upper), length(dropped))
  aliases[kept, ] <- -inverse %*% upper[, -leading, drop = FALSE]
  aliases[cbind(dropped, seq_along(dropped))] <- 1
  list(kept, sqrt(nrow(decomposition$qr)) * inverse, aliases)
}

# Outliers should not set the scales that a heavy-tailed fit starts from.
robust_residual <- function(residual, likelihood) {
  limit <- if (family_of(likelihood)$is_heavy_tailed) 3 * stats::mad(residual)
  if (!isTRUE(limit > 0)) {
    return(residual)
  }
  centre <- stats::median(residual)
  pmin(pmax(residual, centre - limit), centre + limit)
}

# Whether the trend's likelihood keeps rising as some coefficient goes to infinity.
is_separated <- function(design, y, own, family) {
  if (is.null(family$trend_family)) {
    exact <- own$censoring == 0
    return(!all(exact) && qr(design[exact, , drop = FALSE])$rank < ncol(design))
  }
  iterate <- function(...) trend_glm(design, y, own, family, ...)
  settled <- iterate(control = list(epsilon = 1e-5, maxit = 50))
  further <- iterate(start = settled$coefficients, control = list(epsilon = 1e-300, maxit = 4))
  !isTRUE(max(abs(further$linear.predictors - settled$linear.predictors)) < 0.1)
}

# The trend of one output, fitted with no process.
trend_glm <- function(design, y, own, family, ...) {
  trials <- own$trials %||% rep(1, length(y))
  suppressWarnings(stats::glm.fit(
    design,
    y / pmax(trials, 1),
    trials,
    offset = own$offset,
    family = family$trend_family(),
    ...
  ))
}

# The design and the offset for some rows. The offset is NA where the trend cannot be estimated.
trend_rows <- function(trend, rows, by_output = rows_by_output(rows$output, length(trend$blocks))) {
  design <- matrix(0, length(rows$output), ncol(trend$design) %||% max(diff(trend$first)))
  offset <- rows$offset %||% numeric(nrow(design))
  for (p in seq_along(by_output)) {
    block <- trend$blocks[[p]]
    i <- by_output[[p]]
    if (nrow(block$aliases) == 0 || length(i) == 0) {
      next
    }
    basis <- matrix(0, nrow(block$aliases), length(block$kept))
    basis[block$kept, ] <- block$basis
    own <- design_times(rows, i, basis)
    design[i, seq_len(ncol(own))] <- own
    offset[i] <- offset[i] + own %*% block$centre
    if (ncol(block$aliases) > 0) {
      allowance <- 1e-6 * (design_times(rows, i, abs(block$aliases), abs) + 1e-3)
      offset[i[rowSums(abs(design_times(rows, i, block$aliases)) > allowance) > 0]] <- NA
    }
  }
  list(design = design, offset = offset)
}

# For each observation, its output's correction to the trend, padded like the design.
trend_coefficient_rows <- function(fit) {
  trend <- fit$model$trend
  sizes <- diff(trend$first)
  coefficients <- matrix(0, length(sizes), ncol(trend$design))
  coefficients[cbind(rep(seq_along(sizes), sizes), sequence(sizes))] <- fit$state$coefficients
  coefficients[fit$model$observations$output, , drop = FALSE]
}

# The coefficients in terms of the user's covariates, and their covariance.
trend_estimates <- function(fit) {
  model <- fit$model
  trend <- model$trend
  size <- length(trend$prior_precision)
  basis <- matrix(0, size, size)
  output <- rep(seq_along(trend$blocks), diff(trend$first))
  for (p in unique(output)) {
    block <- trend$blocks[[p]]
    basis[output == p, output == p] <- uncentring(fit$frame, p, block$kept) %*% block$basis
  }
  term <- as.character(unlist(Map(
    function(block, names) names[block$kept],
    trend$blocks,
    model$covariate_names
  )))
  centre <- as.double(unlist(lapply(trend$blocks, function(block) block$centre)))
  list(
    name = sprintf("mean[%s].%s", model$outputs[output], term),
    output = output,
    term = term,
    value = drop(basis %*% (centre + fit$state$coefficients)),
    covariance = basis %*% fit$state$coefficient_covariance %*% t(basis)
  )
}

# The objective in C++ is for the model's scale and the orthogonal basis. This takes it to the
# data's scale and, under REML, to the user's covariates.
objective_shift <- function(model) {
  is_reml <- model$method == "REML"
  shift <- 0
  if (any(model$transforms != "none")) {
    counts <- output_counts(model)
    weight <- if (is_reml) 1 - diff(model$trend$first) / counts else rep(1, length(counts))
    shift <- sum(weight[model$observations$output] * log_jacobian(model, model$observations))
  }
  if (is_reml) {
    shift <- shift +
      sum(vapply(model$trend$blocks, function(block) sum(log(abs(diag(block$basis)))), 1))
  }
  shift
}

# Names the outputs and covariates whose trend is not what the user might assume.
report_trend <- function(model) {
  counts <- output_counts(model)
  for (p in seq_along(counts)) {
    block <- model$trend$blocks[[p]]
    if (counts[p] == 0 && nrow(block$aliases) > 0) {
      fail(
        "Output %s has no observed values, so its parameters cannot be estimated.",
        quoted(model$outputs[p]),
        hint = "Leave it out; or give it no trend with `mean = ~0`, and values through `start`."
      )
    }
    # A column of zeros is a level that this output never meets; predicting there says so.
    redundant <- colSums(block$aliases != 0) > 1
    if (any(redundant)) {
      dropped <- setdiff(seq_len(nrow(block$aliases)), block$kept)[redundant]
      caution(
        "The trend of output %s leaves out %s, which its data cannot tell from the other terms.",
        quoted(model$outputs[p]),
        listed(model$covariate_names[[p]][sort(dropped)])
      )
    }
    if (block$prior_precision > 0 && !isTRUE(model$has_priors)) {
      caution(
        "The trend of output %s fits some of its values perfectly.",
        quoted(model$outputs[p]),
        hint = "Its coefficients would be infinite, so they get a weak prior; see `?likelihoods`."
      )
    }
  }
}

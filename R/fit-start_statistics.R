# The summaries of the data that starting values are made from.

# For each output, its `variance` about the trend and its rows (`by_output`); the `standard`ized
# residuals; and for each column of `x`, its `extent` (NA if it is constant) and `mean_square`.
# `periods()` and `level_step()` are functions of a column's number.
data_statistics <- function(model, likelihoods) {
  observations <- model$observations
  counts <- output_counts(model)
  variance <- vapply(model$trend$blocks, function(block) block$spread, 1)
  is_known <- is.finite(variance) & variance > 0
  variance[!is_known] <- if (any(is_known)) exp(mean(log(variance[is_known]))) else 1
  standard <- numeric(length(model$y))
  by_output <- rows_by_output(observations$output, length(counts))
  for (p in which(counts > 1)) {
    i <- by_output[[p]]
    own <- list(trials = observations$trials[i])
    working <- working_response(family_of(likelihoods[[p]]), model$y[i], own) -
      model$trend$offset[i]
    working <- robust_residual(working, likelihoods[[p]])
    standard[i] <- (working - mean(working)) / max(stats::sd(working), 1e-300)
  }
  columns <- matrix_columns(observations$x)
  means <- vapply(columns, mean, 1)
  sds <- means
  for (j in seq_along(columns)) {
    sds[j] <- sqrt(sum((columns[[j]] - means[j])^2) / length(standard))
  }
  list(
    variance = variance,
    standard = standard,
    x = observations$x,
    by_output = by_output,
    # Evenly spread values have a range of √12 standard deviations.
    extent = ifelse(sds > 0, sqrt(12) * sds, NA),
    mean_square = sds^2 + means^2,
    n_sites = max(counts, 2),
    n_inputs = max(1, length(metric_columns(model))),
    periods = once_per_column(columns, function(x) strongest_periods(x, standard, by_output)),
    level_step = once_per_column(columns, function(x) level_step(x, max(counts)))
  )
}

# A function of a column's number that gives `summarize()` of it, computed when first asked for.
once_per_column <- function(columns, summarize) {
  known <- vector("list", length(columns))
  function(j) {
    known[[j]] <<- known[[j]] %||% summarize(columns[[j]])
    known[[j]]
  }
}

# The typical step between the values of an input that repeats them, as a subject's number does.
# Points that share a value can then be alike while their neighbours are not. Inf for other inputs.
level_step <- function(x, n_sites) {
  levels <- unique(x)
  is_repeated <- length(levels) > 1 && length(levels) <= n_sites / 2
  if (is_repeated) stats::median(diff(sort(levels))) else Inf
}

# `shift` is subtracted from the inputs.
empirical_correlation <- function(model, statistics, shift = NULL) {
  columns <- input_columns(model)
  n_outputs <- length(model$outputs)
  if (n_outputs == 1 || length(columns) == 0) {
    return(diag(n_outputs))
  }
  x <- statistics$x
  output <- model$observations$output
  if (!is.null(shift)) {
    x[, shift$column] <- x[, shift$column] - shift$delays[output]
  }
  in_core(cpp_nearby_correlation(
    x[, columns, drop = FALSE],
    output,
    statistics$standard,
    n_outputs
  ))
}

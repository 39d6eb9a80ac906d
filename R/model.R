# A model is the data of a fit, as both gp_fit() and coregp() hand them to the fitter.
#
# `observations` holds, for each of the n values:
#   x               its inputs, the output index and perhaps a replicate number
#   observed        the value, on the data's scale
#   output          its output's index
#   row             its row in the user's data
#   covariates      its row of its output's trend design, padded with zeros
#   offset, known_variance, censoring   each may be NULL
# `layout` holds what is true of any rows:
#   outputs, transforms, output_column, replicate_column, covariate_names (by output), method
new_model <- function(observations, layout, likelihoods) {
  outputs <- layout$outputs
  by_output <- rows_by_output(observations$output, length(outputs))
  y <- observations$observed
  for (p in seq_along(outputs)) {
    i <- by_output[[p]]
    y[i] <- model_response(take(observations[value_fields], i), layout, likelihoods, p)
  }
  if (length(y) == 0) {
    fail("There are no observed values to fit.")
  }
  model <- c(layout, list(observations = observations, y = y))
  model$trend <- fit_trend(model, likelihoods, by_output)
  model
}

value_fields <- c("observed", "row", "known_variance", "censoring")

# Some rows of a list of vectors and matrices.
take <- function(columns, rows) {
  lapply(columns, function(x) if (is.matrix(x)) x[rows, , drop = FALSE] else x[rows])
}

layout_of <- function(model) model[setdiff(names(model), c("observations", "y", "trend"))]

# Checks the values of output p, and gives them on the model's scale.
model_response <- function(values, layout, likelihoods, p) {
  output <- layout$outputs[p]
  likelihood <- likelihoods[[p]]
  transform <- layout$transforms[p]
  misuse <- c(
    "A transform" = transform != "none" && support_of(likelihood) != "real",
    "`censored`" = any(values$censoring != 0) && support_of(likelihood) != "real",
    "`known_variance`" = any(values$known_variance != 0) && likelihood$family != "gaussian"
  )
  if (any(misuse)) {
    fail(
      "%s does not apply to output %s, whose likelihood is %s.",
      names(which(misuse))[1],
      quoted(output),
      likelihood$family
    )
  }
  y <- check_support(values$observed, likelihood, output, values$row)
  transforms[[transform]]$forward(check_transformable(y, transform, output, values$row))
}

check_known_variance <- function(variance, rows) {
  bad <- which(!is.finite(variance) | variance < 0)
  if (length(bad) > 0) {
    fail(
      "`known_variance` is %s in row %d, beside an observed value.",
      quoted(variance[bad[1]]),
      rows[bad[1]],
      hint = "It must be a finite variance; use 0 where there is none."
    )
  }
  variance
}

# log dz/dy for each of some values; a censored one has a probability, and so no Jacobian.
log_jacobian <- function(model, values) {
  result <- numeric(length(values$observed))
  for (p in which(model$transforms != "none")) {
    training <- model$observations$observed[model$observations$output == p]
    i <- which(values$output == p)
    smallest <- if (any(training > 0)) min(training[training > 0]) else 1
    result[i] <- transforms[[model$transforms[p]]]$log_slope(values$observed[i], smallest)
  }
  replace(result, values$censoring != 0, 0)
}

input_columns <- function(model) {
  setdiff(seq_len(ncol(model$observations$x)), c(model$output_column, model$replicate_column))
}

# Each observation's place, whatever its output or replicate.
observation_sites <- function(model) {
  columns <- input_columns(model)
  if (length(columns) == 0) {
    return(rep(1L, length(model$y)))
  }
  site_index(model$observations$x[, columns, drop = FALSE])
}

output_counts <- function(model) tabulate(model$observations$output, length(model$outputs))

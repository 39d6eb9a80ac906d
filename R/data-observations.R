# A model is the data of a fit, as both gp_fit() and coregp() hand them to the fitter.
#
# `observations` holds, for each of the n values:
#   x               its inputs, the output index and perhaps a replicate number
#   observed        the value, on the data's scale
#   output          its output's index
#   row             its row in the user's data
#   covariates      its row of its output's trend design, padded with zeros
#   offset, known_variance, censoring, trials, noise_covariates   each may be NULL
# `layout` holds what is true of any rows:
#   outputs, transforms, covariate_names (by output), method, roles (see data-roles.R),
#   output_column, replicate_column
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

value_fields <- c("observed", "row", "known_variance", "censoring", "trials")

layout_of <- function(model) model[setdiff(names(model), c("observations", "y", "trend"))]

# Checks the values of output p, and gives them on the model's scale.
model_response <- function(values, layout, likelihoods, p) {
  output <- layout$outputs[p]
  likelihood <- likelihoods[[p]]
  transform <- layout$transforms[p]
  family <- family_of(likelihood)
  misuse <- c(
    "A transform" = transform != "none" && !family$takes_transform,
    "`censored`" = any(values$censoring != 0) && !family$takes_censoring,
    "`known_variance`" = any(values$known_variance != 0) && !family$is_gaussian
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
  if (family$has_trials) {
    check_trials(y, values, output)
  }
  transforms[[transform]]$forward(check_transformable(y, transform, output, values$row))
}

# Without noise, an output has one value at given inputs. `noise_free` are those outputs' indices.
check_repeats_agree <- function(model, noise_free) {
  if (length(noise_free) == 0) {
    return()
  }
  by_output <- rows_by_output(model$observations$output, length(model$outputs))
  for (p in noise_free) {
    check_single_valued(take(model$observations, by_output[[p]]), model$outputs[p])
  }
}

check_single_valued <- function(own, output) {
  own <- take(own, (own$known_variance %||% numeric(length(own$row))) == 0 & !is_censored(own))
  point <- site_index(cbind(own$x, own$covariates, own$offset))
  first <- match(point, point)
  bad <- which(abs(own$observed - own$observed[first]) > 1e-10 * max(abs(own$observed), 0))
  if (length(bad) > 0) {
    pair <- c(first[bad[1]], bad[1])
    fail(
      "Output %s has no noise, but rows %s have the same inputs and the values %s.",
      quoted(output),
      paste(own$row[pair], collapse = " and "),
      paste(quoted(own$observed[pair]), collapse = " and "),
      hint = "Keep one of them, or let the likelihood have a noise variance."
    )
  }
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
    step <- rounding_step(training)
    result[i] <- transforms[[model$transforms[p]]]$log_slope(values$observed[i], step)
  }
  replace(result, values$censoring != 0, 0)
}

# What an output's values near zero are taken to be rounded to.
rounding_step <- function(y) if (any(y > 0)) stats::quantile(y[y > 0], 0.1)[[1]] else 1

output_counts <- function(model) tabulate(model$observations$output, length(model$outputs))

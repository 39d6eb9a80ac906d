# Forecasts by the Kalman filter, each from the data up to its own origin; see
# src/solvers/state_space/forecaster.h. A fit's `memories`, one for each component of its mixture,
# stand for any data before its own (see R/fit-stream.R).

# Whether the filter is exact for a fit, whichever solver that used.
can_filter <- function(fit) {
  fit$inference == "exact" &&
    length(input_columns(fit$model)) == 1 &&
    solver_abilities(fit)$is_exact &&
    with_bare_engine(fit, function(engine) in_core(cpp_can_filter(engine)))
}

# The times of some rows, for a model with one input.
row_times <- function(fit, rows) rows$x[, input_columns(fit$model)]

with_bare_engine <- function(fit, use) {
  engine <- bare_engine(fit)
  on.exit(cpp_engine_release(engine))
  use(engine)
}

# For each component of a fit's mixture, binding(engine, past, request, settings).
call_filter <- function(fit, binding, request) {
  observations <- fit$model$observations
  with_bare_engine(fit, function(engine) {
    lapply(seq_along(component_weights(fit)), function(k) {
      own <- component_fit(fit, k)
      noise <- noise_at(own, observations) + unname(fit$jitter)[observations$output]
      past <- list(
        values = parameter_values(own),
        noise = noise + (observations$known_variance %||% 0),
        memory = fit$memories[[k]]
      )
      in_core(binding(engine, past, request, core_settings(fit$control)))
    })
  })
}

# As latent_mixture(). `origins` has a time for each row, or one for all.
forecast_mixture <- function(fit, rows, origins) {
  mixture_at(fit, rows, function(core, known) {
    core$origin <- rep_len(origins, length(known))[known]
    lapply(call_filter(fit, cpp_forecast, core), function(moments) {
      moments$variance <- pmax(moments$variance, 0)
      lapply(moments, function(x) replace(x, is.nan(x), NA))
    })
  })
}

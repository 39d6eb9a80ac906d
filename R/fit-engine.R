# An engine is a model inside C++, with its factorization. A fit never holds one: the last one used
# is kept here, and is rebuilt from the fit whenever it is missing.
cache <- new.env(parent = emptyenv())

new_engine <- function(fit, spec, values) {
  model <- fit$model
  likelihoods <- fit$likelihoods
  observations <- model$observations
  sizes <- vapply(likelihoods, function(likelihood) length(likelihood$values), 1L)
  in_core(cpp_engine(list(
    x = observations$x,
    spec = spec,
    values = values,
    output_column = model$output_column,
    families = family_names(likelihoods),
    likelihood_first = length(values) - sum(sizes) + cumsum(sizes) - sizes + 1L,
    data = core_data(model$y, observations),
    offset = model$trend$offset,
    design = model$trend$design,
    design_first = model$trend$first,
    prior_precision = model$trend$prior_precision,
    reml = model$method == "REML",
    neighbours = fit$neighbours
  )))
}

core_data <- function(y, values) {
  list(value = y, censoring = values$censoring, known_variance = values$known_variance)
}

# A new engine in the state that the fit was left in, but not yet conditioned.
resumed_engine <- function(fit) {
  spec <- kernel_spec(fit$kernel, fit$model$observations$x)
  engine <- new_engine(fit, spec, parameter_values(fit))
  use_solver(engine, fit, fit$solver)
  in_core(cpp_resume(engine, fit$state, core_settings(fit$control)))
  engine
}

engine_key <- function(fit) {
  fit[c("kernel", "likelihoods", "state", "solver", "neighbours", "model")]
}

forget_engine <- function() {
  if (!is.null(cache$engine)) {
    cpp_engine_release(cache$engine)
  }
  cache$engine <- cache$key <- NULL
}

keep_engine <- function(engine, fit) {
  forget_engine()
  cache$engine <- engine
  cache$key <- engine_key(fit)
}

# Calls binding(engine, ..., settings) with the fit's conditioned engine.
call_engine <- function(fit, binding, ...) {
  arguments <- list(...)
  settings <- core_settings(fit$control)
  if (!identical(cache$key, engine_key(fit))) {
    forget_engine()
    engine <- resumed_engine(fit)
    in_core(cpp_condition(engine, parameter_values(fit), settings))
    keep_engine(engine, fit)
  }
  # An interrupt or an error can leave the factorization half changed.
  key <- cache$key
  cache$key <- NULL
  result <- in_core(do.call(binding, c(list(cache$engine), arguments, list(settings))))
  cache$key <- key
  result
}

.onUnload <- function(libpath) forget_engine()

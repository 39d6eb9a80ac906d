# An engine is a model inside C++, with its factorization. A fit never holds one: those of the last
# fit used are kept here, and are rebuilt from the fit whenever they are missing.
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
    noise_design = observations$noise_covariates %||% matrix(0, length(model$y), 0),
    noise_first = cumsum(c(1L, count_noise_effects(likelihoods))),
    reml = model$method == "REML",
    neighbours = fit$neighbours,
    memory_limit = fit$control$memory_limit
  )))
}

core_data <- function(y, values) {
  list(
    value = y,
    censoring = values$censoring,
    known_variance = values$known_variance,
    trials = values$trials
  )
}

# A new engine for a fit, with no solver yet.
bare_engine <- function(fit) {
  table <- described_parameters(fit)
  spec <- with_held_values(kernel_spec(fit$kernel, fit$model$observations$x), table)
  new_engine(fit, spec, table$value)
}

# The same in the state that the fit was left in, but not yet conditioned.
resumed_engine <- function(fit) {
  engine <- bare_engine(fit)
  use_solver(engine, fit, fit$solver)
  in_core(cpp_resume(engine, fit$state, core_settings(fit$control)))
  engine
}

engine_key <- function(fit) {
  fit[c("kernel", "likelihoods", "state", "solver", "neighbours", "model")]
}

forget_engine <- function() {
  forget_components()
  if (!is.null(cache$engine)) {
    cpp_engine_release(cache$engine)
  }
  cache$engine <- cache$key <- cache$checked <- NULL
}

forget_components <- function() {
  for (engine in cache$components) {
    if (!is.null(engine)) cpp_engine_release(engine)
  }
  cache$components <- cache$components_key <- cache$capacity <- NULL
}

keep_engine <- function(engine, fit) {
  forget_engine()
  cache$engine <- engine
  cache$key <- engine_key(fit)
}

# Calls binding(engine, ..., settings) with a conditioned engine: that of a `component` of the fit's
# mixture, or else that of the fit's own values.
call_engine <- function(fit, binding, ..., component = NULL) {
  call_engines(fit, binding, ..., components = component)[[1]]
}

# The same for several `components`, as a list.
call_engines <- function(fit, binding, ..., components = seq_along(component_weights(fit))) {
  # An argument may itself need an engine.
  list(...)
  with_engines(fit, is.null(components), function(engine_of, settings) {
    lapply(components %||% 1L, function(k) binding(engine_of(k), ..., settings))
  })
}

# What cpp_predict() gives for the components, as a list of parts. If all their engines can be held
# at once, one call reads the rows for them all.
predict_components <- function(fit, core, components = seq_along(component_weights(fit))) {
  force(core)
  with_engines(fit, FALSE, function(engine_of, settings) {
    are_held <- isTRUE(cache$capacity >= length(component_weights(fit)))
    lapply(if (are_held) list(components) else components, function(k) {
      cpp_predict(lapply(k, engine_of), core, settings)
    })
  })
}

# Gives use(engine_of, settings), where engine_of(k) is the engine of component k, or if `is_own`
# that of the fit's own values.
with_engines <- function(fit, is_own, use) {
  settings <- core_settings(fit$control)
  is_own <- is_own || is.null(fit$posterior$mixture)
  if (!is_own) {
    turn_to_components(fit)
  }
  engine_of <- function(k) {
    if (is_own) own_engine(fit, settings) else component_engine(fit, k, settings)
  }
  # An interrupt or an error can leave a factorization half changed.
  on.exit(forget_engine())
  result <- in_core(use(engine_of, settings))
  on.exit()
  result
}

own_engine <- function(fit, settings) {
  if (!identical(cache$key, engine_key(fit))) {
    forget_engine()
    engine <- resumed_engine(fit)
    in_core(cpp_condition(engine, parameter_values(fit), settings))
    keep_engine(engine, fit)
  }
  cache$engine
}

# The components' engines may together take this share of `memory_limit`.
component_memory_share <- 0.1

# Makes room for this fit's components in place of another's.
turn_to_components <- function(fit) {
  values <- fit$posterior$mixture$values
  key <- list(engine_key(fit), values, fit$control$memory_limit)
  if (!identical(cache$components_key, key)) {
    if (identical(cache$key, key[[1]])) {
      forget_components()
    } else {
      forget_engine()
    }
    cache$components <- vector("list", ncol(values))
    cache$components_key <- key
  }
}

# The first components keep their engines. Any others take turns in the last place that has room.
component_engine <- function(fit, k, settings) {
  if (is.null(cache$components[[k]])) {
    engine <- resumed_engine(fit)
    make_room(engine, fit, settings)
    condition_at(engine, fit, fit$posterior$mixture$values[, k], settings)
    cache$components[[k]] <- engine
  }
  cache$components[[k]]
}

make_room <- function(engine, fit, settings) {
  if (is.null(cache$capacity)) {
    bytes <- in_core(cpp_solver_costs(engine, settings))[[fit$solver]]$bytes
    cache$capacity <- component_memory_share * fit$control$memory_limit / bytes
  }
  if (cache$capacity < 1 && !is.null(cache$engine)) {
    cpp_engine_release(cache$engine)
    cache$engine <- cache$key <- NULL
  }
  held <- which(lengths(cache$components) > 0)
  if (length(held) > 0 && length(held) + 1 > cache$capacity) {
    cpp_engine_release(cache$components[[max(held)]])
    cache$components[max(held)] <- list(NULL)
  }
}

# A variational approximation is optimized anew for these values, from the fit's own.
condition_at <- function(engine, fit, values, settings) {
  if (fit$inference == "exact") {
    in_core(cpp_condition(engine, values, settings))
  } else {
    search_job(engine, fit, 0L)$search(list(values), logical(length(values)))
  }
}

.onUnload <- function(libpath) forget_engine()

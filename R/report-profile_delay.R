# Intervals for delays in which the likelihood has corners.

profiled_delays <- function(fit) {
  if (fit$optimized && is.null(fit$posterior)) {
    kinked_delays(kernel_spec(fit$kernel, fit$model$observations$x), fit$parameters)
  }
}

# The range of delay k over which the likelihood, maximized over the smooth parameters, stays near
# its maximum. With corners, the log ratio behaves as a two-sided Brownian motion with drift,
# whose maximum has the cdf (1 - exp(-x))², and a chi-squared bound would be too tight.
profile_interval <- function(fit, k, level) {
  key <- list(engine_key(fit), level)
  if (!identical(cache$profile_key, key)) {
    cache$profiles <- list()
  }
  cache$profile_key <- key
  label <- fit$parameters$label[k]
  if (is.null(cache$profiles[[label]])) {
    cache$profiles[[label]] <- profile_delay(fit, k, level)
  }
  cache$profiles[[label]]
}

profile_delay <- function(fit, k, level) {
  engine <- resumed_engine(fit)
  on.exit(cpp_engine_release(engine))
  values <- parameter_values(fit)
  smooth <- replace(!fit$parameters$held, profiled_delays(fit), FALSE)
  fit$control[c("max_iterations", "tolerance")] <- list(20L, 1e-2)
  search <- search_job(engine, fit, 1L)$search
  is_inside <- function(delay) {
    fit$state$value - search(list(replace(values, k, delay)), smooth)$value < -log1p(-sqrt(level))
  }
  spacing <- delay_spacing(kernel_spec(fit$kernel, fit$model$observations$x), fit$model)
  vapply(
    c(-1, 1),
    function(side) {
      inside <- 0
      outside <- spacing / 4
      # One dip between two corners does not end the interval.
      while (
        outside < 1e5 * spacing &&
          (is_inside(values[k] + side * outside) || is_inside(values[k] + side * 1.4 * outside))
      ) {
        inside <- outside
        outside <- 2 * outside
      }
      for (step in 1:7) {
        middle <- (inside + outside) / 2
        if (is_inside(values[k] + side * middle)) inside <- middle else outside <- middle
      }
      values[k] + side * outside
    },
    1
  )
}

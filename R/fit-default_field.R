# The default terms for inputs that have no special role: a process at one or two scales.

field_terms <- function(arguments, layout) {
  rank <- default_rank(length(layout$counts))
  rough <- default_term("rough process", matern12_kernel(), rank)
  choices <- list(
    terms = c(
      list(smooth_term(rank)),
      if (has_two_scales(arguments, layout)) list(rough),
      level_terms(layout)
    )
  )
  if (allows_own_scales(arguments, layout) && layout$n <= 800) {
    choices$leaders <- order(-layout$counts)
  }
  choices
}

# A constant for each level of each factor, so that levels with one shape can lie at different
# heights.
level_terms <- function(layout) {
  lapply(if (layout$n_inputs > 0) axes_with(layout$axes, "level"), function(axis) {
    kernel <- select_dimensions(white_noise_kernel(), axis$name)
    default_term(paste(axis$name, "effects"), kernel, default_rank(length(layout$counts)))
  })
}

smooth_term <- function(rank) default_term("smooth process", matern32_kernel(), rank)

has_two_scales <- function(arguments, layout) {
  # One term keeps the Kronecker solver, which is worth more than a second scale on large data.
  is_large_grid <- arguments$solver == "auto" &&
    layout$is_grid &&
    !layout$is_series &&
    layout$n > 2000
  length(arguments$rank) == 2 || (allows_more_terms(arguments, layout) && !is_large_grid)
}

# They multiply the work on kernels by about the number of outputs, and need priors to hold the
# length scales together.
allows_own_scales <- function(arguments, layout, most_outputs = 6) {
  names_parameters <- !is.null(arguments$fixed) ||
    (length(arguments$start) > 0 &&
      !inherits(arguments$start, "coregp") &&
      is.null(attr(arguments$start, "frame")))
  all(
    arguments$method == "Bayes",
    length(layout$counts) %in% 2:most_outputs,
    !needs_one_term(arguments),
    is.null(arguments$rank),
    isFALSE(arguments$delay),
    !names_parameters || any(endsWith(named_terms(arguments), "b"))
  )
}

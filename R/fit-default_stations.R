# The default terms for space and time: one input is time, and the others say where.

station_terms <- function(arguments, layout) {
  time <- axes_with(layout$axes, "time")
  if (length(time) != 1 || !is_space_time(arguments, layout, time[[1]])) {
    refuse_cycles(arguments)
    return(NULL)
  }
  time <- time[[1]]
  others <- Filter(function(axis) axis$name != time$name, layout$axes)
  places <- axes_with(others, "space")
  on_axes <- function(leaf, axes) select_dimensions(leaf, unlist(lapply(axes, `[[`, "inputs")))
  sampling <- time_sampling(layout$x[, time$columns])
  scales <- c(sampling$step / 2, sampling$span)
  in_time <- on_axes(with_rules(matern12_kernel(), length_scale = scales), list(time))
  term <- function(name, kernel) default_term(name, kernel, default_rank(length(layout$counts)))
  terms <- list(
    term("lasting field", on_axes(matern32_kernel(), others)),
    term("shared process", in_time),
    term("space-time process", on_axes(matern12_kernel(), others) * in_time)
  )
  if (are_revisited(layout, places, time)) {
    own <- on_axes(white_noise_kernel(), places)
    terms <- c(terms, list(term("station effects", own), term("station drift", own * in_time)))
  }
  # Over a few times, the shared process can itself be as slow as a level or a trend.
  slow <- if (length(sampling$times) >= 50) lasting_terms(layout)
  list(terms = c(terms, slow, cycle_terms(arguments, layout)))
}

is_space_time <- function(arguments, layout, time) {
  columns <- unlist(lapply(layout$axes, function(axis) axis$columns))
  varies <- function(own) length(own) > 0 && !never_varies(layout$x[, own, drop = FALSE])
  varies(time$columns) &&
    varies(setdiff(columns, time$columns)) &&
    allows_more_terms(arguments, layout)
}

# Whether most values come from places that have several times. Otherwise an effect of each place
# could not be told from noise.
are_revisited <- function(layout, places, time) {
  columns <- unlist(lapply(places, function(axis) axis$columns))
  if (length(columns) == 0 || never_varies(layout$x[, columns, drop = FALSE])) {
    return(FALSE)
  }
  place <- site_index(layout$x[, columns, drop = FALSE])
  is_visit <- !duplicated(site_index(layout$x[, c(columns, time$columns), drop = FALSE]))
  mean(tabulate(place[is_visit])[place] > 1) >= 0.5
}

# These are the last rules that can give cycles.
refuse_cycles <- function(arguments) {
  if (asks_for_cycles(arguments$seasonal)) {
    fail(
      "`seasonal` needs the default model for space and time, which does not apply here.",
      hint = "Put `harmonic_kernel()` or `periodic_kernel()` in `kernel` instead."
    )
  }
}

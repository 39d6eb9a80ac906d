# The cycles in time that `seasonal` asks for; see ?default_model.

calendar_seconds <- c(day = 86400, week = 604800, year = 365.2425 * 86400)

calendar_names <- c(day = "daily cycle", week = "weekly cycle", year = "yearly cycle")

# Each harmonic adds two states for each output to the state-space solver.
most_harmonics <- 6L

# A term for each cycle, on the input that is time.
cycle_terms <- function(arguments, layout) {
  axis <- axes_with(layout$axes, "time")[[1]]
  axis$frequency <- if (axis$name == "time" && axis$kind == "number") layout$ts_frequency
  sampling <- time_sampling(layout$x[, axis$columns])
  periods <- cycle_periods(arguments$seasonal, axis, sampling)
  rank <- default_rank(length(layout$counts))
  lapply(seq_along(periods), function(k) {
    period <- periods[[k]]
    # From the frequency of a shorter cycle on, the harmonics are that cycle's.
    most <- min(most_harmonics, ceiling(period / periods[periods < period] - 1.001))
    count <- resolved_harmonics(period, sampling$times, sampling$least_step, max(most, 1))
    kernel <- with_rules(matern12_kernel(), length_scale = period * c(5, 2000)) *
      with_rules(harmonic_kernel(), harmonics = count, period = period)
    # The sun drives most series, but only people keep weeks.
    is_doubtful <- is_auto(arguments$seasonal) && names(periods)[k] == calendar_names[["week"]]
    kernel <- select_dimensions(kernel, axis$inputs)
    default_term(names(periods)[k], kernel, rank, relative_sd = if (is_doubtful) 0.3 else 1)
  })
}

# The distinct `times` in order, the steps between them, and the `span` that they cover.
time_sampling <- function(times) {
  times <- sort(unique(times))
  steps <- if (length(times) > 1) diff(times) else Inf
  step <- stats::median(steps)
  list(times = times, step = step, least_step = min(steps), span = diff(range(times)) + step)
}

# How many harmonics of a period the `times` can tell apart, up to the `most`. Each needs two steps
# to its period; months and quarters, being unequal, get a little slack. And if k times the phase is
# nearly the same at all times, harmonics j and k - j look alike.
resolved_harmonics <- function(period, times, step, most) {
  count <- min(most, floor(period / step / 2 + 0.05))
  phase <- 2 * pi * (times - times[1]) / period
  is_alias <- vapply(
    seq_len(max(2 * count - 1, 0)),
    function(k) Mod(mean(exp(1i * k * phase))) > 0.95,
    NA
  )
  # A record that is short beside the period has similar phases too, but no aliases.
  if (max(phase) < 2 * pi) count else min(count, which(is_alias) %/% 2)
}

# The periods, in the unit of the time `axis`, named as their terms are.
cycle_periods <- function(seasonal, axis, sampling) {
  if (isFALSE(seasonal)) {
    return(numeric())
  }
  if (is_auto(seasonal)) {
    periods <- natural_periods(axis)
    is_seen <- function(period) {
      sampling$span >= 1.98 * period &&
        resolved_harmonics(period, sampling$times, sampling$step, 1) > 0
    }
    return(periods[vapply(periods, is_seen, NA)])
  }
  periods <- given_periods(seasonal, axis)
  for (period in periods) {
    if (resolved_harmonics(period, sampling$times, sampling$least_step, 1) == 0) {
      fail(
        "The sampling of %s cannot resolve a cycle of %s.",
        quoted(axis$name),
        format_length(period, axis),
        hint = "A cycle needs values less than half a period apart, and at different phases."
      )
    }
  }
  periods
}

# Those of the calendar, or of a `ts`, whose unit of time is one cycle.
natural_periods <- function(axis) {
  if (axis$kind %in% c("date", "time")) {
    return(rlang::set_names(calendar_seconds / seconds_in[[axis$unit]], calendar_names))
  }
  if (is.null(axis$frequency)) {
    return(numeric())
  }
  is_year <- round(axis$frequency) %in% c(4, 12, 52, 365)
  rlang::set_names(1, if (is_year) calendar_names[["year"]] else "seasonal cycle")
}

given_periods <- function(seasonal, axis) {
  parts <- lapply(seq_along(seasonal), function(k) {
    given_period(if (is.list(seasonal)) seasonal[[k]] else unname(seasonal[k]), axis)
  })
  periods <- unlist(parts)
  names(periods) <- filled_names(names(seasonal), names(periods))
  if (anyDuplicated(periods) || anyDuplicated(names(periods))) {
    fail("`seasonal` has the same cycle, or the same name, twice.")
  }
  periods
}

given_period <- function(period, axis) {
  if (is.character(period)) {
    word <- check_choice(period, "seasonal", names(calendar_seconds))
    is_of_ts <- word == "year" && !is.null(axis$frequency)
    value <- if (is_of_ts) 1 else seconds_along(calendar_seconds[[word]], axis, quoted(word))
    return(rlang::set_names(value, calendar_names[[word]]))
  }
  value <- check_numbers(in_seconds(period), "seasonal", "positive", single = TRUE)
  value <- if (inherits(period, "difftime")) {
    seconds_along(value, axis, "a difftime")
  } else {
    in_unit(value, FALSE, list(axis), "seasonal")
  }
  rlang::set_names(value, paste("cycle of", format_length(value, axis)))
}

seconds_along <- function(seconds, axis, label) {
  unit <- if (isTRUE(axis$unit %in% names(seconds_in))) "secs" else "s"
  ratio <- unit_ratio(unit, axis$unit, otherwise = NA)
  if (is.na(ratio)) {
    fail(
      "`seasonal` has %s, but the input %s has no unit of time.",
      label,
      quoted(axis$name),
      hint = "Give the period as a number, or make the input a `Date` or a `POSIXct`."
    )
  }
  seconds * ratio
}

# `is_default` says whether the rules choose the terms.
check_seasonal <- function(seasonal, axes, is_default) {
  if (!asks_for_cycles(seasonal)) {
    return(invisible())
  }
  if (length(seasonal) == 0 || is.logical(seasonal) || is.factor(seasonal)) {
    fail("`seasonal` must be \"auto\", FALSE or periods, not %s.", described(seasonal))
  }
  if (length(axes_with(axes, "time")) != 1) {
    fail("`seasonal` needs one input that is time.", hint = "Name it, as in `time = \"day\"`.")
  }
  if (!is_default) {
    fail(
      "`seasonal` is part of the default model, which this call does not use.",
      hint = "Put `harmonic_kernel()` or `periodic_kernel()` in `kernel` instead."
    )
  }
}

# A fit in format 1 has no `seasonal`.
asks_for_cycles <- function(seasonal) !is.null(seasonal) && !is_auto(seasonal) && !isFALSE(seasonal)

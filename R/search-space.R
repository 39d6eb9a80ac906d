# The models that auto_coregp() can move between. A design holds
#   transforms     for each output
#   terms          each with `type`, `rank` and perhaps `period`; coregp() adds any nugget
#   own            the type of each output's own term, or NULL
#   shares_scale   whether all inputs have one length scale
#   cycles         for a series in time, the periods that it has beside those of its calendar
#   is_rotated     whether the coordinates have rotated axes
#   delay
#   has_trend      FALSE for a zero mean

# What the data and the caller allow.
search_space <- function(arguments, data, held) {
  prepared <- suppressWarnings(prepare_frame(arguments, data), "coregp_warning")
  frame <- prepared$frame
  n_outputs <- length(frame$outputs)
  n <- length(prepared$model$y)
  is_series <- length(frame$axes) == 1 && frame$axes[[1]]$width == 1
  has_time <- length(axes_with(frame$axes, "time")) > 0
  is_free <- function(...) !any(c(...) %in% held)
  has_seasons <- all(is_series, has_time, takes_rules(arguments), is_free("kernel", "seasonal"))
  # The defaults for time, subjects and simulators say what lasts beyond the data, which the
  # evidence within them can barely judge. Their terms stay.
  if (any(has_time, !is.null(arguments$group), arguments$deterministic)) {
    held <- c(held, "kernel", "rank")
  }
  has_terms <- is_free("kernel", "own_kernel", "fidelity", "start", "fixed")
  space <- list(
    default = default_design(frame, has_terms),
    axis = frame$axes[[1]],
    arguments = arguments,
    data = prepared$data,
    outputs = frame$outputs,
    is_gate = is_gate(prepared$likelihoods),
    transforms = frame$transforms,
    # The RBF kernel has no state-space form, and would make a long series slow.
    types = if (is_free("kernel")) {
      c("matern12", "matern32", "matern52", if (!is_series || n <= 1500) "rbf")
    },
    has_terms = has_terms,
    has_rank = all(is_free("rank", "fidelity", "start", "fixed"), n_outputs > 1),
    can_share = all(
      is_free("kernel", "start", "fixed"),
      length(frame$axes) > 1,
      axis_field(frame$axes, "kind") == "number"
    ),
    can_rotate = all(is_free("anisotropy", "start", "fixed"), is_on_plane(frame$axes)),
    can_delay = all(is_free("delay", "fidelity"), is_series, n_outputs > 1),
    n = n,
    imbalance = imbalance_of(output_counts(prepared$model))
  )
  cycles <- if (has_seasons || (is_series && has_terms)) cycle_space(prepared, has_seasons)
  c(space, response_space(prepared, is_free), cycles)
}

# How many times the usual evidence a change needs. The plentiful outputs rule the evidence, but it
# is a scarce one that a change can harm, since its own values cannot correct the model.
imbalance_of <- function(counts) {
  fewest <- min(counts[counts > 0])
  if (fewest < 40) max(counts) / fewest else 1
}

# Its terms are those to vary. While they stay as they are, coregp() chooses its own.
default_design <- function(frame, has_terms) {
  rank <- default_rank(length(frame$outputs))
  types <- c("matern32", if (has_terms) "matern12")
  list(
    transforms = frame$transforms,
    terms = lapply(types, function(type) list(type = type, rank = rank)),
    shares_scale = FALSE,
    is_rotated = FALSE,
    delay = FALSE,
    has_trend = TRUE
  )
}

# The transforms that each output is `allowed`, and whether all can have a zero mean.
response_space <- function(prepared, is_free) {
  model <- prepared$model
  by_output <- rows_by_output(model$observations$output, length(model$outputs))
  lowest <- vapply(by_output, function(i) min(model$observations$observed[i], Inf), 1)
  is_open <- is_free("transform", "known_variance", "start") &
    prepared$frame$transforms == "none" &
    families_are(prepared$likelihoods, "takes_transform")
  # The log of an output with Student-t noise would leave predictions without a mean.
  is_gaussian <- families_are(prepared$likelihoods, "is_gaussian")
  # Zero is a plausible mean only for data that straddle it.
  straddles <- function(i) isTRUE(abs(mean(model$y[i])) < 2 * stats::sd(model$y[i]))
  list(
    allowed = list(log = is_open & is_gaussian & lowest > 0, sqrt = is_open & lowest >= 0),
    can_centre = all(is_free("mean"), is_gaussian, lowest < 0, vapply(by_output, straddles, NA))
  )
}

# The periods of the default's own `seasons`, if it has any to add to, and other `periods` to try.
cycle_space <- function(prepared, has_seasons) {
  statistics <- data_statistics(prepared$model, prepared$likelihoods)
  times <- statistics$x[, 1]
  seasons <- if (has_seasons) {
    frequency <- attr(prepared$data, "ts_frequency")
    axis <- replace(prepared$frame$axes[[1]], "frequency", list(frequency))
    cycle_periods("auto", axis, time_sampling(times))
  }
  peaks <- spectral_peaks(times, statistics$standard, statistics$by_output)
  list(seasons = seasons, periods = distinct_periods(peaks, seasons))
}

# The two most prominent cycles that are not the same one, nor a harmonic of the `seasons`.
distinct_periods <- function(peaks, seasons) {
  known <- outer(as.double(seasons), seq_len(most_harmonics), "/")
  periods <- numeric()
  for (k in order(-as.double(peaks$prominence))) {
    is_far <- function(others, by) all(abs(log(peaks$period[k] / others)) > by)
    if (peaks$prominence[k] > 8 && is_far(periods, 0.3) && is_far(known, 0.02)) {
      periods <- c(periods, peaks$period[k])
    }
  }
  utils::head(periods, 2)
}

has_default_terms <- function(design, space) {
  identical(design$terms, space$default$terms) && is.null(design$own) && !design$shares_scale
}

design_arguments <- function(design, space) {
  arguments <- space$arguments
  arguments$transform <- rlang::set_names(design$transforms, space$outputs)[!space$is_gate]
  kernel_of <- function(type) {
    make <- get(paste0(type, "_kernel"), mode = "function")
    kernel <- make()
    kernel$shares_scale <- design$shares_scale
    kernel
  }
  is_default <- has_default_terms(design, space)
  if (length(space$types) > 0 && !is_default) {
    arguments$kernel <- lapply(design$terms, function(term) {
      if (is.null(term$period)) kernel_of(term$type) else kernel_of(term$type) * cosine_kernel()
    })
  }
  if (space$has_rank && length(design$terms) > 0 && !is_default) {
    arguments$rank <- term_ranks(design)
  }
  if (!is.null(design$own)) {
    arguments$own_kernel <- kernel_of(design$own)
  }
  if (length(design$cycles) > 0) {
    periods <- as.list(c(space$seasons, design$cycles))
    is_time <- space$axis$kind == "time"
    arguments$seasonal <- if (is_time) lapply(periods, as.difftime, units = "secs") else periods
  }
  if (design$is_rotated) {
    arguments$anisotropy <- TRUE
  }
  if (design$delay) {
    arguments$delay <- TRUE
  }
  if (!design$has_trend) {
    arguments$mean <- ~0
  }
  cycles <- which(vapply(design$terms, function(term) !is.null(term$period), NA))
  if (length(cycles) > 0) {
    periods <- vapply(design$terms[cycles], function(term) term$period, 1)
    arguments$start <- structure(
      periods,
      names = sprintf("term%d.kernel2.period", cycles),
      is_from_fit = TRUE
    )
  }
  arguments
}

describe_design <- function(design, space) {
  terms <- vapply(
    design$terms,
    function(term) {
      name <- if (length(space$types) == 0) "kernel" else term$type
      paste0(
        name,
        if (!is.null(term$period)) paste(" * cycle of", format_length(term$period, space$axis)),
        if (space$has_rank) sprintf(" (rank %d)", term$rank)
      )
    },
    ""
  )
  if (has_default_terms(design, space)) {
    terms <- if (is_auto(space$arguments$kernel)) "default" else "kernel"
  }
  used <- setdiff(design$transforms, "none")
  transforms <- vapply(
    used,
    function(name) {
      has <- design$transforms == name
      if (all(has)) {
        name
      } else if (mean(has) > 0.6) {
        sprintf("%s(all but %s)", name, toString(space$outputs[!has]))
      } else {
        sprintf("%s(%s)", name, toString(space$outputs[has]))
      }
    },
    ""
  )
  paste(
    c(
      paste(c(terms, if (!is.null(design$own)) paste("own", design$own)), collapse = " + "),
      if (length(design$cycles) > 0) {
        paste("cycle of", vapply(design$cycles, format_length, "", space$axis))
      },
      transforms,
      if (design$shares_scale) "one length scale",
      if (design$is_rotated) "rotated axes",
      if (design$delay) "delays",
      if (!design$has_trend) "zero mean"
    ),
    collapse = ", "
  )
}

# The best model's values that still mean the same in `design`.
warm_values <- function(best, design) {
  values <- best$values
  old <- best$design
  labels <- names(values)
  kept <- identical(old$transforms, design$transforms) |
    grepl("length_scale|period|^(delay|angle|dip|roll|ratio)", labels)
  if (
    length(design$terms) < length(old$terms) ||
      (!is.null(old$own) && length(design$terms) != length(old$terms))
  ) {
    kept <- kept & !startsWith(labels, "term")
  }
  values[kept]
}

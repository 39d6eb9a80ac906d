# Starting values from the data's own scales.

# Each row sets up one start:
#   length_level  puts length scales between the spacing of the sites (0) and their extent (1), on
#                 the log scale
#   noise_share   the share of each output's variance that goes to its likelihood
#   term_order    1 gives the roughest term of a sum the shortest length scale, and -1 the longest
#   seed          perturbs W and the length scales, unless it is 0
start_settings <- list(
  length_level = c(0.65, 0.35, 0.9, 0.5, 0.75, 0.2, 1.1, 0.45, 0.7, 0.1),
  noise_share = c(0.15, 0.05, 0.3, 0.2, 0.03, 0.03, 0.5, 0.1, 0.4, 0.3),
  term_order = c(1, 1, 1, -1, -1, 1, 1, 1, -1, -1),
  seed = c(0, 0, 0, 0, 1, 2, 3, 4, 5, 6)
)

# Past the last row, the rows repeat with new seeds.
start_setting <- function(k) {
  n_rows <- length(start_settings$seed)
  setting <- take(start_settings, (k - 1L) %% n_rows + 1L)
  setting$seed <- setting$seed + 7 * ((k - 1L) %/% n_rows)
  setting
}

# Well-mixed numbers from -1 to 1, so that a fit neither uses nor disturbs R's random numbers.
pseudo_random <- function(index, seed) sin((index + 37 * seed)^2)

# A list of `candidates`, each a full vector of parameters; a list of any that come from an
# `earlier` fit; each parameter's `unit`; and the first start from the data alone, `fresh`, as
# one_start() gives it. With no starts, the one candidate has only its gaps filled.
starting_values <- function(table, spec, model, likelihoods, n_starts, fill_held) {
  if (n_starts == 0) {
    table$held[] <- TRUE
  }
  is_open <- !table$given & (!table$held | is.na(table$value) | (fill_held & !table$structural))
  if (n_starts == 0 && !any(is_open)) {
    return(list(candidates = list(table$value), earlier = list(), unit = rep(1, length(is_open))))
  }
  statistics <- data_statistics(model, likelihoods)
  statistics$level <- vapply(statistics$by_output, function(i) typical_level(model$y[i]), 1)
  delays <- delay_candidates(table, spec, statistics)
  statistics$correlation <- empirical_correlation(model, statistics, delays$shift)
  start <- function(k, adjustable, delay = 1L) {
    table$value[delays$index] <- delays$values[[delay]]
    if (delay > 1) {
      statistics$correlation <- empirical_correlation(model, statistics, delays$shifts[[delay]])
    }
    one_start(table, adjustable, spec, statistics, start_setting(k))
  }
  first <- start(1L, is_open)
  # Values from `start` stand. Those in a kernel or likelihood are tried beside the data's own.
  is_movable <- is_open | (!table$held & !table$started & !declared(table, "keeps_start"))
  others <- if (n_starts > 0 && any(is_movable & !table$held)) {
    c(
      list(if (identical(is_movable, is_open)) first else start(1L, is_movable)),
      lapply(seq_len(n_starts + 1L) + 1L, start, is_movable),
      lapply(seq_along(delays$values)[-1], function(delay) start(1L, is_movable, delay))
    )
  }
  candidates <- lapply(c(list(first), others), function(one) {
    replace(one$value, table$held, first$value[table$held])
  })
  list(
    candidates = unique(candidates),
    earlier = lapply(table$earlier, function(own) ifelse(is.na(own), first$value, own)),
    unit = first$unit,
    fresh = others[[1]] %||% first
  )
}

# The mean size of some values, or a half if they have none.
typical_level <- function(y) if (any(y != 0)) mean(abs(y)) else 0.5

# An earlier fit's values, which `table` started from, become one more start beside all that the
# `fresh` table would have. So a refit cannot end below a fresh fit.
with_earlier_apart <- function(table, fresh) {
  is_earlier <- table$started & !table$held
  table$earlier <- if (any(is_earlier)) list(replace(table$value, !is_earlier, NA))
  for (name in c("value", "given", "started")) {
    table[[name]][is_earlier] <- fresh[[name]][is_earlier]
  }
  table
}

# The `value` and `unit` of every parameter under one setting, and the `inputs` of those that depend
# on input_scales(). The walks over the kernel fill in the environment `start` through its
# `propose()`, which changes only the `adjustable` values.
one_start <- function(table, adjustable, spec, statistics, setting) {
  start <- list2env(list(statistics = statistics, setting = setting, value = table$value))
  start$unit <- rep(1, length(adjustable))
  start$inputs <- vector("list", length(adjustable))
  start$is_absent <- !adjustable & table$held & table$value %in% 0
  start$propose <- function(index, value, unit = value) {
    start$unit[index] <- unit
    start$value[index] <- ifelse(adjustable[index], value, start$value[index])
  }
  # `...` is what the parameter's `start` and `unit` are functions of.
  start$propose_declared <- function(index, ...) {
    own <- table$description[[index[1]]]
    value <- if (is.null(own$start)) start$value[index] else own$start(...)
    start$propose(index, value, if (is.null(own$unit)) value else own$unit(...))
  }

  propose_lengths(spec, setting$length_level, start)
  signal <- rep(1 - setting$noise_share, length(statistics$variance))
  is_relative <- has_node(spec, "mixes_outputs")
  allot_variance(spec, signal * if (is_relative) 1 else mean(statistics$variance), start)
  n_kernel <- sum(vapply(all_nodes(spec), function(node) node$n_parameters, 1L))
  for (k in which(seq_along(adjustable) > n_kernel)) {
    p <- table$output[k]
    start$propose_declared(k, statistics$variance[[p]], setting$noise_share, statistics$level[[p]])
  }
  list(value = start$value, unit = start$unit, inputs = start$inputs)
}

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

# The rows `k`. Past the last one, they repeat with new seeds.
start_setting <- function(k) {
  n_rows <- length(start_settings$seed)
  setting <- take(start_settings, (k - 1L) %% n_rows + 1L)
  setting$seed <- setting$seed + 7 * ((k - 1L) %/% n_rows)
  setting
}

# Well-mixed numbers from -1 to 1, so that a fit neither uses nor disturbs R's random numbers.
pseudo_random <- function(index, seed) sin((index + 37 * seed)^2)

# How many starts to search from, and of how many settings those are the most promising.
count_starts <- function(fit, table, is_bayesian) {
  n_scales <- sum(!table$held & declared(table, "adds_optima"))
  # Random effects of one output, with no length to find, seldom have a second optimum.
  if (n_scales == 0 && length(fit$outputs) == 1 && "group" %in% fit$model$roles) {
    return(rep(fit$control$starts %||% 1L, 2))
  }
  # A prior removes most of the optima that lie on a boundary, but not those where one of many
  # inputs is wrongly ignored.
  most <- if (is_bayesian) max(2L, n_scales %/% 3L)
  (fit$control$starts %||% min(default_starts(fit, n_scales), most)) + c(0L, 2L)
}

# A list of `candidates`, each a full vector of parameters; a list of any that come from an
# `earlier` fit; each parameter's `unit`; and the first start from the data alone, `fresh`, with
# its `value` and `inputs`. With no settings, the one candidate has only its gaps filled.
starting_values <- function(table, spec, fit, n_settings, fill_held) {
  model <- fit$model
  if (n_settings == 0) {
    table$held[] <- TRUE
  }
  is_open <- !table$given & (!table$held | is.na(table$value) | (fill_held & !table$structural))
  if (n_settings == 0 && !any(is_open)) {
    return(list(candidates = list(table$value), earlier = list(), unit = rep(1, length(is_open))))
  }
  statistics <- data_statistics(model, fit$likelihoods)
  statistics$level <- vapply(statistics$by_output, function(i) typical_level(model$y[i]), 1)
  delays <- delay_candidates(table, spec, statistics)
  # Values from `start` stand. Those in a kernel or likelihood are tried beside the data's own, so
  # the first setting comes twice. Then come the other settings, and the other delays.
  is_movable <- is_open | (!table$held & !table$started & !declared(table, "keeps_start"))
  has_others <- n_settings > 0 && any(is_movable & !table$held)
  delay <- c(1L, if (has_others) c(rep(1L, n_settings - 1L), seq_along(delays$values)))
  setting <- start_setting(c(1L, if (has_others) seq_len(n_settings), rep(1L, max(delay) - 1L)))
  correlations <- lapply(seq_len(max(delay)), function(k) {
    empirical_correlation(model, statistics, delays$shifts[[k]])
  })
  start <- list2env(list(
    statistics = statistics,
    control = fit$control,
    setting = c(setting, list(correlation = correlations[delay])),
    value = matrix(table$value, length(is_open), length(delay)),
    is_adjustable = matrix(c(is_open, rep(is_movable, length(delay) - 1L)), length(is_open)),
    is_absent = !is_open & table$held & table$value %in% 0
  ))
  start$value[delays$index, ] <- unlist(delays$values[delay])
  propose_starts(table, spec, start)
  first <- start$value[, 1]
  start$value[table$held, ] <- first[table$held]
  list(
    candidates = unique(matrix_columns(start$value)),
    earlier = lapply(table$earlier, function(own) ifelse(is.na(own), first, own)),
    unit = start$unit,
    fresh = list(value = start$value[, 1 + has_others], inputs = start$inputs)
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

# Fills in the environment `start`, whose `value` has a column for each `setting`, where that
# `is_adjustable`. It gains the `unit` of every parameter under the first setting, and the `inputs`
# of those that depend on input_scales().
propose_starts <- function(table, spec, start) {
  statistics <- start$statistics
  setting <- start$setting
  start$description <- table$description
  start$unit <- rep(1, length(table$value))
  start$inputs <- vector("list", length(table$value))
  propose_lengths(spec, setting$length_level, start)
  for (k in which(seq_along(table$value) > spec$end)) {
    p <- table$output[k]
    propose(start, k, statistics$variance[[p]], setting$noise_share, statistics$level[[p]])
  }
  places <- seq_len(length(table$value) + length(statistics$variance))
  request <- c(
    mget(c("value", "unit", "is_adjustable", "is_absent"), start),
    statistics[c("variance", "mean_square")],
    list(
      signal_share = 1 - setting$noise_share,
      correlation = setting$correlation,
      perturbation = lapply(setting$seed, function(seed) if (seed > 0) pseudo_random(places, seed))
    )
  )
  list2env(in_core(cpp_allot_variances(spec, request, core_settings(start$control))), start)
}

# Starts the parameters at `index` as they declare. `...` is what their `start` and `unit` are
# functions of, and gives one value or one for each setting.
propose <- function(start, index, ...) {
  own <- start$description[[index[1]]]
  if (!is.null(own$start)) {
    value <- rep_len(own$start(...), ncol(start$value))
    for (k in index) {
      is_adjustable <- start$is_adjustable[k, ]
      start$value[k, is_adjustable] <- value[is_adjustable]
    }
  }
  start$unit[index] <- if (is.null(own$unit)) value[1] else own$unit(...)
}

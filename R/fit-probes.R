# Probes: starts that differ from an optimum in one length scale or period.
#
# Newton steps climb the nearest hill. They never halve a period, find a scale far below their
# start, or bring back a term that has died. So the search in src/inference/fit.cpp asks for probes
# around its optimum, evaluates them, and starts again from those that look promising.

# What a search tries after its first starts: `probes` is from probe_function(), and `earlier` lists
# the values of earlier fits.
no_further_starts <- list(probes = NULL, earlier = list())

# `change` takes a list of candidates to another.
map_further_starts <- function(further, change) {
  probes <- function(values) {
    lapply(further$probes(values), function(group) {
      replace(group, "candidates", list(change(group$candidates)))
    })
  }
  list(probes = if (!is.null(further$probes)) probes, earlier = change(further$earlier))
}

# A function of the optimum's values that gives groups of probes. Each has its `candidates`, and the
# number of `searches` to make from the best of them whatever their values. NULL if there is nothing
# to probe. `starts` is from starting_values().
probe_function <- function(table, spec, starts, n_starts, is_bayesian) {
  is_free <- !table$held & !table$started & !(table$given & declared(table, "keeps_start"))
  has_alternatives <- vapply(table$description, function(own) !is.null(own$alternatives), NA)
  probed <- which(is_free & has_alternatives)
  if (n_starts == 0 || length(probed) == 0) {
    return(NULL)
  }
  table$fresh <- starts$fresh$value
  table$inputs <- starts$fresh$inputs
  table$term <- additive_terms(spec, length(is_free))
  function(values) {
    is_idle <- idle_parameters(values, table, is_bayesian)
    group <- function(members, probe_at, searches) {
      candidates <- lapply(members, function(k) {
        is_thorough <- n_starts > 2 || is_idle[k]
        others <- table$description[[k]]$alternatives(values[k], table$inputs[[k]], is_thorough)
        lapply(others, function(value) replace(probe_at(value, k), k, value))
      })
      candidates <- unique(as.list(unlist(candidates, recursive = FALSE)))
      list(candidates = candidates, searches = searches)
    }
    is_period <- declared(table, "is_period")[probed]
    at_period <- function(value, k) around_period(value, k, values, table)
    at_length <- function(value, k) around_length(value, k, values, table, is_idle & is_free)
    c(
      lapply(probed[is_period], group, at_period, max(n_starts %/% 3L, 2L)),
      if (n_starts > 2 && max(table$term) > 1) {
        lapply(probed[is_period], longer_cycles, values, table)
      },
      list(group(probed[!is_period], at_length, max(n_starts - 2L, 0L) + 2L * any(is_idle[probed])))
    )
  }
}

# The optimum's `values`, made to suit a `value` of period k. Other terms take over what a wrong
# period misses, so all but the periods start afresh, and too smooth to follow this cycle.
around_period <- function(value, k, values, table) {
  is_reset <- !table$held & !declared(table, "is_period")
  is_along <- vapply(
    table$inputs,
    function(own) any(own$columns %in% table$inputs[[k]]$columns),
    NA
  )
  shortest <- ifelse(is_along & declared(table, "is_length"), value, -Inf)
  ifelse(is_reset, pmax(table$fresh, shortest), values)
}

# A group of probes at two and three times period k, with the other terms as they are. Those can
# hide that the period is a harmonic's. A longer cycle has more harmonics to fit, and so ranks low
# at its start; each is therefore searched from.
longer_cycles <- function(k, values, table) {
  others <- table$description[[k]]$alternatives(values[k], table$inputs[[k]], FALSE)
  candidates <- lapply(intersect(2:3 * values[k], others), function(value) {
    own <- replace(around_period(value, k, values, table), k, value)
    ifelse(table$term == table$term[k], own, values)
  })
  list(candidates = candidates, searches = length(candidates))
}

# As around_period(), for length scale k. The size and shape of its term suited the old length only,
# so they start afresh, as does whatever in the term was idle.
around_length <- function(value, k, values, table, is_idle) {
  is_reset <- table$term == table$term[k] & (is_idle | !declared(table, "is_length"))
  # The noise may have been standing in for the signal, or the signal for the noise.
  is_noise <- declared(table, "is_noise") | declared(table, "is_noise_sd")
  is_reset <- is_reset | (is_noise & (table$fresh > values) == (value > values[k]))
  ifelse(is_reset & !table$held, table$fresh, values)
}

# For each of `n` parameters, the number of the summand that it belongs to; 0 for a likelihood's.
additive_terms <- function(spec, n) {
  summands <- function(node) {
    if (declares(node, "adds") || length(node$parts) == 1) {
      unlist(lapply(node$parts, summands), recursive = FALSE)
    } else {
      list(unlist(lapply(all_nodes(node), own_indices)))
    }
  }
  members <- summands(spec)
  replace(integer(n), unlist(members), rep(seq_along(members), lengths(members)))
}

# Whether the likelihood is flat in each parameter, so that Newton steps cannot move it: its term
# has no variance left, or it is a length far outside those that the data can resolve. A
# length cannot drift that short against a prior, so there it is the data that hold it.
idle_parameters <- function(values, table, is_bayesian) {
  role <- parameter_roles[table$role]
  is_size <- !table$held & (role == "variance" | declared(table, "is_loading"))
  share <- (values / table$unit)^(1 + (role == "real"))
  is_idle <- table$term %in% setdiff(table$term[is_size], table$term[is_size & share > 1e-7])
  for (k in which(declared(table, "is_length") & lengths(table$inputs) > 0)) {
    inputs <- table$inputs[[k]]
    is_short <- !is_bayesian && values[k] < inputs$finest() / 5
    is_idle[k] <- is_idle[k] || is_short || values[k] > 5 * inputs$diameter
  }
  is_idle
}

# Length scales from the finest that the data resolve to beyond their diameter. A hurried search
# tries the finest alone: it reaches longer ones by itself.
other_lengths <- function(value, inputs, is_thorough) {
  finest <- inputs$finest()
  if (!is_thorough) {
    return(finest[value > 8 * finest])
  }
  longest <- 3 * inputs$diameter
  rungs <- 1 + ceiling(log(longest / finest, 5))
  lengths <- exp(seq(log(finest), log(longest), length.out = rungs))
  lengths[abs(log(lengths / value)) > log(2)]
}

# A cycle's strongest frequency may be a harmonic of it, or belong to another cycle.
other_periods <- function(value, inputs, is_thorough) {
  peaks <- utils::head(inputs$periods(), if (is_thorough) 5 else 3)
  periods <- c(value * c(2, 3, 4, 1 / 2, 1 / 3), outer(peaks, 1:2))
  extent <- max(inputs$extent, 0, na.rm = TRUE)
  cycles <- extent / periods
  # Two periods are the same if their waves stay in phase over the whole record.
  is_new <- abs(cycles - extent / value) > 0.25 & !duplicated(round(4 * cycles))
  periods[is_new & cycles > 1.5 & periods > 4 * inputs$finest()]
}

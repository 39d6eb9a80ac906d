# Starting values for the parameters that depend on the inputs' scales; see propose_starts().

# `level` is as `length_level` in `start_settings`, and no length scale starts below `shortest`.
# Each may have a value for each start.
propose_lengths <- function(node, level, start, shortest = 0) {
  for (own in declares(node, "parameters")) {
    if (is.null(own$start) && is.null(own$unit)) {
      next
    }
    index <- parameter_indices(node)[[own$kind]]
    if (isTRUE(own$is_per_column)) {
      for (k in unique(node$scale_of_column)) {
        inputs <- input_scales(node$columns[node$scale_of_column == k], level, shortest, start)
        inputs$length <- inputs$length * length_perturbation(node, k, start$setting$seed)
        propose(start, index[k], inputs)
        start$inputs[[index[k]]] <- inputs
      }
    } else {
      inputs <- input_scales(node$columns, level, shortest, start)
      propose(start, index, inputs)
      start$inputs[index] <- list(inputs)
    }
  }
  if (length(node$parts) > 0) propose_part_lengths(node, level, start, shortest)
}

propose_part_lengths <- function(node, level, start, shortest) {
  ranks <- if (declares(node, "adds")) smoothness_ranks(node$parts, start)
  # A cycle goes first, and then its envelope lasts at least two periods.
  is_cycle <- vapply(node$parts, declares, NA, "is_cycle")
  for (i in c(which(is_cycle), which(!is_cycle))) {
    part <- node$parts[[i]]
    shift <- 0.6 * start$setting$term_order * (ranks[i] %||% 0)
    propose_lengths(part, level + shift, start, shortest)
    if (is_cycle[i] && declares(node, "multiplies")) {
      shortest <- 2 * start$value[parameter_indices(part)[[parameters_with(part, "is_period")]], ]
    }
  }
}

# What a kernel's parameter may start from, beside the `columns` that it applies to:
#   extent              of each column; NA if it is constant
#   diameter            of the data, if every input had the extent of these
#   length, shortest    the length scale that each start aims at, and the least that makes sense
#   n_sites             roughly
#   finest()            half the step between neighbouring sites
#   periods()           of the cycles along the first column, strongest first
input_scales <- function(columns, level, shortest, start) {
  statistics <- start$statistics
  extent <- statistics$extent[columns]
  diameter <- if (all(is.na(extent))) {
    1
  } else {
    sqrt(statistics$n_inputs * mean(extent^2, na.rm = TRUE))
  }
  list(
    columns = columns,
    extent = extent,
    diameter = diameter,
    length = statistics$n_sites^((level - 1) / statistics$n_inputs) / 2 * diameter,
    shortest = shortest,
    n_sites = statistics$n_sites,
    finest = function() {
      step <- diameter * statistics$n_sites^(-1 / statistics$n_inputs)
      min(step, if (length(columns) == 1) statistics$level_step(columns)) / 2
    },
    periods = function() statistics$periods(columns[1])
  )
}

# A factor for a kernel's k-th length scale. One with more parameters has more optima to reach.
length_perturbation <- function(node, k, seed) {
  spread <- if (node$n_parameters > 2) 1.5 else 0.4
  exp(spread * pseudo_random(node$offset + k, seed) * (seed > 0))
}

# Spreads the terms of a sum evenly from -1/2, the roughest, to 1/2. A term that does not decay, has
# a cycle or rules, or leaves out some outputs, has no rival for its scale, and gets 0.
smoothness_ranks <- function(terms, start) {
  leaves_out <- function(node) {
    !all(rowSums(matrix(!start$is_absent[own_indices(node)], ncol = node$rank + 1L)) > 0)
  }
  roughness_of <- function(term) {
    own <- unlist(lapply(nodes_with(term, "decays"), function(leaf) {
      if (!leaf$has_rules) declares_at(leaf, "roughness", own_values(leaf, start$value[, 1]))
    }))
    is_alone <- length(own) == 0 ||
      has_node(term, "is_cycle") ||
      any(vapply(nodes_with(term, "mixes_outputs"), leaves_out, NA))
    if (is_alone) NA_real_ else max(own)
  }
  roughness <- vapply(terms, roughness_of, 1)
  if (sum(!is.na(roughness)) < 2) {
    return(numeric(length(terms)))
  }
  ranks <- rank(-roughness, ties.method = "first", na.last = "keep")
  centred <- (ranks - mean(ranks, na.rm = TRUE)) / max(1, ranks - 1, na.rm = TRUE)
  ifelse(is.na(centred), 0, centred)
}

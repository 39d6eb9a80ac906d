# Starting values from the data's own scales.

# Each row is one start. `reach` puts the length scale between the spacing of the sites (0) and
# their extent (1), on the log scale. `noise` is a share of each output's variance. `order` says
# which term of a sum is shortest, and `twist` scrambles W and the length scales.
recipes <- list(
  reach = c(0.65, 0.35, 0.9, 0.5, 0.75, 0.2, 1.1, 0.45, 0.7, 0.1),
  noise = c(0.15, 0.05, 0.3, 0.2, 0.03, 0.03, 0.5, 0.1, 0.4, 0.3),
  order = c(1, 1, 1, -1, -1, 1, 1, 1, -1, -1),
  twist = c(0, 0, 0, 0, 1, 2, 3, 4, 5, 6)
)

# Well-mixed numbers from -1 to 1, so that a fit neither uses nor disturbs R's random numbers.
scramble <- function(index, twist) sin((index + 37 * twist)^2)

# A list of `candidates`, each a full vector of parameters, and each parameter's `unit`. With
# no starts, the one candidate has only its gaps filled.
starting_values <- function(table, spec, model, likelihoods, n_starts, fill_held) {
  if (n_starts == 0) {
    table$held[] <- TRUE
  }
  is_open <- !table$given & (!table$held | is.na(table$value) | (fill_held & !table$structural))
  if (n_starts == 0 && !any(is_open)) {
    return(list(candidates = list(table$value), unit = rep(1, length(is_open))))
  }
  survey <- survey_data(model, likelihoods)
  delays <- delay_candidates(table, spec, model, survey)
  survey$correlation <- empirical_correlation(model, survey, delays$shift)
  start <- function(k, adjustable, delay = 1L) {
    recipe <- take(recipes, (k - 1L) %% length(recipes$reach) + 1L)
    recipe$twist <- recipe$twist + 7 * ((k - 1L) %/% length(recipes$reach))
    table$value[delays$index] <- delays$values[[delay]]
    if (delay > 1) {
      survey$correlation <- empirical_correlation(model, survey, delays$shifts[[delay]])
    }
    follow_recipe(table, adjustable, spec, survey, recipe)
  }
  first <- start(1L, is_open)
  # Values from `start` stand. Those in a kernel or likelihood are tried beside the data's own.
  is_movable <- is_open | (!table$held & !table$started & !table$kind %in% c("period", "delays"))
  others <- if (n_starts > 0 && any(is_movable & !table$held)) {
    c(
      lapply(seq_len(n_starts + 2L), start, is_movable),
      lapply(seq_along(delays$values)[-1], function(delay) start(1L, is_movable, delay))
    )
  }
  candidates <- lapply(c(list(first), others), function(one) {
    replace(one$value, table$held, first$value[table$held])
  })
  list(candidates = unique(candidates), unit = first$unit)
}

survey_data <- function(model, likelihoods) {
  observations <- model$observations
  counts <- output_counts(model)
  variance <- vapply(model$trend$blocks, function(block) block$spread, 1)
  is_known <- is.finite(variance) & variance > 0
  variance[!is_known] <- if (any(is_known)) exp(mean(log(variance[is_known]))) else 1
  standard <- numeric(length(model$y))
  by_output <- rows_by_output(observations$output, length(counts))
  for (p in which(counts > 1)) {
    i <- by_output[[p]]
    working <- families[[likelihoods[[p]]$family]]$working(model$y[i]) - model$trend$offset[i]
    working <- robust_residual(working, likelihoods[[p]])
    standard[i] <- (working - mean(working)) / max(stats::sd(working), 1e-300)
  }
  columns <- matrix_columns(observations$x)
  sds <- vapply(columns, function(x) sqrt(mean((x - mean(x))^2)), 1)
  list(
    variance = variance,
    standard = standard,
    x = observations$x,
    by_output = by_output,
    # Evenly spread values have a range of √12 standard deviations.
    extent = ifelse(sds > 0, sqrt(12) * sds, NA),
    mean_square = sds^2 + vapply(columns, mean, 1)^2,
    n_sites = max(counts, 2),
    n_inputs = max(1, length(input_columns(model))),
    memo = new.env()
  )
}

# `shift` is subtracted from the inputs.
empirical_correlation <- function(model, survey, shift = NULL) {
  columns <- input_columns(model)
  n_outputs <- length(model$outputs)
  if (n_outputs == 1 || length(columns) == 0) {
    return(diag(n_outputs))
  }
  x <- survey$x
  output <- model$observations$output
  if (!is.null(shift)) {
    x[, shift$column] <- x[, shift$column] - shift$delays[output]
  }
  in_core(cpp_nearby_correlation(x[, columns, drop = FALSE], output, survey$standard, n_outputs))
}

follow_recipe <- function(table, adjustable, spec, survey, recipe) {
  draft <- new.env()
  draft$value <- table$value
  draft$unit <- rep(1, length(adjustable))
  draft$is_absent <- !adjustable & table$held & table$value %in% 0
  draft$propose <- function(index, value, unit = value) {
    draft$unit[index] <- unit
    draft$value[index] <- ifelse(adjustable[index], value, draft$value[index])
  }
  draft$survey <- survey
  draft$recipe <- recipe
  propose_ranges(spec, recipe$reach, draft)
  total <- (1 - recipe$noise) * rep(1, length(survey$variance))
  allot_variance(
    spec,
    total * if (has_type(spec, "coregionalization")) 1 else mean(survey$variance),
    draft
  )

  n_kernel <- sum(vapply(all_nodes(spec), function(node) node$n_parameters, 1L))
  for (k in which(seq_along(adjustable) > n_kernel)) {
    own <- table$description[[k]]
    at <- function(rule) rule(survey$variance[[table$output[k]]], recipe$noise)
    draft$propose(k, at(own$start), at(own$unit %||% own$start))
  }
  list(value = draft$value, unit = draft$unit)
}

# For each output, whether a node can give it any variance.
active_outputs <- function(node, draft) {
  n_outputs <- length(draft$survey$variance)
  if (node$type == "coregionalization") {
    return(rowSums(matrix(!draft$is_absent[own_indices(node)], n_outputs)) > 0)
  }
  combine <- if (node$type == "sum") `|` else `&`
  Reduce(combine, lapply(node$parts, active_outputs, draft), rep(node$type != "sum", n_outputs))
}

# Length scales, periods and the units of delays. The terms of a sum start at different scales.
propose_ranges <- function(node, reach, draft, shortest = 0) {
  survey <- draft$survey
  extent <- survey$extent[node$columns]
  if (node$type %in% c("cosine", "periodic")) {
    period <- node$offset + node$n_parameters
    draft$propose(
      period,
      remembered_period(survey, node$columns[1]),
      max(extent, 1e-300, na.rm = TRUE)
    )
  } else if (node$type %in% radial_types) {
    share <- survey$n_sites^((reach - 1) / survey$n_inputs) /
      2 *
      if (node$type == "spherical") 2.5 else 1
    twist <- draft$recipe$twist
    spread <- if (twist == 0) {
      0
    } else if (node$n_parameters > 2) {
      1.5
    } else {
      0.4
    }
    for (k in unique(node$scale_of_column)) {
      own <- extent[node$scale_of_column == k]
      size <- if (all(is.na(own))) 1 else sqrt(survey$n_inputs * mean(own^2, na.rm = TRUE))
      draft$propose(
        node$offset + 1L + k,
        max(share * size * exp(spread * scramble(node$offset + k, twist)), shortest),
        size
      )
    }
  } else if (node$type == "delay") {
    draft$unit[own_indices(node)] <- if (is.na(extent[1])) 1 else extent[1] / sqrt(survey$n_sites)
  }

  reaches <- rep(reach, length(node$parts))
  if (node$type == "sum") {
    roughness <- vapply(
      node$parts,
      function(part) {
        is_plain <- !has_type(part, "cosine") && all(active_outputs(part, draft))
        types <- vapply(all_nodes(part), function(leaf) leaf$type, "")
        if (is_plain) which(radial_types %in% types)[1] else NA_integer_
      },
      1L
    )
    ranks <- rank(roughness, ties.method = "first", na.last = "keep")
    ladder <- (ranks - mean(ranks, na.rm = TRUE)) / max(1, ranks - 1, na.rm = TRUE)
    reaches <- reach + 0.6 * draft$recipe$order * ifelse(is.na(ladder), 0, ladder)
  }
  # A cycle goes first, and then its envelope lasts at least a few periods.
  is_cycle <- vapply(node$parts, function(part) part$type == "cosine", NA)
  for (i in order(!is_cycle)) {
    propose_ranges(node$parts[[i]], reaches[i], draft, shortest)
    if (is_cycle[i] && node$type == "product") {
      shortest <- 2 * draft$value[node$parts[[i]]$offset + 2L]
    }
  }
}

# The mean of a kernel's diagonal, counting B as 1. With `pinned`, a sum is as large as it would be
# if every part matched the first.
kernel_size <- function(node, draft, pinned = FALSE) {
  sizes <- vapply(node$parts, kernel_size, 1, draft, pinned)
  switch(
    node$type,
    coregionalization = 1,
    sum = if (pinned) length(sizes) * sizes[1] else sum(sizes),
    product = ,
    delay = prod(sizes),
    draft$value[node$offset + 1L] * leaf_size(node, draft)
  )
}

leaf_size <- function(node, draft) {
  size <- if (node$type == "linear") sum(draft$survey$mean_square[node$columns]) else 1
  if (size > 0) size else 1
}

# Shares `target`, a variance per output, among the parts of a kernel. Where the kernel has a
# coregionalization kernel, it is relative to the output's own variance.
allot_variance <- function(node, target, draft) {
  variance <- draft$survey$variance
  is_relative <- vapply(node$parts, has_type, NA, "coregionalization")
  if (node$type == "coregionalization") {
    propose_loadings(node, target * variance, draft)
  } else if (node$type == "sum") {
    weights <- lapply(node$parts, function(part) {
      pmax(active_outputs(part, draft), 1e-6) * if (has_type(part, radial_types)) 1 else 0.2
    })
    for (i in seq_along(weights)) {
      level <- if (any(is_relative) && !is_relative[i]) min(variance) else 1
      allot_variance(node$parts[[i]], level * target * weights[[i]] / Reduce(`+`, weights), draft)
    }
  } else if (length(node$parts) > 0) {
    carrier <- carrier_of(node)
    for (i in seq_along(node$parts)[-carrier]) {
      part <- node$parts[[i]]
      allot_variance(
        part,
        if (is_relative[i]) 1 / variance else kernel_size(part, draft, TRUE),
        draft
      )
      target <- target / kernel_size(part, draft)
    }
    allot_variance(node$parts[[carrier]], target, draft)
  } else {
    draft$propose(node$offset + 1L, max(target) / leaf_size(node, draft))
  }
}

propose_loadings <- function(node, variance, draft) {
  n_outputs <- length(variance)
  own <- own_indices(node)
  is_absent <- matrix(draft$is_absent[own], n_outputs)
  correlation <- draft$survey$correlation
  twist <- draft$recipe$twist
  if (twist > 0) {
    pattern <- matrix(scramble(node$offset + seq_len(2 * n_outputs), twist), n_outputs)
    correlation <- 0.4 *
      correlation +
      0.6 * stats::cov2cor(tcrossprod(pattern) + diag(0.1, n_outputs))
  }
  factors <- correlation_factors(correlation, node$rank)
  roots <- cbind(factors$W + 0.02 * (abs(factors$W) < 0.01), sqrt(factors$kappa)) * !is_absent
  roots <- roots * sqrt(variance / pmax(rowSums(roots^2), 1e-300))
  is_kappa <- col(roots) > node$rank
  draft$propose(own, ifelse(is_kappa, roots^2, roots), ifelse(is_kappa, variance, sqrt(variance)))
}

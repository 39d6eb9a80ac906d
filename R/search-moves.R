# The steps of auto_coregp(), between the designs of search-space.R.

with_term <- function(design, k, ...) {
  design$terms[[k]][names(list(...))] <- list(...)
  design
}

plus_term <- function(design, type, rank = NULL, ...) {
  rank <- rank %||% min(1L, max(0L, term_ranks(design)))
  design$terms <- c(design$terms, list(list(type = type, rank = rank, ...)))
  design
}

term_ranks <- function(design) vapply(design$terms, function(term) term$rank, 1L)

# Each gives the designs that differ from `design` in one aspect.
vary_transforms <- function(design, space) {
  everywhere <- lapply(names(space$allowed), function(name) {
    ifelse(space$allowed[[name]], name, space$transforms)
  })
  singly <- lapply(which(space$allowed$sqrt & length(space$outputs) %in% 2:6), function(p) {
    lapply(c("none", if (space$allowed$log[p]) "log", "sqrt"), function(name) {
      replace(design$transforms, p, name)
    })
  })
  lapply(
    c(everywhere, list(space$transforms), unlist(singly, recursive = FALSE)),
    function(transforms) {
      replace(design, "transforms", list(unname(transforms)))
    }
  )
}

vary_smoothness <- function(design, space) {
  beside <- function(type) space$types[abs(seq_along(space$types) - match(type, space$types)) == 1]
  shared <- lapply(seq_along(design$terms), function(k) {
    lapply(beside(design$terms[[k]]$type), function(type) with_term(design, k, type = type))
  })
  own <- lapply(if (!is.null(design$own)) beside(design$own), function(type) {
    replace(design, "own", type)
  })
  # Smooth data may want one smooth term in place of the default's two, which no single change
  # shows.
  alone <- lapply(
    if (space$has_terms && has_default_terms(design, space)) space$types[-1],
    function(type) {
      with_term(replace(design, "terms", list(design$terms[1])), 1, type = type)
    }
  )
  c(unlist(shared, recursive = FALSE), own, alone)
}

vary_rank <- function(design, space) {
  if (!space$has_rank || length(design$terms) == 0) {
    return(list())
  }
  highest <- length(space$outputs) - 1L
  # Beside terms of their own, a rank of 0 would leave the shared terms nothing to do.
  together <- lapply(intersect((!is.null(design$own)):3L, 0:highest), function(rank) {
    design$terms <- lapply(design$terms, replace, "rank", rank)
    replace(design, "delay", design$delay && rank > 0)
  })
  single <- lapply(seq_along(design$terms), function(k) {
    ranks <- intersect(design$terms[[k]]$rank + c(-1L, 1L), 0:highest)
    lapply(ranks, function(rank) with_term(design, k, rank = rank))
  })
  c(together, unlist(single, recursive = FALSE))
}

vary_scales <- function(design, space) {
  if (space$can_share) list(replace(design, "shares_scale", !design$shares_scale))
}

vary_anisotropy <- function(design, space) {
  if (space$can_rotate) list(replace(design, "is_rotated", !design$is_rotated))
}

vary_trend <- function(design, space) {
  if (space$can_centre) list(replace(design, "has_trend", !design$has_trend))
}

# A delay can hide all correlation, so it is tried with a rank of at least 1.
vary_delay <- function(design, space) {
  if (!space$can_delay || length(design$terms) == 0) {
    return(list())
  }
  if (!design$delay) {
    design <- with_term(design, 1, rank = max(1L, design$terms[[1]]$rank))
  }
  list(replace(design, "delay", !design$delay))
}

vary_terms <- function(design, space) {
  if (!space$has_terms) {
    return(list())
  }
  is_plain <- vapply(design$terms, function(term) is.null(term$period), NA)
  more <- if (sum(is_plain) < 3) {
    lapply(c("matern12", "matern32"), function(type) plus_term(design, type = type))
  }
  removable <- if (length(design$terms) > 1) seq_along(design$terms)
  c(more, lapply(removable, function(k) replace(design, "terms", list(design$terms[-k]))))
}

vary_cycles <- function(design, space) {
  if (!is.null(space$seasons)) {
    return(lapply(setdiff(space$periods, design$cycles), function(period) {
      replace(design, "cycles", list(c(design$cycles, period)))
    }))
  }
  periods <- setdiff(space$periods, unlist(lapply(design$terms, function(term) term$period)))
  lapply(periods, function(period) plus_term(design, type = "matern12", period = period))
}

# A term for each output multiplies the work by about their number, squared on a long series.
vary_own <- function(design, space) {
  n_outputs <- length(space$outputs)
  if (!space$has_terms || !space$has_rank || (space$n > 1500 && n_outputs > 4)) {
    return(list())
  }
  if (!is.null(design$own)) {
    return(if (length(design$terms) > 0) list(design[names(design) != "own"]))
  }
  design$own <- design$terms[[1]]$type
  apart <- replace(design, c("terms", "delay"), list(list(), FALSE))
  c(list(apart), if (design$terms[[1]]$rank > 0) list(design))
}

aspects <- list(
  transform = vary_transforms,
  smoothness = vary_smoothness,
  `length scales` = vary_scales,
  anisotropy = vary_anisotropy,
  delay = vary_delay,
  rank = vary_rank,
  terms = vary_terms,
  cycles = vary_cycles,
  `own terms` = vary_own,
  trend = vary_trend
)

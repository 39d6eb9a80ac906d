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

term_types <- function(design) vapply(design$terms, function(term) term$type, "")

# Every term of a design is over all the inputs, so a white one is a nugget.
is_nugget <- function(term) declares(term, "is_white")

nugget_terms <- function(design) vapply(design$terms, is_nugget, NA)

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
  shared <- lapply(which(!nugget_terms(design)), function(k) {
    lapply(beside(design$terms[[k]]$type), function(type) with_term(design, k, type = type))
  })
  own <- lapply(if (!is.null(design$own)) beside(design$own), function(type) {
    replace(design, "own", type)
  })
  c(unlist(shared, recursive = FALSE), own)
}

vary_rank <- function(design, space) {
  if (!space$has_rank || length(design$terms) == 0) {
    return(list())
  }
  independent <- design
  independent$terms <- lapply(
    Filter(Negate(is_nugget), design$terms),
    replace,
    "rank",
    0L
  )
  independent$delay <- FALSE
  single <- lapply(seq_along(design$terms), function(k) {
    term <- design$terms[[k]]
    ranks <- intersect(
      term$rank + c(-1L, 1L),
      is_nugget(term):(length(space$outputs) - 1L)
    )
    lapply(ranks, function(rank) with_term(design, k, rank = rank))
  })
  c(
    if (length(independent$terms) > 0 && is.null(design$own)) list(independent),
    unlist(single, recursive = FALSE)
  )
}

vary_scales <- function(design, space) {
  if (space$can_share) list(replace(design, "shares_scale", !design$shares_scale))
}

vary_trend <- function(design, space) {
  if (space$can_centre) list(replace(design, "has_trend", !design$has_trend))
}

vary_nugget <- function(design, space) {
  is_possible <- space$has_terms &&
    space$has_shared_sites &&
    length(space$outputs) > 1 &&
    length(design$terms) > 0
  if (is_possible && !any(nugget_terms(design)) && !design$delay) {
    list(plus_term(design, type = "white_noise", rank = 1L))
  }
}

# A delay can hide all correlation, so it is tried with a rank of at least 1.
vary_delay <- function(design, space) {
  if (!space$can_delay || length(design$terms) == 0) {
    return(list())
  }
  design$terms <- Filter(Negate(is_nugget), design$terms)
  if (!design$delay) {
    design <- with_term(design, 1, rank = max(1L, design$terms[[1]]$rank))
  }
  list(replace(design, "delay", !design$delay))
}

vary_terms <- function(design, space) {
  if (!space$has_terms) {
    return(list())
  }
  nuggets <- nugget_terms(design)
  is_plain <- vapply(design$terms, function(term) is.null(term$period), NA) & !nuggets
  more <- if (sum(is_plain) < 3) {
    lapply(c("matern12", "matern32"), function(type) plus_term(design, type = type))
  }
  removable <- which(nuggets | sum(!nuggets) > 1)
  c(more, lapply(removable, function(k) replace(design, "terms", list(design$terms[-k]))))
}

vary_cycles <- function(design, space) {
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
  design$own <- term_types(design)[!nugget_terms(design)][1]
  apart <- replace(design, c("terms", "delay"), list(list(), FALSE))
  c(list(apart), if (design$terms[[1]]$rank > 0) list(design))
}

aspects <- list(
  transform = vary_transforms,
  smoothness = vary_smoothness,
  `length scales` = vary_scales,
  delay = vary_delay,
  rank = vary_rank,
  nugget = vary_nugget,
  terms = vary_terms,
  cycles = vary_cycles,
  `own terms` = vary_own,
  trend = vary_trend
)

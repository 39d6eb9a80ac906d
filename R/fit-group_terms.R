# The terms of a frame's `grouping`, each of which is zero between groups; see ?default_model.
#
# An effect's intercept and slopes have a term each. If they are correlated, each term is tilted by
# the slopes after it, which for one output gives them any covariance matrix.

# A list of terms, as for shared_terms(), each with its `name` and the `group`'s columns of x. Those
# of an intercept or a slope have no `kernel`, but the position of their `effect` and their `lead`:
# 0 for the intercept, or which slope.
group_terms <- function(arguments, frame) {
  grouping <- frame$grouping
  terms <- lapply(seq_along(grouping$effects), function(k) {
    effect <- grouping$effects[[k]]
    n_outputs <- sum(effect$outputs)
    rank <- max(arguments$rank %||% default_rank(n_outputs))
    rank <- min(check_count(rank, "rank", lowest = 0L), n_outputs)
    term <- list(
      group = effect_columns(effect, grouping),
      is_subject = effect$is_subject,
      absent = matrix(!effect$outputs, length(effect$outputs), rank + 1L)
    )
    leads <- c(if (effect$has_level) 0L, seq_along(effect$slopes))
    c(
      lapply(leads, function(lead) {
        splits <- effect$is_subject && length(tilted_slopes(effect, lead)) > 0
        c(term, name = effect_name(effect, lead), effect = k, lead = lead, splits = splits)
      }),
      if (effect$is_subject) {
        kernel <- curve_kernel(frame, c(0.05, 2))
        list(c(term, list(name = "subject curve", kernel = kernel, splits = TRUE)))
      }
    )
  })
  unlist(terms, recursive = FALSE)
}

effect_name <- function(effect, lead) {
  if (effect$is_subject) {
    c("subject level", "subject slope")[1 + lead]
  } else if (lead == 0) {
    paste(effect$name, "intercept")
  } else {
    paste(effect$name, "slope in", effect$slopes[lead])
  }
}

# Along one input, the prior of its length scale is this `range` of multiples of the input's extent.
# The usual prior follows the spacing of all the values, which says nothing of one subject's.
curve_kernel <- function(frame, range) {
  subject <- frame$grouping$effects[[1]]
  if (length(frame$axes) > 1 || is.null(subject$axis)) {
    return(matern32_kernel())
  }
  with_rules(matern32_kernel(), length_scale = range * sqrt(12) * subject$scale)
}

# The default terms that subjects share, or NULL without `group`.
population_terms <- function(arguments, layout) {
  if (!is.null(arguments$group)) {
    rank <- default_rank(length(layout$counts))
    curve <- default_term("shared curve", curve_kernel(layout, c(0.1, 4)), rank)
    cycles <- if (asks_for_cycles(arguments$seasonal)) cycle_terms(arguments, layout)
    choices <- list(terms = c(list(curve), cycles))
    choices$clock <- clock_origin(arguments, layout)
    choices$leaders <- if (allows_own_scales(arguments, layout)) order(-layout$counts)
    choices
  }
}

# Subjects often change fastest at first, as after a diagnosis or a dose. So their own terms run on
# a clock that may slow down. This is the standardized time at which it starts, or NULL for none.
clock_origin <- function(arguments, layout) {
  subject <- layout$grouping$effects[[1]]
  # With an earlier fit's mean time, these data could all lie after it.
  if (!is.null(subject$axis) && isFALSE(arguments$delay)) min(layout$x[, subject$columns], -0.1)
}

# `parts` are the kernels of a model's `terms`. The subject's become one part, in the same place.
with_clock <- function(parts, terms, frame) {
  own <- which(vapply(terms, function(term) isTRUE(term$is_subject), NA))
  subject <- frame$grouping$effects[[1]]
  parts[[own[1]]] <- clock_kernel(sum_kernel(parts[own]), subject, frame$choices$clock)
  parts[-own[-1]]
}

# The input kernel of a term from group_terms(), as place_kernel() gives one.
place_group_kernel <- function(term, prefix, frame) {
  placed <- function(type, values, labels, columns) {
    on_columns(new_kernel(type, values, labels = paste0(prefix, labels)), columns)
  }
  group <- placed("group", list(variance = 1), "group_variance", term$group)
  if (is.null(term$effect)) {
    return(product_kernel(group, place_kernel(term$kernel, prefix, frame, seq_along(frame$inputs))))
  }
  effect <- frame$grouping$effects[[term$effect]]
  tilted <- tilted_slopes(effect, term$lead)
  columns <- effect$columns[c(term$lead, tilted)]
  if (length(tilted) > 0) {
    values <- list(variance = 1, tilt = numeric(length(tilted)))
    labels <- c("variance", sprintf("tilt[%s]", effect$slopes[tilted]))
    product_kernel(group, placed("effect", values, labels, columns))
  } else if (term$lead > 0) {
    product_kernel(group, placed("linear", list(variance = 1), "variance", columns))
  } else {
    group
  }
}

tilted_slopes <- function(effect, lead) {
  which(effect$is_correlated & seq_along(effect$slopes) > lead)
}

# group_terms() of a fit, named as term_nodes() names them. They come last but for a nugget.
fitted_group_terms <- function(fit) {
  terms <- as.list(group_terms(fit$arguments, fit$frame))
  names <- unique(names(term_nodes(fit$kernel)))
  last <- length(names) - !is.null(fit$frame$choices$nugget)
  rlang::set_names(terms, names[last - rev(seq_along(terms)) + 1L])
}

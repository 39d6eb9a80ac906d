# Reading `group`, and the terms such as `(time | id)` in `mean`.
#
# A frame with either has a `grouping`, which holds:
#   factors   by name: the `formula` that gives its labels, and its `levels`
#   effects   one for `group` and then one for each such term, with
#     name            of its groups, such as "school:class"
#     factors         the names of the factors whose levels together make a group
#     outputs         whether each output has it
#     has_level       whether it has an intercept
#     is_correlated   whether the intercept and slopes are
#     is_subject      whether it comes from `group`
#     formula         of its slopes; for `group`, the `axis` of time, if there is one
# and what data-groups.R adds.

# NULL if the model has no groups. `frame` has its outputs and axes.
new_grouping <- function(frame, data, arguments) {
  formulas <- trend_formulas(arguments$mean, frame$outputs, names(data))
  by_output <- lapply(formulas, formula_effects)
  effects <- unlist(unname(by_output), recursive = FALSE)
  labels <- axis_field(effects, "label")
  effects <- lapply(effects[!duplicated(labels)], function(effect) {
    effect$outputs <- vapply(
      by_output,
      function(own) effect$label %in% axis_field(own, "label"),
      NA
    )
    effect
  })
  if (!is.null(arguments$group)) {
    effects <- c(list(subject_effect(arguments$group, frame, data)), effects)
  }
  if (length(effects) == 0) {
    return(NULL)
  }
  factors <- unlist(lapply(effects, function(effect) effect$factors), recursive = FALSE)
  effects <- lapply(effects, function(effect) {
    effect$factors <- names(effect$factors)
    c(effect, name = paste(effect$factors, collapse = ":"))
  })
  check_one_level(effects)
  effects <- lapply(effects, with_earlier_scales, arguments$start)
  list(factors = factors[!duplicated(names(factors))], effects = effects)
}

# The values of a fit in `start` keep their meaning only if its slopes keep their scales.
with_earlier_scales <- function(effect, start) {
  frame <- start_frame(start)
  identity <- function(own) list(own$name, own$label, own$axis[c("name", "unit")])
  earlier <- Find(function(own) identical(identity(own), identity(effect)), frame$grouping$effects)
  if (!is.null(earlier)) {
    effect$earlier <- earlier[c("slopes", "centre", "scale")]
    effect$axis <- earlier$axis
  }
  effect
}

subject_effect <- function(group, frame, data) {
  if (!rlang::is_string(group)) {
    fail("`group` must be the name of a column, not %s.", described(group))
  }
  match_names(group, names(data), "column", "group")
  if (group %in% c(frame$output, frame$variables)) {
    fail(
      "The `group` column %s cannot also be in `formula`, or be `output`.",
      quoted(group),
      hint = "List only what a subject's values vary over, as in `y ~ time`."
    )
  }
  axes <- if (length(frame$axes) == 1) frame$axes else axes_with(frame$axes, "time")
  list(
    factors = factors_of(list(as.name(group)), baseenv()),
    outputs = rep(TRUE, length(frame$outputs)),
    has_level = TRUE,
    is_correlated = TRUE,
    is_subject = TRUE,
    axis = if (length(axes) == 1 && axes[[1]]$width == 1) axes[[1]]
  )
}

check_one_level <- function(effects) {
  all <- unlist(lapply(effects, function(effect) effect$factors))
  with_level <- Filter(function(effect) effect$has_level, effects)
  for (p in seq_along(effects[[1]]$outputs)) {
    own <- Filter(function(effect) effect$outputs[p], with_level)
    twice <- anyDuplicated(lapply(own, function(effect) all %in% effect$factors))
    if (twice > 0) {
      fail(
        "The groups of %s have two random intercepts.",
        quoted(own[[twice]]$name),
        hint = "`group` and `(x | id)` each bring one; `(0 + x | id)` is a slope alone."
      )
    }
  }
}

is_bar <- function(term) rlang::is_call(term, c("|", "||"), n = 2)

# The right side of a formula as `fixed`, which is NULL if nothing is left, and a list of `bars`.
split_bars <- function(side) {
  if (is_bar(side)) {
    return(list(bars = list(side)))
  }
  if (!any(c("|", "||") %in% all.names(side))) {
    return(list(fixed = side))
  }
  is_sum <- rlang::is_call(side, "+", n = 2)
  if (!is_sum && !rlang::is_call(side, "(") && !rlang::is_call(side, "-", n = 2)) {
    check_no_bar(side)
    return(list(fixed = side))
  }
  kept <- bars <- NULL
  for (part in lapply(as.list(side)[-1], split_bars)) {
    kept <- c(kept, if (!is.null(part$fixed)) list(part$fixed))
    bars <- c(bars, part$bars)
  }
  is_whole <- length(kept) == length(side) - 1 || (!is_sum && length(kept) == 1)
  list(fixed = if (is_whole) as.call(c(side[[1]], kept)) else kept[[1]], bars = bars)
}

check_no_bar <- function(term) {
  if (is_bar(term)) {
    fail(
      "The random effect `(%s)` must be a term of its own in `mean`.",
      deparse1(term),
      hint = "Add it, as in `~ x + (1 | id)`. For a logical or, write `I(a | b)`."
    )
  }
  if (rlang::is_call(term, c("(", "+", "-", "*", ":", "/", "^", "%in%"))) {
    lapply(as.list(term)[-1], check_no_bar)
  }
}

# A one-sided formula without its random effects.
fixed_part <- function(formula) {
  formula[[2]] <- split_bars(formula[[2]])$fixed %||% 1
  formula
}

formula_effects <- function(formula) {
  env <- environment(formula)
  effects <- lapply(split_bars(formula[[2]])$bars, function(bar) {
    check_no_bar(bar[[2]])
    slopes <- rlang::new_formula(NULL, bar[[2]], env)
    terms <- stats::terms(slopes)
    has_level <- attr(terms, "intercept") == 1
    if (!is.null(attr(terms, "offset")) || !(has_level || length(labels(terms)) > 0)) {
      fail("`(%s)` in `mean` must have an intercept or slopes, and no offset.", deparse1(bar))
    }
    lapply(nested_groups(bar[[3]]), function(expressions) {
      factors <- factors_of(expressions, env)
      list(
        label = paste(deparse1(bar[1:2]), toString(names(factors))),
        factors = factors,
        has_level = has_level,
        is_correlated = rlang::is_call(bar, "|"),
        is_subject = FALSE,
        formula = slopes
      )
    })
  })
  unlist(effects, recursive = FALSE)
}

# For each set of groups, the expressions of its factors: `a / b` gives a, and a with b.
nested_groups <- function(side) {
  if (rlang::is_call(side, "(")) {
    return(nested_groups(side[[2]]))
  }
  if (rlang::is_call(side, c("+", "*", "-", "|")) || !is.language(side)) {
    fail(
      "`%s` after `|` in `mean` must be a column of groups, or several joined by `:` or `/`.",
      deparse1(side),
      hint = "Give crossed groups a term each, as in `(1 | a) + (1 | b)`."
    )
  }
  if (!rlang::is_call(side, c(":", "/"))) {
    return(list(list(side)))
  }
  outer <- nested_groups(side[[2]])
  inner <- lapply(nested_groups(side[[3]]), function(own) unique(c(outer[[length(outer)]], own)))
  c(if (rlang::is_call(side, "/")) outer, inner)
}

factors_of <- function(expressions, env) {
  factors <- lapply(expressions, function(own) list(formula = rlang::new_formula(NULL, own, env)))
  rlang::set_names(factors, vapply(expressions, expression_name, ""))
}

# A frame's `grouping` (see data-random_effects.R) as columns of x, which follow the inputs: a code
# for each factor, and then each effect's slopes, standardized.
#
# The training data give each factor its `levels` and `column`, and each effect its `design`, the
# `slopes`' names, and their `centre`, `scale` and `columns`.

# The code of a row that belongs to no group, and so stands for the population.
population_code <- 0

# An earlier fit's slopes keep their scales, so that its parameters keep their meaning.
with_groups <- function(frame, data, cells) {
  grouping <- frame$grouping
  if (is.null(grouping)) {
    return(frame)
  }
  used <- sum(axis_widths(frame$axes))
  for (name in names(grouping$factors)) {
    own <- grouping$factors[[name]]
    own$variables <- intersect(all.vars(own$formula), names(data))
    check_not_result(own$variables, "The group")
    own$levels <- sort(unique(group_labels(own, data, "data")), method = "radix")
    if (is.character(own$levels)) {
      report_spellings(own$levels, sprintf("The group %s has the labels", quoted(name)))
    }
    own$column <- used <- used + 1L
    grouping$factors[[name]] <- own
  }
  for (k in seq_along(grouping$effects)) {
    effect <- grouping$effects[[k]]
    if (is.null(effect$slopes)) {
      rows <- unique(cells$row[effect$outputs[cells$output] %in% TRUE])
      effect <- with_slopes(effect, data, rows, frame)
    }
    effect$columns <- used + seq_along(effect$slopes)
    used <- used + length(effect$slopes)
    grouping$effects[[k]] <- effect
  }
  frame$grouping <- grouping
  frame
}

with_slopes <- function(effect, data, rows, frame) {
  effect$slopes <- as.character(effect$axis$name)
  if (!effect$is_subject) {
    is_used <- replace(logical(nrow(data)), rows, TRUE)
    effect$design <- new_trend_terms(effect$formula, data, is_used, NULL, NULL)
    if (!is.null(effect$design$terms)) {
      attr(effect$design$terms, "predvars") <- effect$design$frozen
    }
    effect$slopes <- setdiff(effect$design$names, "(Intercept)")
  }
  if (identical(effect$earlier$slopes, effect$slopes)) {
    return(utils::modifyList(effect, c(effect$earlier, list(earlier = NULL))))
  }
  values <- slope_values(effect, frame, data, rows, "data")
  # Only a correlated intercept can make up for a shift of the slopes' origin.
  effect$centre <- colMeans(values, na.rm = TRUE) * (effect$has_level && effect$is_correlated)
  effect$scale <- sqrt(colMeans((values - rep(effect$centre, each = nrow(values)))^2, na.rm = TRUE))
  is_flat <- !(effect$scale > 1e-14 * abs(effect$centre)) %in% TRUE
  if (any(is_flat)) {
    fail(
      "%s does not vary, so the groups of %s cannot have slopes in it.",
      quoted(effect$slopes[is_flat][1]),
      quoted(effect$name)
    )
  }
  effect
}

slope_values <- function(effect, frame, data, rows, argument) {
  if (length(effect$slopes) == 0 || length(rows) == 0) {
    return(matrix(0, length(rows), length(effect$slopes)))
  }
  if (effect$is_subject) {
    values <- input_matrix(list(effect$axis), input_values(frame, data, argument))
    return(values[rows, , drop = FALSE])
  }
  values <- trend_values(effect$design, data, rows, argument, FALSE)$covariates
  values[, effect$design$names %in% effect$slopes, drop = FALSE]
}

# As numbers or text, with NA for a blank.
group_labels <- function(own, data, argument, name = quoted(expression_name(own$formula[[2]]))) {
  if (argument != "data" && !all(own$variables %in% names(data))) {
    fail(
      "`%s` has no column %s.",
      argument,
      quoted(setdiff(own$variables, names(data))[1]),
      hint = "It says which group each row belongs to. Fill it with NA to predict the population."
    )
  }
  x <- evaluate_column(own$formula[[2]], data, environment(own$formula), argument, own$variables)
  if (!is.atomic(x) || NCOL(x) != 1) {
    fail("The group %s must be a factor, text or numbers, not %s.", name, described(x))
  }
  if (!is.numeric(x)) {
    return(enc2utf8(as.character(blanks_as_missing(x))))
  }
  if (any(abs(as.double(x)) >= 2^53, na.rm = TRUE)) {
    fail(
      "The group %s has numbers too large to be told apart.",
      name,
      hint = "Give them as text, as with `as.character()`."
    )
  }
  as.double(x)
}

# A label that the fit has not seen gets a code from its hash, which is so the same in every call.
group_codes <- function(own, name, labels, argument) {
  code <- as.double(
    if (is.numeric(labels) == is.numeric(own$levels)) {
      match(labels, own$levels)
    } else {
      suppressWarnings(match(as.double(labels), as.double(own$levels), incomparables = NA))
    }
  )
  is_new <- is.na(code) & !is.na(labels)
  if (any(is_new)) {
    new <- unique(labels[is_new])
    report_new_groups(as.character(new), as.character(own$levels), name, argument)
    hashes <- vapply(as.character(new), rlang::hash, "")
    digits <- function(from) strtoi(substr(hashes, from, from + 5), 16)
    code[is_new] <- (2^48 + 2^24 * digits(1) + digits(7))[match(labels[is_new], new)]
  }
  code
}

report_new_groups <- function(new, known, name, argument) {
  twin <- match(spoken_label(new), spoken_label(known))
  first <- which(!is.na(twin))[1]
  if (!is.na(first)) {
    caution(
      "`%s` has the label %s of %s, which the fit has not seen. It counts as a new group.",
      argument,
      quoted(new[first]),
      quoted(name),
      hint = sprintf("Did you mean %s?", quoted(known[twin[first]]))
    )
  } else if (argument != "data") {
    rlang::inform(
      sprintf(
        "%s of %s %s new to the fit, and predicted as any member of the population: %s.",
        counted(length(new), "group"),
        quoted(name),
        if (length(new) == 1) "is" else "are",
        listed(new, 3)
      ),
      class = "coregp_new_group_message"
    )
  }
}

# The grouping's columns of x, for some cells. A missing label is the population, except in the
# training data. What a cell's output does not use, it need not have.
group_matrix <- function(frame, data, cells, argument) {
  grouping <- frame$grouping
  if (is.null(grouping)) {
    return(NULL)
  }
  is_used <- lapply(grouping$effects, function(effect) effect$outputs[cells$output] %in% TRUE)
  codes <- Map(
    function(own, name) {
      code <- group_codes(own, name, group_labels(own, data, argument)[cells$row], argument)
      uses_it <- vapply(grouping$effects, function(effect) name %in% effect$factors, NA)
      is_needed <- argument == "data" & Reduce(`|`, is_used[uses_it])
      replace(code, is.na(code) & !is_needed, population_code)
    },
    grouping$factors,
    names(grouping$factors)
  )
  slopes <- Map(
    function(effect, is_used) {
      values <- slope_values(effect, frame, data, cells$row, argument)
      values <- (values - rep(effect$centre, each = nrow(values))) /
        rep(effect$scale, each = nrow(values))
      is_outside <- Reduce(`|`, lapply(codes[effect$factors], `%in%`, population_code), !is_used)
      replace(values, is.na(values) & is_outside, 0)
    },
    grouping$effects,
    is_used
  )
  do.call(cbind, unname(c(codes, slopes)))
}

grouping_roles <- function(grouping) {
  n_slopes <- length(unlist(lapply(grouping$effects, function(effect) effect$slopes)))
  rep(c("group", "slope"), c(length(grouping$factors), n_slopes))
}

slope_designs <- function(frame) lapply(frame$grouping$effects, function(effect) effect$design)

# The columns of `data` that hold the groups' labels.
group_variables <- function(frame, data) {
  .subset(data, unique(unlist(lapply(frame$grouping$factors, .subset2, "variables"))))
}

effect_columns <- function(effect, grouping) {
  vapply(grouping$factors[effect$factors], function(own) own$column, 1L, USE.NAMES = FALSE)
}

fit_grouping <- function(fit) {
  fit$frame$grouping %||%
    fail("This fit has no groups.", hint = "Give `coregp()` a `group`, or `(1 | id)` in `mean`.")
}

# For each observation, the number of its group under the first effect.
observation_groups <- function(fit) {
  grouping <- fit_grouping(fit)
  distinct_inputs(fit$model, effect_columns(grouping$effects[[1]], grouping))
}

# Groups can be told from the trend only if there are several, and from the noise only if some have
# several values.
check_groups <- function(grouping, cells, likelihoods) {
  for (effect in grouping$effects) {
    is_used <- effect$outputs[cells$output]
    group <- site_index(cells$x[is_used, effect_columns(effect, grouping), drop = FALSE])
    if (max(group, 0) < 2) {
      fail("%s has fewer than two groups.", quoted(effect$name), hint = "Leave it out.")
    }
    is_noisy <- all(families_are(likelihoods[effect$outputs], "absorbs_nugget"))
    if (is_noisy && !anyDuplicated(cell_key(group, cells$output[is_used], length(likelihoods)))) {
      caution(
        "No group of %s has two values of an output, so its effects cannot be told from noise.",
        quoted(effect$name),
        hint = "It should label the subjects, and not the rows."
      )
    }
  }
}

# Matching the names that users give to those of outputs and parameters.

suggestion <- function(name, known) {
  if (length(known) == 0 || is.na(name)) {
    return(NULL)
  }
  if (length(known) == 1 && grepl(name, known, fixed = TRUE) && nchar(known) > nchar(name) + 4) {
    return(sprintf("The only one is %s. If that came from a file, check its `sep`.", quoted(known)))
  }
  # The mark as itself, as Latin-1 reads it, and as make.names() leaves those.
  marks <- c("\ufeff", "\u00ef\u00bb\u00bf", "X.U.FEFF.", "\u00ef..", "X...", "X.")
  marked <- intersect(known[1], paste0(marks, name))
  if (length(marked) > 0) {
    return(sprintf(
      "%s may start with a byte-order mark. Read the file with `fileEncoding = \"UTF-8-BOM\"`.",
      quoted(marked)
    ))
  }
  distance <- utils::adist(substr(name, 1, 200), known, ignore.case = TRUE)
  sprintf("Did you mean %s?", quoted(known[which.min(distance)]))
}

match_names <- function(given, known, what, argument) {
  index <- match(given, known)
  if (anyNA(index)) {
    unknown <- given[is.na(index)][1]
    fail(
      "`%s` names an unknown %s, %s.",
      argument,
      what,
      quoted(unknown),
      hint = paste(suggestion(unknown, known), sprintf("The choices are %s.", listed(known)))
    )
  }
  index
}

# The positions that a user's `outputs` argument chooses, each once, or else the `default`.
chosen_outputs <- function(fit, outputs, default = seq_along(fit$outputs)) {
  if (is.null(outputs)) default else unique(match_outputs(outputs, fit$outputs, "outputs"))
}

# Outputs by name, or by position unless the names are themselves those numbers.
match_outputs <- function(given, outputs, argument) {
  if (!is.atomic(given) || length(given) == 0) {
    fail("`%s` must give outputs by name or position, not %s.", argument, described(given))
  }
  if (is.numeric(given) && !all(output_labels(given) %in% outputs)) {
    return(check_output_index(given, length(outputs), sprintf("`%s`", argument)))
  }
  match_names(output_labels(given), outputs, "output", argument)
}

output_labels <- function(x) {
  if (is.numeric(x)) sprintf("%.15g", as.double(x)) else as.character(x)
}

check_output_index <- function(index, n_outputs, label) {
  bad <- which(is.na(index) | index < 1 | index > n_outputs | index != floor(index))
  if (length(bad) > 0) {
    fail(
      "%s has the output index %s in row %d, but it must be a whole number in 1..%d.",
      label,
      quoted(index[bad[1]]),
      bad[1],
      n_outputs
    )
  }
  as.integer(index)
}

# A list with an element per output, from one value for all, one each in order, or some by name.
per_output <- function(x, outputs, argument, default = NULL) {
  result <- rep(list(default), length(outputs))
  names(result) <- outputs
  if (!is.null(names(x))) {
    index <- match_names(names(x), outputs, "output", argument)
    if (anyDuplicated(index)) {
      fail("`%s` names the output %s twice.", argument, quoted(names(x)[anyDuplicated(index)]))
    }
    result[index] <- as.list(x)
  } else if (length(x) %in% c(1, length(outputs))) {
    result[] <- as.list(x)
  } else if (length(x) > 0) {
    fail(
      "`%s` has %s for %s.",
      argument,
      counted(length(x), "value"),
      counted(length(outputs), "output"),
      hint = "Give one for all outputs, one for each, or name them."
    )
  }
  result
}

# A list with an element for each output, in their order: by name if it has their names, and
# otherwise by position, which no name may contradict.
in_output_order <- function(x, outputs, argument) {
  place <- match(names(x), outputs)
  if (all(place == seq_along(place), na.rm = TRUE)) {
    return(x)
  }
  match_names(names(x), outputs, "output", argument)
  if (length(x) != length(outputs) || anyDuplicated(place)) {
    fail("`%s` must name each of the outputs once: %s.", argument, listed(outputs))
  }
  x[outputs]
}

# For each pattern, the parameters that it names. A pattern is a full name, or leaves out the path
# before it, the index after it, or both.
match_parameters <- function(patterns, known, argument) {
  if (!is.character(patterns)) {
    fail("`%s` must hold parameter names, not %s.", argument, described(patterns))
  }
  lapply(patterns, function(pattern) {
    index <- which(known == pattern)
    if (length(index) == 0) {
      index <- which(names_parameter(pattern, known))
    }
    if (length(index) == 0) {
      kinds <- sub(".*\\.", "", without_index(known))
      match_names(pattern, unique(c(known, kinds)), "parameter", argument)
    }
    index
  })
}

names_parameter <- function(pattern, known) {
  ends_in <- function(x) x == pattern | endsWith(x, paste0(".", pattern))
  ends_in(known) | ends_in(without_index(known))
}

without_index <- function(names) sub("\\[.*", "", names)

filled_names <- function(names, defaults) {
  if (is.null(names)) defaults else ifelse(is.na(names) | names == "", defaults, names)
}

check_output_names <- function(outputs, limit = limits$outputs) {
  if (anyDuplicated(outputs)) {
    fail("Two outputs are both named %s.", quoted(outputs[anyDuplicated(outputs)]))
  }
  if (length(outputs) > limit) {
    fail(
      "There are %s, over the limit of %d.",
      counted(length(outputs), "output"),
      limit,
      hint = if (limit < limits$many_outputs) {
        "Some data at shared sites can have more; see `?many_outputs`."
      }
    )
  }
  outputs
}

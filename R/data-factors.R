# A factor as an input. Its axis holds the `levels`, and its column of x their numbers.

# Each level adds four parameters to each term.
most_levels <- 30L

# `is_declared` says that the formula itself makes the factor, so that it is surely meant.
factor_levels <- function(x, name, is_declared) {
  x <- blanks_as_missing(x)
  levels <- if (is.factor(x)) levels(droplevels(x)) else sort(unique(enc2utf8(x)), method = "radix")
  if (!is_declared) {
    check_meant_as_levels(x, levels, input_label(name))
  }
  if (length(levels) > most_levels) {
    fail(
      "The factor %s has %s, but an input can have %d at most.",
      quoted(name),
      counted(length(levels), "level"),
      most_levels,
      hint = "If they are subjects or sites, name it in `group`, or add `(1 | .)` for it to `mean`."
    )
  }
  check_levels(levels, name, "formula")
  levels
}

# Numbers and dates often come as text. Whole numbers that someone has made a factor are levels.
check_meant_as_levels <- function(x, levels, label) {
  text <- trimmed(levels)
  is_numeric <- grepl("^[-+<>= ]*[.,]?[0-9]", text)
  is_coded <- is.factor(x) && all(grepl("^[-+]?[0-9]+$|^[0-9]*[^0-9.,:/ <>-]", text))
  if (mean(is_numeric) >= 0.5 && !(is_coded && length(levels) <= most_levels)) {
    refuse_text(x, label, further = "If these are levels, wrap it in `factor()` in the formula.")
  }
  check_not_numbers(x, label)
}

level_numbers <- function(x, axis) {
  as.double(with_known_levels(x, axis$levels, axis$name, seq_along(x), "newdata"))
}

# The axes along which there are distances.
metric_axes <- function(axes) Filter(function(axis) axis$kind != "factor", axes)

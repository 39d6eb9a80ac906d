# Checks of single arguments. Each returns the argument, in its standard type.

# What the package refuses outright; see ?coregp-package.
limits <- list(
  outputs = 1000L,
  many_outputs = 100000L,
  depth = 50L,
  parameters = 5000L,
  magnitude = 1e100
)

# Base R has this only from version 4.4.
`%||%` <- function(x, default) if (is.null(x)) default else x

check_flag <- function(x, name) {
  if (!rlang::is_bool(x)) {
    fail("`%s` must be TRUE or FALSE, not %s.", name, described(x))
  }
  x
}

check_count <- function(x, name, lowest = 1L, highest = .Machine$integer.max) {
  if (!rlang::is_scalar_integerish(x, finite = TRUE) || is.factor(x) || x < lowest || x > highest) {
    range <- if (highest < .Machine$integer.max) sprintf("to %d", highest) else "up"
    fail("`%s` must be a whole number from %d %s, not %s.", name, lowest, range, described(x))
  }
  as.integer(x)
}

check_numbers <- function(x, name, sign = c("any", "positive", "non-negative"), single = FALSE) {
  sign <- sign[1]
  x <- check_unitless(if (is.object(x)) read_column(x) else x, sprintf("`%s`", name))
  is_sound <- is.numeric(x) && length(x) > 0 && (!single || length(x) == 1)
  if (is_sound) {
    bad <- !is.finite(x) | (sign == "positive" & x <= 0) | (sign == "non-negative" & x < 0)
    if (!any(bad)) {
      storage.mode(x) <- "double"
      return(x)
    }
    x <- unname(x[which(bad)[1]])
  }
  fail(
    "`%s` must be %s%s, not %s.",
    name,
    if (single) "a single number, finite" else "finite",
    if (sign == "any") "" else paste(" and", sign),
    described(x)
  )
}

check_level <- function(level) {
  if (check_numbers(level, "level", "positive", single = TRUE) >= 1) {
    fail("`level` must be between 0 and 1, not %s.", quoted(level), hint = "Write 95% as 0.95.")
  }
  level
}

check_choice <- function(x, name, choices) {
  if (!rlang::is_string(x) || !x %in% choices) {
    fail(
      "`%s` must be one of %s, not %s.",
      name,
      listed(choices),
      described(x),
      hint = if (rlang::is_string(x)) suggestion(x, choices)
    )
  }
  x
}

# Refuses a call that leaves out an argument with no default, in the function that calls this.
check_required <- function(optional = NULL) {
  defaults <- formals(sys.function(sys.parent()))
  for (name in names(defaults)) {
    is_required <- is.name(defaults[[name]]) && !nzchar(defaults[[name]])
    if (
      is_required &&
        !name %in% c("...", optional) &&
        eval(call("missing", as.name(name)), parent.frame())
    ) {
      fail("`%s` is missing, and has no default.", name)
    }
  }
}

# `where(i)` describes the place of the i-th value.
check_finite <- function(x, label, where = function(i) sprintf("row %d", i)) {
  if (max(-min(x, 0, na.rm = TRUE), x, na.rm = TRUE) > limits$magnitude) {
    bad <- which(abs(x) > limits$magnitude)[1]
    fail(
      "%s has the value %s in %s.",
      label,
      quoted(x[bad]),
      where(bad),
      hint = "Values must be finite, and within 1e100. Use NA for one that is missing."
    )
  }
  x
}

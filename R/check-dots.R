# Arguments that land in `...`. Most are misspelt, and are refused. Other packages also call the
# generics of stats and broom with arguments that they pass to every kind of model.

# By generic, the arguments that change nothing here, each with the values for which that is true.
passed_along <- list(
  coef = list(complete = c(TRUE, FALSE)),
  vcov = list(complete = c(TRUE, FALSE)),
  formula = list(fixed.only = c(TRUE, FALSE)),
  sigma = list(use.fallback = c(TRUE, FALSE)),
  terms = list(fixed.only = c(TRUE, FALSE)),
  model.frame = list(fixed.only = c(TRUE, FALSE), drop.unused.levels = c(TRUE, FALSE)),
  predict = list(se.fit = FALSE, interval = c("none", "prediction")),
  tidy = list(exponentiate = FALSE),
  augment = list(interval = c("none", "confidence"), type.predict = "response")
)

# By broom's convention these ignore what they do not know. Near misses are still refused.
lenient_generics <- c("tidy", "glance", "augment")

# Refuses whatever `...` caught, in the function that calls this.
check_dots <- function(...) {
  if (...length() == 0) {
    return(invisible())
  }
  known <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  generic <- get0(".Generic", parent.frame(), inherits = FALSE, ifnotfound = "none")
  names <- rlang::names2(as.list(substitute(list(...)))[-1])
  for (k in seq_along(names)) {
    harmless <- if (names[k] != "") passed_along[[generic]][[names[k]]]
    if (names[k] == "") {
      fail("There are too many unnamed arguments.")
    } else if (!is.null(harmless)) {
      check_harmless(...elt(k), names[k], harmless, known)
    } else if (!generic %in% lenient_generics || any(is_near_miss(names[k], known))) {
      refuse_argument(names[k], known)
    }
  }
}

check_harmless <- function(value, name, harmless, known) {
  if (!is.atomic(value) || !isTRUE(value %in% harmless)) {
    fail(
      "There is no argument `%s`, and %s would change the result.",
      name,
      described(value),
      hint = known_arguments(known)
    )
  }
}

is_near_miss <- function(name, known) {
  utils::adist(name, known, ignore.case = TRUE) <= min(nchar(name) / 3, 3)
}

refuse_argument <- function(name, known) {
  is_near <- utils::adist(name, known, ignore.case = TRUE) <= nchar(name) / 2 |
    startsWith(name, known)
  hint <- suggestion(name, known[is_near]) %||% known_arguments(known)
  fail("There is no argument `%s`.", name, hint = hint)
}

known_arguments <- function(known) sprintf("The arguments are %s.", listed(known, length(known)))

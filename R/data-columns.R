# Columns as the numbers that a model needs. Text is never turned into numbers or level codes.

time_classes <- c("Date", "POSIXt", "difftime")

is_time <- function(x) inherits(x, time_classes)

# For each row of a column.
is_missing <- function(x) if (inherits(x, "sfc")) sf::st_is_empty(x) else !stats::complete.cases(x)

# Doubles, with dates in days and times in seconds. `label` starts a sentence.
check_numeric_column <- function(x, label) {
  x <- read_column(x)
  if (is_text(x)) {
    if (all(is.na(x))) {
      return(rep(NA_real_, length(x)))
    }
    refuse_text(x, label)
  }
  if (!(is.numeric(x) || is.logical(x) || is_time(x)) || NCOL(x) != 1) {
    fail("%s must be one column of numbers, not a %s.", label, class(x)[1])
  }
  as.double(in_seconds(x))
}

# `otherwise` is the hint for text that looks nothing like numbers, and `further` is added to any.
refuse_text <- function(x, label, otherwise = NULL, further = NULL) {
  text <- trimws(iconv(as.character(x), to = "UTF-8", sub = "?"))
  present <- !is.na(text) & nzchar(text)
  is_number <- !is.na(suppressWarnings(as.double(text)))
  row <- c(which(present & !is_number), which(present), 1L)[1]
  value <- text[row]
  hint <- if (isTRUE(is_number[row])) {
    "Convert it with `as.numeric(as.character(.))`."
  } else if (grepl("^[<>]", value)) {
    "Keep the limit as the value, and flag it in a column that you name in `censored`."
  } else if (grepl("^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]:[0-9]{2}", value)) {
    "Convert dates with `as.Date()` and times with `as.POSIXct()`."
  } else if (grepl("^[-+]?[0-9. ]*,[0-9]", value)) {
    "For a decimal comma, read the file with `dec = \",\"`; remove a comma that groups thousands."
  } else if (grepl("[0-9]", value) && !any(is_number)) {
    paste(c("Convert it to plain numbers, or dates with `as.Date()`.", otherwise), collapse = " ")
  } else if (any(is_number) || is.null(otherwise)) {
    "Correct it; or if it marks a missing value, list it in `na.strings` when reading the file."
  } else {
    otherwise
  }
  fail(
    "%s is %s, not numbers: row %d has %s.",
    label,
    if (is.factor(x)) "a factor" else "text",
    row,
    quoted(as.character(x[row])),
    hint = paste(c(hint, further), collapse = " ")
  )
}

# One output's values as numbers. `classes` are the levels that a yes/no factor had in training.
response_values <- function(x, likelihood, output, classes = NULL) {
  label <- paste("Output", quoted(output))
  x <- read_column(x)
  classes <- classes %||% if (nlevels(x) > 1) response_classes(x)
  is_labelled <- is_text(x) && !is.null(classes)
  if (family_of(likelihood)$has_classes && is_labelled) {
    code <- match(as.character(x), classes)
    bad <- which(!is.na(x) & is.na(code) & !is_blank(x))
    if (length(bad) > 0) {
      fail(
        "%s has a third class, %s, in row %d, beside %s.",
        label,
        quoted(x[bad[1]]),
        bad[1],
        listed(classes),
        hint = "A Bernoulli output takes two classes."
      )
    }
    return(code - 1)
  }
  if (is_text(x) && !all(is.na(x))) {
    refuse_text(
      x,
      label,
      "A yes/no output is a logical or a factor, with `bernoulli_likelihood()`."
    )
  }
  check_finite(check_numeric_column(x, label), label)
}

# Failure, then success, as in glm().
response_classes <- function(x) {
  if (is.factor(x)) {
    x <- blanks_as_missing(x)
    utils::head(levels(if (nlevels(x) > 2) droplevels(x) else x), 2)
  }
}

# -1 for left, 0 for none and 1 for right.
censoring_codes <- function(x, column) {
  if (is.logical(x)) {
    return(-as.double(x))
  }
  known <- c(left = -1, none = 0, right = 1, true = -1, false = 0, `1` = -1, `0` = 0)
  text <- tolower(trimws(as.character(x)))
  text[text == ""] <- "none"
  bad <- which(!is.na(text) & !text %in% names(known))
  if (length(bad) > 0) {
    fail(
      "Column %s has the flag %s in row %d.",
      quoted(column),
      quoted(x[bad[1]]),
      bad[1],
      hint = "A `censored` flag is \"left\" (or TRUE or 1), \"right\", or \"none\" (or FALSE or 0)."
    )
  }
  unname(known[text])
}

# Text and factors. Each distinct spelling gets a coefficient, so what was meant as
# one level, as a number or as a gap must be noticed.

is_text <- function(x) is.character(x) || is.factor(x)

# As people write a missing value, in lower case.
missing_words <- c("na", "n/a", "#n/a", "n.a.", "nan", "null", "-", "--", "?", ".", "\u2013")

# Valid text with no surrounding spaces.
trimmed <- function(x) {
  gsub("^[\\h\\v]+|[\\h\\v]+$", "", iconv(enc2utf8(x), "UTF-8", "UTF-8", sub = "byte"), perl = TRUE)
}

# What a reader takes a label to say: without its case, Unicode form, markup, surrounding
# punctuation, or anything after a tab or line break. Signs stay, since "A+" is not "A-".
spoken_label <- function(x) {
  x <- gsub("</?[a-zA-Z][^>]*>|&[a-z]+;", " ", cli::ansi_strip(trimmed(x)))
  x <- utf8::utf8_normalize(x, map_case = TRUE, map_compat = TRUE, remove_ignorable = TRUE)
  x <- gsub("[ _]+", " ", sub("[\t\r\n].*", "", x))
  trimws(x, whitespace = "[ .,;:*`\"]")
}

# Case and punctuation can carry meaning, as in the genotypes AA, Aa and aa, so this only warns.
# `holder` starts the sentence.
report_spellings <- function(labels, holder) {
  twins <- twin_labels(labels, spoken_label(labels))
  if (!is.null(twins)) {
    caution(
      "%s %s, which differ only in case, punctuation, markup or how letters are encoded.",
      holder,
      listed(twins),
      hint = "They count as different. If they are one, spell them alike."
    )
  }
}

# The first set of `labels` that `plain` does not tell apart, or NULL.
twin_labels <- function(labels, plain) {
  twin <- anyDuplicated(plain)
  if (twin > 0) labels[plain == plain[twin]]
}

# Refuses a covariate of numbers that were read as text. A few numbers may well be the names of
# levels, unless something in the column shows why it was not read as numbers.
check_not_numbers <- function(x, label) {
  values <- trimmed(as.character(unique(x)))
  values <- values[!is.na(values) & nzchar(values)]
  is_gap <- tolower(values) %in% c(missing_words, "nd", "n.d.", "bdl")
  is_number <- grepl("^[-+]?[0-9]*\\.?[0-9]+([eE][-+]?[0-9]+)?$", values)
  has_comma <- grepl("^[-+]?[0-9][0-9. ]*,[0-9.]+$", values)
  is_limit <- grepl("^[<>]=?\\s*[0-9]*[.,]?[0-9]+$", values)
  has_unit <- grepl("^[-+]?[0-9]*[.,][0-9]+\\s*[^0-9 ]+$|^[0-9]+\\s*%$", values)
  is_numeric <- is_number | has_comma | is_limit | is_gap
  is_misread <- if (length(values) > 10) {
    mean(is_numeric | has_unit) > 0.8 && !all(grepl("^[0-9]+$", values))
  } else {
    all(is_numeric) && (any(has_comma) || (sum(is_number) > 1 && !all(is_number)))
  }
  if (is_misread) {
    refuse_text(x, label, further = "If these are levels, wrap the column in `factor()`.")
  }
}

check_levels <- function(levels, name, argument = "mean") {
  holder <- sprintf("The factor %s in `%s`", quoted(name), argument)
  if (length(levels) < 2) {
    fail(
      "%s has only one level, %s.",
      holder,
      listed(levels),
      hint = "Leave it out."
    )
  }
  plain <- trimmed(levels)
  twins <- twin_labels(levels, plain)
  if (!is.null(twins)) {
    fail(
      "%s has the levels %s, which differ only in surrounding spaces.",
      holder,
      listed(levels[tolower(plain) == tolower(trimmed(twins[1]))]),
      hint = "Make them the same, as with `trimws()`, and `tolower()` for their case."
    )
  }
  report_spellings(levels, paste(holder, "has the levels"))
  gaps <- levels[tolower(plain) %in% missing_words]
  if (length(gaps) > 0 && !setequal(plain, c("+", "-"))) {
    caution(
      "%s has the level %s.",
      holder,
      quoted(gaps[1]),
      hint = "If that marks a missing value, list it in `na.strings` when reading the file."
    )
  }
}

# read.csv() gives an empty cell of text as "", where other readers give NA.
blanks_as_missing <- function(x) {
  if (!is_text(x)) {
    return(x)
  }
  distinct <- as.character(unique(x))
  blanks <- distinct[is_blank(distinct)]
  if (length(blanks) == 0) x else factor(x, exclude = c(NA, blanks))
}

# A factor with the `levels` of the training data. `rows` are those that must have one.
with_known_levels <- function(x, levels, name, rows, argument) {
  text <- as.character(x)
  result <- factor(text, levels)
  unknown <- rows[(is.na(result) & !is.na(text))[rows]]
  unknown <- unknown[!is_blank(text[unknown])]
  if (length(unknown) > 0 && argument != "data") {
    fail(
      "`%s` has the level %s of %s in row %d, which the fit has not seen.",
      argument,
      quoted(text[unknown[1]]),
      quoted(name),
      unknown[1],
      hint = paste(
        suggestion(text[unknown[1]], levels),
        sprintf("The levels are %s.", listed(levels))
      )
    )
  }
  result
}

# The columns whose values a trend or an input takes as the levels of a factor.
coded_columns <- function(frame) {
  variables <- unlist(lapply(frame$trends, function(own) as.list(attr(own$terms, "variables"))))
  unlist(lapply(Filter(makes_factor, c(variables, frame$inputs)), all.vars), use.names = FALSE)
}

makes_factor <- function(expression) {
  rlang::is_call(expression, c("factor", "as.factor", "ordered", "as.character"))
}

# The number of trials behind each value of a binomial output.

# For each output, the column of its trials or NULL. One column with no name serves every binomial
# output.
trial_columns <- function(trials, likelihoods) {
  if (is.null(trials)) {
    return(NULL)
  }
  outputs <- names(likelihoods)
  has_trials <- families_are(likelihoods, "has_trials")
  columns <- column_per_output(trials, outputs, "trials", is_long = TRUE)
  is_shared <- length(trials) == 1 && is.null(names(trials)) && any(has_trials)
  misplaced <- which(lengths(columns) > 0 & !has_trials)
  if (!is_shared && length(misplaced) > 0) {
    fail(
      "`trials` does not apply to output %s, whose likelihood is %s.",
      quoted(outputs[misplaced[1]]),
      likelihoods[[misplaced[1]]]$family,
      hint = "Use `binomial_likelihood()` for it."
    )
  }
  replace(columns, misplaced, list(NULL))
}

# NULL if no output has trials. New rows without the column are one trial each.
cell_trials <- function(frame, data, cells, is_new) {
  columns <- frame[["trials"]]
  if (is.null(columns)) {
    return(NULL)
  }
  if (is_new) {
    columns <- lapply(columns, intersect, names(data))
  }
  trials <- cell_values(columns, data, cells, function(x, name) {
    check_numeric_column(x, paste("Column", quoted(name)))
  })
  trials <- trials %||% numeric(length(cells$row))
  trials[!cells$output %in% which(lengths(columns) > 0)] <- 1
  bad <- which(!count_support$contains(trials))
  if (length(bad) > 0) {
    fail(
      "`trials` is %s in row %d, but it must be %s.",
      quoted(trials[bad[1]]),
      cells$row[bad[1]],
      count_support$wording
    )
  }
  round(trials)
}

# `values` are the fields of one output's observations, and `y` their counts of successes.
check_trials <- function(y, values, output) {
  trials <- values$trials %||% rep(1, length(y))
  bad <- which(is.na(trials) | y > trials)[1]
  if (is.na(bad)) {
    return(y)
  }
  if (is.na(trials[bad])) {
    fail("`trials` is missing in row %d, beside an observed value.", values$row[bad])
  }
  fail(
    "Output %s has %s successes in row %d, but only %s.",
    quoted(output),
    quoted(y[bad]),
    values$row[bad],
    counted(trials[bad], "trial"),
    hint = paste(
      "The response counts the successes, and `trials` names the column of their totals. For",
      "counts with no upper limit, use `poisson_likelihood()` or `negative_binomial_likelihood()`."
    )
  )
}

# Values that are almost surely not what they seem: codes for "missing", and dates that were read
# in the wrong order. `coregp_control(check_values = FALSE)` lets them through.

checks_values <- function(control) !isFALSE(control$check_values)

# What loggers, surveys and raster formats write for a missing value.
missing_codes <- c(
  outer(c(-1, 1), c(10^(2:9) - 1, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 7777, 8888)),
  c(-9, -9.99, -888, -999.25, -6999, -9998, -32768, -32767, 32767, 65535, -2147483647, -2147483648)
)

# The same in single precision, to three digits.
huge_missing_codes <- c(1e20, 1e30, 1e32, 1e35, 1e36, 9.97e36, 1e38, 1.7e38, 3.4e38)

is_missing_code <- function(x) {
  is_code <- logical(length(x))
  large <- which(x < -8 | x > 98)
  if (length(large) > 0) {
    x <- x[large]
    # Single precision makes -999.9 into -999.900024.
    found <- x %in% missing_codes | (abs(x) < 1e4 & signif(x, 7) %in% missing_codes)
    huge <- which(abs(x) > 1e19)
    found[huge] <- sprintf("%.3g", abs(x[huge])) %in% sprintf("%.3g", huge_missing_codes)
    is_code[large] <- found
  }
  is_code
}

# The positions in `x` of codes that lie far outside its other values and those of `known`.
stray_codes <- function(x, known = NULL) {
  if (!any(is_missing_code(c(min(x, 0, na.rm = TRUE), max(x, 0, na.rm = TRUE))))) {
    return(integer())
  }
  others <- c(x, known)
  others <- others[!is.na(others) & !is_missing_code(others)]
  if (length(others) < 5) {
    return(integer())
  }
  ends <- range(others)
  found <- which(is_missing_code(x) & !x %in% known)
  code <- x[found]
  gap <- pmax(ends[1] - code, code - ends[2])
  # Skewed data reach 99 by chance more often than they do the longer codes.
  is_far <- gap > ifelse(code > 0 & code < 100, 4, 2) * diff(ends) & gap > abs(code) / 2
  found[is_far | (code <= -99 & ends[1] >= 0)]
}

# `rows` are the data's row numbers for `x`, and `known` holds values that are taken as true.
# `report` is fail() or caution().
check_codes <- function(x, label, rows = seq_along(x), known = NULL, report = fail) {
  if (inherits(x, c("Date", "POSIXct"))) {
    return(check_years(x, label, rows, known, report))
  }
  if (!is.numeric(x) && !inherits(x, "difftime")) {
    return()
  }
  stray <- stray_codes(as.double(x), as.double(known))
  if (length(stray) > 0) {
    code <- quoted(as.double(x)[stray[1]])
    report(
      "%s has %s in row %d, far outside its other values. That is a usual code for a missing one.",
      label,
      code,
      rows[(stray[1] - 1) %% length(rows) + 1],
      hint = paste(
        sprintf("Make it NA, as with `na.strings = \"%s\"` when reading the file.", code),
        keeping_hint
      )
    )
  }
}

keeping_hint <- "If it is a true value, keep it with `coregp_control(check_values = FALSE)`."

# as.Date("31/01/2020") is a day of the year 31. A simulation's years may start at 1, but go on.
check_years <- function(x, label, rows, known, report) {
  in_days <- function(x) as.double(x) / if (inherits(x, "Date")) 1 else 86400
  is_early <- function(x) in_days(x) < year_32
  early <- which(is_early(x))
  if (length(early) == 0 || any(is_early(known), in_days(x)[-early] < year_1000, na.rm = TRUE)) {
    return()
  }
  report(
    "%s has a date in the year %d, in row %d.",
    label,
    as.POSIXlt(x[early[1]])$year + 1900L,
    rows[early[1]],
    hint = paste(
      "If the day or month came first, give the format, as in `as.Date(., \"%d/%m/%Y\")`.",
      keeping_hint
    )
  )
}

year_32 <- as.double(as.Date("0032-01-01"))
year_1000 <- as.double(as.Date("1000-01-01"))

# The columns that inputs and covariates take as measures, and not as the levels of a factor.
measured_columns <- function(frame) {
  setdiff(c(names_in_inputs(frame), covariate_columns(frame)), coded_columns(frame))
}

# Checks the columns as they came, before any arithmetic hides a code. Those in the `dropped` rows
# do no harm, and the formula itself may have made them NA.
check_training_codes <- function(frame, data, cells, dropped) {
  rows <- which(!seq_len(nrow(data)) %in% dropped)
  check_column <- function(name, rows) {
    check_codes(take(.subset(data, name), rows)[[1]], paste("Column", quoted(name)), rows)
  }
  for (name in frame$measured) {
    if (!inherits(.subset2(data, name), "sfc")) check_column(name, rows)
  }
  by_output <- rows_by_output(replace(cells$output, is_censored(cells), NA), length(frame$outputs))
  is_one_each <- length(frame$responses) == length(by_output)
  for (p in seq_along(by_output)) {
    own <- take(cells[c("row", "observed")], by_output[[p]])
    expression <- frame$responses[[if (is_one_each) p else 1]]$expression
    for (name in if (is.call(expression)) intersect(all.vars(expression), frame$variables)) {
      check_column(name, own$row)
    }
    check_codes(own$observed, paste("Output", quoted(frame$outputs[p])), own$row)
  }
}

# New rows are set against the training data. People ask for predictions at an input of 999 on
# purpose, to see what a model does far away.
check_new_codes <- function(fit, data, argument, expressions) {
  frame <- fit$frame
  responses <- unlist(lapply(expressions, all.vars))
  not_inputs <- c(covariate_columns(frame), responses)
  for (name in c(frame$measured, responses)) {
    known <- .subset2(fit$data, name)
    if (!is.numeric(known) && !is_time(known)) {
      next
    }
    x <- .subset2(data, name)
    if (is.numeric(x) && !name %in% not_inputs) {
      x <- as.double(x)
      x[x > 0] <- NA
    }
    check_codes(x, column_label(name, argument), known = known)
  }
}

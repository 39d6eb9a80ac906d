# New rows of data, made to match the training data.

read_new_rows <- function(newdata, frame, argument) {
  with_geometry_name(as_plain_table(newdata, argument, frame$columns), frame)
}

# sf objects name their geometry column as they please.
with_geometry_name <- function(data, frame) {
  expected <- unlist(lapply(frame$axes, function(axis) if (!is.null(axis$crs)) axis$name))
  if (length(expected) == 1 && !expected %in% names(data)) {
    found <- which(vapply(data, inherits, NA, "sfc"))
    if (length(found) == 1) data[[expected]] <- data[[found]]
  }
  data
}

# `data` in the units of the training data, if the inputs, the trend and any further `expressions`
# of the formula can be read from it.
as_in_training <- function(data, fit, argument, expressions = NULL) {
  frame <- fit$frame
  check <- function(expressions, formula) {
    env <- environment(formula)
    lapply(expressions, check_follows_rows, data, env, nrow(fit$data), argument)
  }
  check(c(frame$inputs, expressions), frame$formula)
  for (own in c(frame$trends, slope_designs(frame))) {
    check(as.list(own$frozen)[-1], own$terms)
  }
  if (checks_values(fit$control)) {
    check_new_codes(fit, data, argument, expressions)
  }
  with_training_units(data, fit, argument)
}

# Times also take the training data's zone, and factors its levels: a formula may read the bare
# number, or the hour.
with_training_units <- function(data, fit, argument) {
  used <- c(fit$frame$variables, covariate_columns(fit$frame), unlist(fit$frame$known_variance))
  for (name in names(data)[names(data) %in% names(fit$data)]) {
    old <- .subset2(fit$data, name)
    new <- .subset2(data, name)
    if (inherits(old, "difftime") && inherits(new, "difftime")) {
      units(data[[name]]) <- units(old)
    } else if (inherits(old, "POSIXct") && inherits(new, "POSIXct")) {
      attr(data[[name]], "tzone") <- attr(old, "tzone")
    } else if (inherits(old, "units") && is.numeric(new)) {
      data[[name]] <- in_units_of(new, old, column_label(name, argument))
    } else if (is.factor(old) && is_text(new) && name %in% used) {
      text <- as.character(new)
      data[[name]] <- factor(
        text,
        union(levels(old), text[!is.na(text)]),
        ordered = is.ordered(old)
      )
    } else if (name %in% used) {
      check_unitless(new, column_label(name, argument))
    }
  }
  data
}

# New data need not have the columns of known variances and flags.
with_columns_of <- function(frame, data) {
  for (name in c("known_variance", "censored")) {
    frame[[name]] <- lapply(frame[[name]], intersect, names(data))
  }
  frame
}

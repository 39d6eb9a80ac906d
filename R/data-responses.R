# The responses of coregp(), wide or long, as cells: one (row, output) pair for each value.

# The evaluated left side, as a named list of columns with a `transforms` attribute. A matrix gives
# a column for each of its own.
response_values_of <- function(frame, data, argument) {
  columns <- lapply(frame$responses, function(response) {
    value <- evaluate_column(
      response$expression,
      data,
      environment(frame$formula),
      argument,
      frame$variables
    )
    if (NCOL(value) == 1) {
      return(rlang::set_names(list(value), response$name))
    }
    value <- if (is.matrix(value)) matrix_columns(value) else as.list(value)
    rlang::set_names(value, filled_names(names(value), paste0(response$name, seq_along(value))))
  })
  transforms <- vapply(frame$responses, function(response) response$transform, "")
  structure(unlist(columns, recursive = FALSE), transforms = rep(transforms, lengths(columns)))
}

# Only a transform is undone in predictions. Any other function of one column makes a new output,
# which is plain enough if it was given a name.
report_not_inverted <- function(frame, data) {
  for (response in frame$responses) {
    expression <- response$expression
    name <- intersect(formula_variables(expression), names(data))
    if (!is.call(expression) || response$name != expression_name(expression) || length(name) != 1) {
      next
    }
    value <- evaluate_column(expression, data, environment(frame$formula), "data")
    column <- data[[name]]
    is_comparable <- is.numeric(value) && is.numeric(column) && length(value) == length(column)
    if (is_comparable && any(as.double(value) != as.double(column), na.rm = TRUE)) {
      caution(
        "`%s` is not inverted: predictions are of it, and not of %s.",
        response$name,
        quoted(name),
        hint = sprintf(
          "Only %s are. If that is as you mean it, name the output, as in `cbind(z = %s)`.",
          paste0("`", names(formula_transforms), "()`", collapse = ", "),
          response$name
        )
      )
    }
  }
}

# The distinct labels of an output column: by level, by number, or in the C locale.
output_levels <- function(x, column, limit = limits$outputs) {
  if (!is.atomic(x) || NCOL(x) != 1) {
    fail("The output column %s must hold labels or numbers.", quoted(column))
  }
  labels <- if (is.factor(x)) {
    levels(x)[tabulate(x, nlevels(x)) > 0]
  } else {
    distinct <- unique(x)
    output_labels(sort(if (is.character(x)) enc2utf8(distinct) else distinct, method = "radix"))
  }
  labels <- check_output_names(labels[!is.na(labels) & !is_blank(labels)], limit)
  twins <- twin_labels(labels, tolower(trimmed(labels)))
  if (!is.null(twins)) {
    fail(
      "Column %s has the labels %s, which differ only in case or surrounding spaces.",
      quoted(column),
      listed(twins),
      hint = "Make them the same, as with `trimws()` or `tolower()`, or clearly different."
    )
  }
  report_spellings(labels, sprintf("Column %s has the labels", quoted(column)))
  if (length(labels) == 0) {
    fail("The output column %s has no labels.", quoted(column))
  }
  labels
}

is_blank <- function(x) grepl("^\\s*$", x, useBytes = TRUE)

# Each row's output, or NA where it has no label.
output_index <- function(x, outputs, column, argument) {
  distinct <- unique(x)
  labels <- output_labels(distinct)
  labels[is.na(distinct) | is_blank(labels)] <- NA
  index <- match(labels, outputs)
  unknown <- which(is.na(index) & !is.na(labels))
  if (length(unknown) > 0) {
    fail(
      "Column %s of `%s` has an unknown output, %s.",
      quoted(column),
      argument,
      quoted(labels[unknown[1]]),
      hint = paste(
        suggestion(labels[unknown[1]], outputs),
        sprintf("The outputs are %s.", listed(outputs))
      )
    )
  }
  index[match(x, distinct)]
}

# The observed cells: in the order of the rows for long data, and output by output for wide.
observed_cells <- function(frame, data, likelihoods, argument) {
  columns <- response_values_of(frame, data, argument)
  likelihoods <- likelihoods[!is_gate(likelihoods)]
  outputs <- names(likelihoods)
  if (is.null(frame$output)) {
    columns <- in_output_order(columns, outputs, argument)
    values <- unlist(
      Map(response_values, columns, likelihoods, outputs, frame$classes),
      use.names = FALSE
    )
    cell <- which(!is.na(values)) - 1L
    cells <- list(
      row = cell %% nrow(data) + 1L,
      output = cell %/% nrow(data) + 1L,
      observed = values[cell + 1L]
    )
  } else {
    all_binary <- all(families_are(likelihoods, "has_classes"))
    likelihood <- if (all_binary) likelihoods[[1]] else gaussian_likelihood()
    values <- response_values(columns[[1]], likelihood, names(columns), frame$classes[[1]])
    labels <- evaluate_column(as.name(frame$output), data, emptyenv(), argument)
    row <- which(!is.na(values))
    cells <- list(
      row = row,
      output = output_index(labels, outputs, frame$output, argument)[row],
      observed = values[row]
    )
  }
  with_value_details(cells, frame, data)
}

# Adds each cell's `known_variance` and `censoring`.
with_value_details <- function(cells, frame, data) {
  cells["known_variance"] <- list(cell_values(frame$known_variance, data, cells, function(x, name) {
    check_numeric_column(x, paste("Column", quoted(name)))
  }))
  cells["censoring"] <- list(cell_values(frame$censored, data, cells, censoring_codes))
  unflagged <- which(is.na(cells$censoring))
  if (length(unflagged) > 0) {
    fail(
      "The `censored` flag is missing in row %d, beside an observed value.",
      cells$row[unflagged[1]],
      hint = "Use FALSE or \"none\" for a value that is not censored."
    )
  }
  if (!is.null(cells$known_variance)) {
    check_known_variance(cells$known_variance, cells$row)
    ratios <- Map(
      function(name, unit, transform) {
        if (length(name) == 0) 1 else variance_ratio(data[[name]], name, unit, transform)
      },
      frame$known_variance,
      frame$response_units,
      frame$transforms
    )
    cells$known_variance <- cells$known_variance * unname(unlist(ratios))[cells$output]
  }
  cells
}

# `columns` names a column, or none, for each output. `read(x, name)` turns one into numbers.
cell_values <- function(columns, data, cells, read) {
  if (length(unlist(columns)) == 0) {
    return(NULL)
  }
  values <- numeric(length(cells$row))
  for (name in unique(unlist(columns))) {
    i <- which(cells$output %in% which(vapply(columns, identical, NA, name)))
    values[i] <- read(evaluate_column(as.name(name), data, emptyenv(), "data"), name)[cells$row[i]]
  }
  values
}

# For `known_variance` and `censored`: a column name, or NULL, for each output.
column_per_output <- function(columns, outputs, argument, is_long) {
  if (is.null(columns)) {
    return(NULL)
  }
  if (is.list(columns)) {
    columns <- unlist(columns)
  }
  if (!is.character(columns) || anyNA(columns) || !all(nzchar(columns))) {
    fail("`%s` must name columns of `data`, not be %s.", argument, described(columns))
  }
  if (!is_long && length(outputs) > 1 && length(columns) == 1 && is.null(names(columns))) {
    fail(
      "`%s` must say which output the column %s belongs to.",
      argument,
      quoted(columns),
      hint = sprintf("Write `c(%s = %s)`.", outputs[1], quoted(columns))
    )
  }
  lapply(per_output(columns, outputs, argument), unname)
}

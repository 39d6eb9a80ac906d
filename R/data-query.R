# `newdata` as rows that the model can predict.
#
# The result holds `inputs`, the input columns as the user gave them, `data`, and `rows`: the
# fields `x`, `output`, `row`, `covariates` and `offset` of a model's observations. With
# `at_all_rows`, the `outputs` are wanted at every row, whichever output the row names.
# `check_size(n)` may refuse the number of rows before any work is done on them.
new_query <- function(
  fit,
  newdata,
  outputs = NULL,
  argument = "newdata",
  at_all_rows = FALSE,
  check_size = identity
) {
  wanted <- chosen_outputs(fit, outputs, NULL)
  choose <- function(n, labels) {
    cells <- query_cells(n, if (!at_all_rows) labels, wanted, length(measured_outputs(fit)))
    check_size(length(cells$row))
    check_query_size(fit, length(cells$row))
    cells
  }
  read_query(fit, newdata, choose, if (is.null(newdata)) "data" else argument)
}

# The rows and their results are held in full; the work between them is done in tiles.
check_query_size <- function(fit, n) {
  classes <- character()
  for (own in fit$frame$trends) {
    classes <- c(classes, attr(own$terms, "dataClasses"))
  }
  # A spline or polynomial basis is a matrix in the model frame, whose class there is "nmatrix.5".
  widths <- as.integer(substring(classes[startsWith(classes, "nmatrix.")], 9))
  numbers <- 16 + 4 * ncol(fit$model$observations$x) + 5 * (length(classes) + sum(widths))
  check_memory(8 * as.numeric(n) * numbers, fit$control, paste("Predicting", counted(n, "value")))
}

# `choose(n, labels)` gives the cells that are wanted among `n` rows, whose outputs are `labels`.
read_query <- function(fit, newdata, choose, argument) UseMethod("read_query", fit$frame)

# One cell for each row that names a wanted output; or, with no `labels`, all rows for each.
query_cells <- function(n, labels, wanted, n_outputs) {
  if (is.null(labels)) {
    wanted <- wanted %||% seq_len(n_outputs)
    return(list(row = rep.int(seq_len(n), length(wanted)), output = rep(wanted, each = n)))
  }
  row <- if (is.null(wanted)) seq_len(n) else which(labels %in% wanted)
  list(row = row, output = labels[row])
}

#' @export
read_query.coregp_matrix_frame <- function(fit, newdata, choose, argument) {
  model <- fit$model
  training <- model$observations$x
  column <- model$output_column
  inputs <- input_columns(model)
  x <- as_input_matrix(newdata %||% training, argument)
  has_outputs <- !is.null(column) && ncol(x) == ncol(training)
  if (!has_outputs && ncol(x) != length(inputs)) {
    fail(
      "`%s` has %s, but the fit's `x` has %d.",
      argument,
      counted(ncol(x), "column"),
      ncol(training),
      hint = "Lay it out like `x`, with or without the output column."
    )
  }
  x <- align_columns(x, colnames(training)[if (has_outputs) TRUE else inputs])
  labels <- if (has_outputs) stacked_outputs(x[, column], attr(newdata, "outputs"), fit, argument)
  if (has_outputs) {
    x <- x[, inputs, drop = FALSE]
  }
  rows <- choose(nrow(x), labels)
  rows$x <- matrix(as.double(rows$output), length(rows$row), ncol(training))
  rows$x[, inputs] <- x[rows$row, , drop = FALSE]
  rows$covariates <- matrix(0, length(rows$row), 0)
  data <- fit$data
  if (is.null(newdata)) {
    rows$row <- model$observations$row[rows$row]
  } else {
    data <- new_table(rlang::set_names(matrix_columns(x), names(data)), nrow(x))
  }
  list(rows = rows, inputs = as.list(data), data = data)
}

#' @export
read_query.coregp_formula_frame <- function(fit, newdata, choose, argument) {
  frame <- unclass(fit$frame)
  x <- bare_inputs(frame, newdata)
  if (!is.null(x)) {
    rows <- choose(nrow(x), NULL)
    ones <- rep(1, length(rows$row))
    rows$x <- cbind(
      x[rows$row, , drop = FALSE],
      rows$output,
      if (frame$has_replicates) ones,
      deparse.level = 0
    )
    rows$covariates <- matrix(ones)
    return(list(rows = rows, inputs = .subset(newdata, names(frame$inputs)), data = newdata))
  }
  data <- if (is.null(newdata)) fit$data else read_new_rows(newdata, frame, argument)
  # Wide data have no output column, but rows may name theirs as predict() does, unless the training
  # data use that name for something else.
  is_label <- !"output" %in% names(fit$data) || all(data[["output"]] %in% fit$outputs)
  column <- frame$output %||% if (is_label) "output"
  labels <- if (isTRUE(column %in% names(data))) {
    output_index(data[[column]], fit$outputs, column, argument)
  }
  rows <- locate_cells(
    frame,
    if (is.null(newdata)) data else as_in_training(data, fit, argument),
    choose(nrow(data), labels),
    argument
  )
  if (is.null(newdata)) {
    rows <- take(rows, !is_incomplete(rows))
  }
  list(rows = rows, inputs = row_labels(frame, data), data = data)
}

# The inputs as a matrix, if `newdata` holds nothing but plain numbers that the model takes as they
# are; otherwise NULL. Such rows have nothing to convert or to report, and an optimizer may ask for
# thousands of them in turn.
bare_inputs <- function(frame, newdata) {
  if (!identical(class(newdata), "data.frame") || !takes_bare_inputs(frame)) {
    return(NULL)
  }
  columns <- .subset(newdata, names(frame$inputs))
  is_bare <- function(x) is.numeric(x) && is.null(attributes(x))
  if (!all(vapply(columns, is_bare, NA)) || length(newdata) != length(columns)) {
    return(NULL)
  }
  x <- matrix(as.double(unlist(columns, use.names = FALSE)), ncol = length(columns))
  is_ordinary <- !anyNA(x) && all(abs(x) < 1e19) && !any(is_missing_code(x[x < 0]))
  if (is_ordinary) x
}

takes_bare_inputs <- function(frame) {
  for (k in seq_along(frame$axes)) {
    axis <- frame$axes[[k]]
    is_plain <- axis$kind == "number" && length(c(axis$unit, axis$scale, axis$is_ignored)) == 0
    if (!is_plain || !is.name(frame$inputs[[k]])) {
      return(FALSE)
    }
  }
  identical(frame$trends, list(list(names = "(Intercept)"))) &&
    length(c(frame$grouping, frame$noises, frame[["trials"]])) == 0
}

# The columns that say what a row of results is about.
row_labels <- function(frame, data) {
  columns <- c(input_variables(frame, data), group_variables(frame, data))
  columns[!duplicated(names(columns))]
}

training_inputs <- function(fit) input_variables(fit$frame, fit$data)

# The observed responses of `newdata`, as rows.
observed_query <- function(fit, newdata, argument) UseMethod("observed_query", fit$frame)

#' @export
observed_query.coregp_matrix_frame <- function(fit, newdata, argument) {
  fail("`y` is needed for a `gp_fit()` model.")
}

#' @export
observed_query.coregp_formula_frame <- function(fit, newdata, argument = "newdata") {
  frame <- fit$frame
  data <- read_new_rows(newdata, frame, argument)
  if (is.null(frame$output)) {
    # A response that is absent was not measured.
    for (name in setdiff(intersect(all.vars(frame$formula[[2]]), frame$variables), names(data))) {
      if (length(frame$responses) > 1 && !name %in% names_in_inputs(frame)) {
        data[[name]] <- rep(NA, nrow(data))
      }
    }
  }
  data <- as_in_training(data, fit, argument, lapply(frame$responses, `[[`, "expression"))
  frame <- with_columns_of(frame, data)
  locate_cells(frame, data, observed_cells(frame, data, fit$likelihoods, argument), argument)
}

# What C++ needs of the rows that can be predicted, which `known` marks.
core_rows <- function(model, rows) {
  known <- !is_incomplete(rows)
  if (!all(known)) {
    rows <- take(rows, known)
  }
  core <- c(list(x = rows$x), trend_rows(model$trend, rows))
  core$label <- rows[["label"]]
  if (!is.null(model$parts)) {
    core <- part_rows(core, rows$output, model)
  }
  if (anyNA(core$offset)) {
    first <- which(is.na(core$offset))[1]
    caution(
      "The data of output %s do not determine its trend at row %d, so it is NA there.",
      quoted(model$outputs[rows$output[first]]),
      rows$row[first],
      hint = "That output was never observed at this level of a factor in `mean`.",
      class = "coregp_trend_warning"
    )
    known[known] <- !is.na(core$offset)
    core <- take(core, !is.na(core$offset))
  }
  list(core = core, known = known)
}

# For work in tiles, each of which may give the warning of core_rows().
with_one_trend_warning <- function(expr) {
  has_warned <- FALSE
  withCallingHandlers(expr, coregp_trend_warning = function(warning) {
    if (has_warned) {
      invokeRestart("muffleWarning")
    }
    has_warned <<- TRUE
  })
}

# `values` at the places that `known` marks, and NA elsewhere.
spread_out <- function(values, known) {
  index <- replace(cumsum(known), !known, NA)
  if (is.matrix(values)) values[index, , drop = FALSE] else values[index]
}

result_columns <- c("output", "mean", "sd", "median", "lower", "upper", "exceedance")

# `what` starts a sentence.
check_not_result <- function(names, what) {
  clash <- intersect(names, result_columns)
  if (length(clash) > 0) {
    fail(
      "%s %s has the name of a column that `predict()` returns.",
      what,
      quoted(clash[1]),
      hint = "Rename it."
    )
  }
}

# The inputs, the output and the `values`, whose names come first: an input `cost` may be `cost.1`.
result_table <- function(fit, inputs, rows, values) {
  inputs <- take(inputs, rows$row)
  names(inputs) <- make.unique(c(names(values), names(inputs)))[-seq_along(values)]
  outputs <- fit$outputs[seq_len(max(length(measured_outputs(fit)), rows$output, na.rm = TRUE))]
  new_table(c(inputs, list(output = output_factor(rows$output, outputs)), values))
}

with_geometry <- function(table) {
  for (column in table) {
    if (inherits(column, "sfc")) {
      return(sf::st_as_sf(table))
    }
  }
  table
}

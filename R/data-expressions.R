# Evaluating the expressions of a formula, so that new rows are read as the training rows were.

# Evaluates one expression of a formula among the columns. `required` are the names that must be
# columns, because they were in training.
evaluate_column <- function(expression, data, env, argument, required = NULL) {
  check_variables(expression, data, env, argument, required)
  value <- withCallingHandlers(eval(expression, data, env), error = function(error) {
    fail(
      "`%s` cannot be evaluated in `%s`: %s",
      expression_name(expression),
      argument,
      conditionMessage(error),
      hint = if (rlang::is_call(expression, c("s", "te"))) "Every input is smooth, so list it bare."
    )
  })
  value <- read_column(value)
  if (NROW(value) != nrow(data)) {
    fail(
      "`%s` has %s, but `%s` has %s.",
      expression_name(expression),
      counted(NROW(value), "value"),
      argument,
      counted(nrow(data), "row")
    )
  }
  value
}

check_variables <- function(expression, data, env, argument, required) {
  columns <- names(data)
  for (name in formula_variables(expression)) {
    count <- sum(columns == name, na.rm = TRUE)
    if (count > 1) {
      fail("`%s` has two columns named %s.", argument, quoted(name))
    }
    value <- if (count == 0 && !name %in% required) get0(name, env)
    if (count == 0 && (is.null(value) || (is.function(value) && !is.call(expression)))) {
      fail("`%s` has no column %s.", argument, quoted(name), hint = column_hint(name, data))
    }
  }
}

# A title above a table becomes its header, and the real header a row of text.
column_hint <- function(name, data) {
  first_rows <- take(Filter(is_text, as.list(data)), seq_len(min(nrow(data), 10)))
  row <- unlist(lapply(first_rows, function(x) which(x == name)))
  if (length(row) == 1 && row < nrow(data)) {
    sprintf("Row %d holds that name. If it is the header, read the file with `skip`.", row)
  } else {
    suggestion(name, names(data))
  }
}

# Refuses an expression that takes a value for each of the `n` training rows from outside the data,
# and so would give those whatever the rows of `data`.
check_follows_rows <- function(expression, data, env, n, argument) {
  if (all(formula_variables(expression) %in% names(data)) || n == 1) {
    return()
  }
  value <- tryCatch(
    suppressWarnings(eval(expression, take(data, 1L), env)),
    error = function(error) NULL
  )
  if (NROW(value) == n) {
    fail(
      "`%s` takes %s from outside the data, which belong to the training rows and not to `%s`.",
      expression_name(expression),
      counted(n, "value"),
      argument,
      hint = "Make it a column of the data."
    )
  }
}

# Refuses a frozen expression whose value at a row depends on which rows stand beside it, as that of
# rank(x) does. It is tried on a few rows alone, each twice since poly() reads one value as its
# degree, and on every other row backwards. `label` is how the user wrote it.
check_row_wise <- function(expression, label, data, env) {
  if (!is.call(expression)) {
    return()
  }
  variables <- formula_variables(expression)
  columns <- data[intersect(variables, names(data))]
  n <- nrow(data)
  evaluate <- function(columns) {
    tryCatch(read_column(suppressWarnings(eval(expression, columns, env))), error = function(e) {
      NULL
    })
  }
  whole <- evaluate(columns)
  probes <- c(lapply(evenly_spread(n, 3), rep, 2), list(seq(n, 1, by = -2)))
  for (rows in probes[lengths(probes) > 1 & NROW(whole) == n]) {
    part <- evaluate(take(columns, rows))
    # check_follows_rows() deals with vectors from outside the data.
    if (is.null(part) || (NROW(part) == n && length(columns) < length(variables))) {
      next
    }
    if (!isTRUE(all.equal(comparable(part), comparable(take(list(whole), rows)[[1]])))) {
      fail(
        "The value of `%s` at a row depends on other rows, so new rows could not be read alike.",
        label,
        hint = "Compute it as a column of the data."
      )
    }
  }
}

comparable <- function(x) {
  if (is_text(x)) as.character(x) else as.double(unlist(if (is.list(x)) x else in_seconds(x)))
}

# As all.vars(), but without the names after `$` or around `::`.
formula_variables <- function(expression) {
  if (!is.call(expression)) {
    return(if (is.name(expression) && nzchar(expression)) as.character(expression))
  }
  if (rlang::is_call(expression, c("::", ":::", "function"))) {
    return(character())
  }
  arguments <- if (rlang::is_call(expression, c("$", "@"))) {
    as.list(expression)[2]
  } else {
    as.list(expression)[-1]
  }
  unique(as.character(unlist(lapply(arguments, formula_variables))))
}

# An expression that treats any rows as it treated `data`: a summary such as mean(x) or x[1]
# becomes its value there, and calls such as scale() keep their constants.
frozen_expression <- function(expression, data, env) {
  is_variable <- is.call(expression) && any(formula_variables(expression) %in% names(data))
  if (!is_variable) {
    return(expression)
  }
  # A part may mean nothing apart from the call around it, which reports its own problems.
  value <- tryCatch(suppressWarnings(eval(expression, data, env)), error = function(error) NULL)
  if (is.null(value)) {
    return(expression)
  }
  is_short <- (is.atomic(value) || is.function(value)) && length(value) < nrow(data)
  if (is_short || rlang::is_call(expression, summary_functions, ns = c("", "base", "stats"))) {
    return(value)
  }
  for (k in which(vapply(as.list(expression), is.call, NA))) {
    expression[[k]] <- frozen_expression(expression[[k]], data, env)
  }
  # makepredictcall() sets the arguments of scale() by name.
  if (rlang::is_call(expression, "scale", ns = c("", "base"))) {
    expression <- match.call(scale, expression)
    expression[[1]] <- quote(scale)
  }
  stats::makepredictcall(value, expression)
}

# These are summaries even of data with fewer rows than they have values.
summary_functions <- c(
  "mean",
  "median",
  "min",
  "max",
  "range",
  "quantile",
  "sd",
  "var",
  "mad",
  "IQR",
  "sum"
)

# A formula that keeps only the local values that it names. Otherwise a saved fit would carry
# everything in the function that made it.
detach_formula <- function(formula, columns) {
  env <- environment(formula) %||% globalenv()
  top <- topenv(env)
  kept <- new.env(parent = top)
  variables <- all.vars(formula)
  names <- all.names(formula, unique = TRUE)
  for (name in names[!(names %in% variables & names %in% columns)]) {
    mode <- if (name %in% variables) "any" else "function"
    value <- get0(name, env, mode = mode)
    is_data <- !is.null(value) && !is.function(value)
    if (is_data || !identical(value, get0(name, top, mode = mode))) {
      assign(name, if (is_data) rlang::duplicate(value) else value, kept)
    }
  }
  environment(formula) <- if (length(kept) == 0) top else kept
  formula
}

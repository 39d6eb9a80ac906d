# Reading the formula of coregp().

# A list of `responses` (each with `expression`, `name` and `transform`) and a list of `inputs`.
# `taken` names the columns that other arguments use, which `.` leaves out.
parse_formula <- function(formula, columns, taken) {
  if (!rlang::is_formula(formula, lhs = TRUE)) {
    fail("`formula` must have two sides, as in `cbind(a, b) ~ x`, not be %s.", described(formula))
  }
  left <- formula[[2]]
  parts <- if (rlang::is_call(left, "cbind")) as.list(left)[-1] else list(left)
  if (length(parts) == 0) {
    fail("The left side of `formula` has no outputs.")
  }
  responses <- unname(Map(parse_response, parts, rlang::names2(parts)))
  rest <- lapply(setdiff(columns, c(taken, all.vars(left), "")), as.name)
  inputs <- unique(parse_inputs(formula[[3]], rest, columns))
  if (length(inputs) == 0) {
    fail(
      "The right side of `formula` has no inputs.",
      hint = "List what the outputs vary over, as in `~ x + y`."
    )
  }
  list(
    responses = responses,
    inputs = rlang::set_names(inputs, vapply(inputs, expression_name, ""))
  )
}

parse_response <- function(expression, name) {
  transform <- "none"
  if (rlang::is_call(expression, c("log", "sqrt"), n = 1)) {
    transform <- rlang::call_name(expression)
    expression <- expression[[2]]
  }
  list(
    expression = expression,
    name = if (name == "") expression_name(expression) else name,
    transform = transform
  )
}

parse_inputs <- function(side, rest, columns) {
  if (identical(side, quote(.))) {
    rest
  } else if (rlang::is_call(side, c("+", "("))) {
    unlist(lapply(as.list(side)[-1], parse_inputs, rest, columns), recursive = FALSE)
  } else if (rlang::is_call(side, "-", n = 2) && !is.numeric(side[[3]])) {
    inputs <- parse_inputs(side[[2]], rest, columns)
    names <- vapply(inputs, expression_name, "")
    removed <- vapply(parse_inputs(side[[3]], rest, columns), expression_name, "")
    match_names(removed, union(columns, names), "column", "formula")
    inputs[!names %in% removed]
  } else if (
    is.atomic(side) ||
      rlang::is_call(side, c("-", "*", ":", "/", "^", "|", "%in%", "offset", "factor"))
  ) {
    fail(
      "The right side of `formula` lists only inputs, so it cannot hold `%s`.",
      expression_name(side),
      hint = "Put factors, interactions, `offset()` or an intercept in `mean`. Wrap sums in `I()`."
    )
  } else {
    list(side)
  }
}

expression_name <- function(expression) {
  if (is.name(expression)) as.character(expression) else deparse1(expression)
}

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
  if (NROW(value) != nrow(data) && !inherits(value, "POSIXlt")) {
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
  variables <- formula_variables(expression)
  repeated <- intersect(variables, names(data)[duplicated(names(data))])
  if (length(repeated) > 0) {
    fail("`%s` has two columns named %s.", argument, quoted(repeated[1]))
  }
  for (name in setdiff(variables, names(data))) {
    value <- get0(name, env)
    if (name %in% required || is.null(value) || (is.function(value) && !is.call(expression))) {
      fail("`%s` has no column %s.", argument, quoted(name), hint = suggestion(name, names(data)))
    }
  }
}

# Refuses an expression that takes a value for each of the `n` training rows from outside the data,
# and so would give those whatever the rows of `data`.
check_follows_rows <- function(expression, data, env, n, argument) {
  outside <- setdiff(formula_variables(expression), names(data))
  if (length(outside) == 0 || n == 1) {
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

# As all.vars(), but without the names after `$` or around `::`.
formula_variables <- function(expression) {
  if (!is.call(expression)) {
    return(setdiff(all.vars(expression), ""))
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

# An expression that treats any rows as it treated `data`: a summary such as mean(x) becomes its
# value there, and calls such as scale() keep their constants.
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
  if (rlang::is_call(expression, summary_functions, ns = c("", "base", "stats"))) {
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
  for (name in setdiff(all.names(formula), intersect(variables, columns))) {
    mode <- if (name %in% variables) "any" else "function"
    value <- get0(name, env, mode = mode)
    is_data <- !is.null(value) && !is.function(value)
    if (is_data || !identical(value, get0(name, top, mode = mode))) assign(name, value, kept)
  }
  environment(formula) <- if (length(kept) == 0) top else kept
  formula
}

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

# The functions that set a transform on the formula's left.
formula_transforms <- c(
  log = "log",
  log10 = "log10",
  log2 = "log2",
  log1p = "log1p",
  sqrt = "sqrt",
  qlogis = "logit"
)

parse_response <- function(expression, name) {
  transform <- "none"
  if (rlang::is_call(expression, names(formula_transforms), 1, c("", "base", "stats"))) {
    transform <- formula_transforms[[rlang::call_name(expression)]]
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
      rlang::is_call(side, c("-", "*", ":", "/", "^", "|", "%in%", "offset"))
  ) {
    fail(
      "The right side of `formula` lists only inputs, so it cannot hold `%s`.",
      expression_name(side),
      hint = "Put interactions, `offset()` or an intercept in `mean`. Wrap sums in `I()`."
    )
  } else {
    list(side)
  }
}

expression_name <- function(expression) {
  if (is.name(expression)) as.character(expression) else deparse1(expression)
}

# A frame's formula, with the inputs that `.` stood for.
spelt_formula <- function(frame) {
  formula <- frame$formula
  if ("." %in% all.vars(formula[[3]])) {
    formula[[3]] <- Reduce(function(a, b) call("+", a, b), unique(frame$inputs))
  }
  formula
}

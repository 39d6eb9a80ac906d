# A fit is a plain list, which users can edit and files can truncate. R checks here that it has the
# shape of one; C++ checks every size and index that it is given.

# The last fit that passed is remembered, since a loop may predict from it row by row.
check_fit <- function(fit, name = "fit") {
  if (!is.null(fit) && identical(fit, cache$checked)) {
    return(fit)
  }
  if (!inherits(fit, "coregp") || !is.list(fit)) {
    fail("`%s` must be a fit from `coregp()` or `gp_fit()`, not %s.", name, described(fit))
  }
  if (inherits(fit, "coregp_many")) {
    refuse_many("This is")
  }
  fit <- check_format(fit, "fit")
  parts <- list(
    settings = has_whole_settings,
    outputs = has_whole_outputs,
    data = has_whole_data,
    trend = has_whole_trend,
    kernel = function(fit) is_whole_kernel(fit$kernel),
    likelihoods = has_whole_likelihoods,
    parameters = has_whole_parameters
  )
  for (part in names(parts)) {
    # A part may be too malformed for its test to run.
    if (!isTRUE(tryCatch(parts[[part]](fit), error = function(error) FALSE))) {
      fail(
        "`%s` is damaged: parts of it are missing or do not match, among them its %s.",
        name,
        part,
        hint = "Fit it again."
      )
    }
  }
  cache$checked <- if (is_behind(fit)) caught_up(fit) else fit
  cache$checked
}

# For a function that also serves the model of many outputs. It checks its other arguments, and
# hands the fit to a generic such as predictions_of(), which has a method for either model.
check_any_fit <- function(fit, name = "fit") {
  if (inherits(fit, "coregp_many")) check_many(fit, name) else check_fit(fit, name)
}

is_number <- function(x) is.numeric(x) && length(x) == 1 && !is.na(x)

has_fields <- function(x, names, is_valid) is.list(x) && all(vapply(x[names], is_valid, NA))

has_whole_settings <- function(fit) {
  is_optional <- function(x) is.null(x) || is_number(x)
  all(
    has_fields(fit$control, c("max_iterations", "tolerance", "memory_limit"), is_number),
    has_fields(fit$control, c("threads", "starts", "neighbours", "evaluations"), is_optional),
    isTRUE(fit$solver %in% solver_names()),
    isTRUE(fit$inference %in% c("exact", "variational")),
    is.list(fit$state),
    is_number(fit[["flops"]] %||% 0)
  )
}

has_whole_outputs <- function(fit) {
  model <- fit$model
  all(
    is.character(fit$outputs),
    identical(fit$outputs, model$outputs),
    length(model$transforms) == length(fit$outputs),
    model$transforms %in% names(transforms),
    length(fit$outputs) == 1 || is_number(model$output_column),
    isTRUE(model$method %in% c("REML", "ML"))
  )
}

has_whole_data <- function(fit) {
  observations <- fit$model$observations
  n <- length(fit$model$y)
  replicate <- fit$model$replicate_column
  all(
    has_fields(observations, c("x", "observed", "output", "row", "covariates"), is.numeric),
    has_fields(observations, c("x", "covariates"), is.matrix),
    vapply(observations, NROW, 1L) %in% c(0, n),
    min(observations$row) >= 1,
    sum(output_counts(fit$model)) == n,
    is.null(replicate) || identical(as.integer(replicate), ncol(observations$x))
  )
}

has_whole_trend <- function(fit) {
  trend <- fit$model$trend
  length(trend$blocks) == length(fit$outputs) &&
    length(trend$first) == length(fit$outputs) + 1 &&
    all(mapply(is_whole_block, trend$blocks, diff(trend$first), fit$model$covariate_names))
}

# `size` is its number of coefficients, and `names` those of its covariates.
is_whole_block <- function(block, size, names) {
  fields <- c("kept", "basis", "aliases", "centre", "spread")
  all(
    has_fields(block, fields, function(x) is.numeric(x) && !anyNA(x)),
    has_fields(block, c("basis", "aliases"), is.matrix),
    c(length(block$kept), length(block$centre), dim(block$basis)) == size,
    nrow(block$aliases) == length(names),
    block$kept %in% seq_along(names)
  )
}

is_whole_kernel <- function(node, depth = 1L) {
  check_node(node, depth)
  columns <- unlist(node[["columns"]])
  all(
    is.character(columns) | columns >= 1,
    !anyNA(columns),
    !declares(node, "shifts_input") || (length(columns) == 2 && length(node$parts) > 0),
    is.list(node$values),
    vapply(node$parts, is_whole_kernel, NA, depth + 1L)
  )
}

has_whole_likelihoods <- function(fit) {
  is_whole <- function(own) {
    length(own$values) == length(family_of(own)$parameters) + length(own$noise_effects) &&
      all(vapply(own$values, is_number, NA))
  }
  identical(names(fit$likelihoods), fit$outputs) && all(vapply(fit$likelihoods, is_whole, NA))
}

has_whole_parameters <- function(fit) {
  table <- fit$parameters
  values <- lapply(c(all_nodes(fit$kernel), fit$likelihoods), function(own) own$values)
  all(
    lengths(table[saved_columns]) == length(unlist(values, use.names = FALSE)),
    is.logical(table$held),
    !is.na(table$held)
  )
}

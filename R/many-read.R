# Which data get the model for many outputs, and those data as a `grid`:
#   sites      a table of the inputs and covariates, with a row for each sample
#   values     samples × outputs, on the data's scale
#   outputs, transforms, control
#   arguments  those of coregp() for a single output, `.score`, at these sites

# Up to so many outputs, the general model is quick enough, and allows more. A simulator's outputs
# have their own length scales only up to the smaller number.
most_general_outputs <- c(noisy = 100L, deterministic = 12L)

# NULL if the general model is to be used.
many_output_grid <- function(arguments, data) {
  kind <- if (isTRUE(arguments$deterministic)) "deterministic" else "noisy"
  if (count_outputs(arguments, data) > most_general_outputs[[kind]] && is_plain_call(arguments)) {
    read_grid(arguments, as_plain_table(data, "data", named_columns(arguments)))
  }
}

# Without evaluating anything, and so roughly. A call that makes no sense has none.
count_outputs <- function(arguments, data) {
  formula <- arguments$formula
  if (!rlang::is_formula(formula, lhs = TRUE)) {
    return(0)
  }
  table <- as_plain_table(data, "data", character())
  if (!is.null(arguments$output)) {
    return(if (rlang::is_string(arguments$output)) NROW(unique(table[[arguments$output]])) else 0)
  }
  width <- function(name) NCOL(table[[name]] %||% get0(name, environment(formula) %||% emptyenv()))
  sum(vapply(all.vars(formula[[2]]), width, 1))
}

# Whether a call leaves all that concerns single outputs to the package.
is_plain_call <- function(arguments) {
  shared <- c("formula", "output", "mean", "transform", "lonlat", "method", "na.action", "control")
  shared <- c(shared, "time", "seasonal", "deterministic", "anisotropy", "noise")
  defaults <- lapply(formals(coregp)[setdiff(names(arguments), shared)], eval, topenv())
  is_single <- function(formula) {
    rlang::is_formula(formula, lhs = FALSE) && !any(c("|", "||", "offset") %in% all.names(formula))
  }
  identical(arguments[names(defaults)], defaults) &&
    is_single(arguments$mean) &&
    is_single(arguments$noise)
}

# NULL unless the grid is mostly full.
read_grid <- function(arguments, data) {
  frame <- response_frame(arguments, data)
  responses <- response_values_of(frame, data, "data")
  used <- unlist(lapply(c(frame$inputs, arguments[c("mean", "noise")]), all.vars))
  # A wide table keeps its other columns, to average by.
  others <- if (is.null(frame$output)) setdiff(names(data), all.vars(frame$formula[[2]]))
  is_used <- names(data) %in% c(used, others) | vapply(data, inherits, NA, "sfc")
  sites <- structure(
    new_table(data[is_used], nrow(data)),
    ts_frequency = attr(data, "ts_frequency")
  )
  grid <- if (is.null(frame$output)) {
    list(sites = sites, values = response_matrix(responses), outputs = names(responses))
  } else if (length(responses) == 1) {
    long_grid(sites, response_matrix(responses), data[[frame$output]], frame$output)
  }
  if (is.null(grid) || !is_mostly_full(grid$values)) {
    return(NULL)
  }
  check_output_names(grid$outputs, limits$many_outputs)
  in_formula <- attr(responses, "transforms")
  grid$transforms <- resolve_transforms(arguments$transform, in_formula, grid$outputs)
  inputs <- Reduce(function(a, b) call("+", a, b), frame$inputs)
  arguments$formula <- rlang::new_formula(quote(.score), inputs, environment(frame$formula))
  arguments[c("output", "transform")] <- list(NULL, "none")
  arguments$control <- check_control(arguments$control)
  # A mixture for each group would multiply the work on every output.
  arguments$control$evaluations <- 0L
  arguments$control$starts <- arguments$control$starts %||% 1L
  grid[c("arguments", "control")] <- list(arguments, arguments$control)
  check_grid_values(grid)
}

response_matrix <- function(responses) {
  is_plain <- vapply(responses, function(x) is.numeric(x) && !is.object(x), NA)
  responses[!is_plain] <- Map(
    response_values,
    responses[!is_plain],
    list(gaussian_likelihood()),
    names(responses)[!is_plain]
  )
  matrix(as.double(unlist(responses, use.names = FALSE)), ncol = length(responses))
}

# Replicates are paired across outputs by their order of appearance.
long_grid <- function(sites, values, labels, column) {
  outputs <- output_levels(labels, column, limits$many_outputs)
  output <- output_index(labels, outputs, column, "data")
  if (anyNA(output[!is.na(values)])) {
    return(NULL)
  }
  rows <- which(!is.na(values))
  codes <- lapply(plain_inputs(take(sites, rows)), function(x) {
    apply(as.matrix(unclass(x)), 2, function(own) match(own, own))
  })
  site <- site_index(do.call(cbind, c(list(integer(length(rows))), codes)))
  sample <- site_index(cbind(site, occurrence(cell_key(site, output[rows], length(outputs)))))
  sample <- match(sample, unique(sample))
  if (2 * length(rows) < as.double(max(sample, 0)) * length(outputs)) {
    return(NULL)
  }
  grid <- matrix(NA_real_, max(sample, 0), length(outputs))
  grid[cbind(sample, output[rows])] <- values[rows]
  first <- rows[!duplicated(sample)]
  sites <- structure(take_table(sites, first), ts_frequency = attr(sites, "ts_frequency"))
  list(sites = sites, values = grid, outputs = outputs)
}

# Whether each output has at least half of its values, among the samples that have half of theirs.
# Those must be enough to show how the outputs go together, and hold nearly all the values.
is_mostly_full <- function(values) {
  is_known <- !is.na(values)
  kept <- is_known[!is_sparse(values), , drop = FALSE]
  nrow(kept) >= 5 && sum(kept) >= 0.95 * sum(is_known) && all(colMeans(kept) >= 0.5)
}

is_sparse <- function(values) rowMeans(is.na(values)) > 0.5

check_grid_values <- function(grid) {
  values <- grid$values
  control <- grid$control
  check_matrix_size(nrow(values), ncol(values), control, "A fit to a grid", copies = 8)
  label <- function(p) paste("Output", quoted(grid$outputs[p]))
  # The checks of one output are run on those outputs alone that may fail them.
  suspects <- function(is_suspect) unique((which(is_suspect) - 1) %/% nrow(values) + 1)
  for (p in suspects(abs(values) > limits$magnitude)) {
    check_finite(values[, p], label(p))
  }
  for (p in if (checks_values(control)) suspects(values == round(values, 2) | abs(values) > 98)) {
    check_codes(values[, p], label(p))
  }
  for (name in setdiff(grid$transforms, "none")) {
    is_refused <- !transforms[[name]]$allows(values) &
      rep(grid$transforms == name, each = nrow(values))
    for (p in suspects(is_refused)) {
      check_transformable(values[, p], name, grid$outputs[p], seq_len(nrow(values)))
    }
  }
  grid
}

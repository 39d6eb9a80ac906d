# Every fit holds its `data`, as a data frame, and a `frame`: all that is needed to turn users' rows
# into a model's. The frame's class says how new rows come, as matrices (see data-matrices.R) or as
# tables for a formula. It holds those of these that apply:
#   formula, responses, inputs, axes      see data-formula.R and data-inputs.R
#   variables                             the formula's names that were columns
#   columns                               the columns that are read, or NULL for all
#   measured                              those that are checked for codes; see data-codes.R
#   output                                the name of the output column, for long data
#   outputs, transforms, classes          classes are the levels of yes/no factors
#   response_units                        a unit's name or NULL for each response
#   known_variance, censored, trials      a column name or NULL for each output
#   trends, trend_of_output               see data-covariates.R
#   noises                                see data-noise.R
#   grouping                              see data-random_effects.R
#   n_gates                               how many outputs hurdles add; see likelihood-hurdle.R
#   has_replicates                        whether x ends in a replicate number, for a nugget
#   builds_kernel                         whether the package made the kernel from the user's terms

# The part of a frame that reads the formula.
response_frame <- function(arguments, data) {
  output <- arguments$output
  if (!is.null(output)) {
    if (!rlang::is_string(output)) {
      fail("`output` must be the name of a column, not %s.", described(output))
    }
    match_names(output, names(data), "column", "output")
  }
  trends <- if (is.list(arguments$mean)) arguments$mean else list(arguments$mean)
  taken <- c(
    ".added",
    output,
    unlist(arguments[c("known_variance", "censored", "group", "trials")]),
    unlist(lapply(trends, all.vars))
  )
  frame <- parse_formula(arguments$formula, names(data), taken)
  class(frame) <- "coregp_formula_frame"
  frame$builds_kernel <- TRUE
  frame$formula <- detach_formula(arguments$formula, names(data))
  frame$variables <- intersect(
    c(all.vars(frame$formula), unlist(lapply(frame$inputs, all.vars))),
    names(data)
  )
  frame[c("output", "columns")] <- list(output, named_columns(arguments))
  if (any(names(frame$inputs) %in% output)) {
    fail("The output column %s cannot also be an input.", quoted(output))
  }

  frame
}

new_frame <- function(arguments, data) {
  frame <- response_frame(arguments, data)
  output <- arguments$output
  responses <- response_values_of(frame, data, "data")
  if (!is.null(output) && length(responses) > 1) {
    fail(
      "With `output`, the data are long and `formula` takes one response, not %d.",
      length(responses)
    )
  }
  outputs <- if (is.null(output)) {
    check_output_names(names(responses))
  } else {
    output_levels(data[[output]], output)
  }
  frame$outputs <- outputs
  frame$classes <- unname(lapply(responses, response_classes))
  frame$response_units <- unname(lapply(responses, unit_of))
  report_not_inverted(frame, data)
  frame$transforms <- resolve_transforms(
    arguments$transform,
    attr(responses, "transforms"),
    outputs
  )
  for (name in c("known_variance", "censored")) {
    frame[name] <- list(column_per_output(arguments[[name]], outputs, name, !is.null(output)))
  }
  frame <- with_frozen_expressions(with_axes(frame, data, arguments), data)
  frame$grouping <- new_grouping(frame, data, arguments)
  frame
}

with_frozen_expressions <- function(frame, data) {
  env <- environment(frame$formula)
  freeze <- function(expression) frozen_expression(expression, data, env)
  frame$inputs <- lapply(frame$inputs, freeze)
  for (k in seq_along(frame$inputs)) {
    check_row_wise(frame$inputs[[k]], names(frame$inputs)[k], data, env)
  }
  frame$responses <- lapply(frame$responses, function(response) {
    replace(response, "expression", list(freeze(response$expression)))
  })
  frame
}

resolve_transforms <- function(transform, in_formula, outputs) {
  chosen <- per_output(transform, outputs, "transform", default = "none")
  chosen <- vapply(chosen, check_choice, "", "transform", names(transforms), USE.NAMES = FALSE)
  in_formula <- rep_len(in_formula, length(outputs))
  twice <- which(chosen != "none" & in_formula != "none" & chosen != in_formula)
  if (length(twice) > 0) {
    fail(
      "Output %s has one transform in `formula` and another in `transform`.",
      quoted(outputs[twice[1]])
    )
  }
  ifelse(in_formula == "none", chosen, in_formula)
}

with_axes <- function(frame, data, arguments) {
  values <- input_values(frame, data, "data")
  check_not_result(c(names(values), names(input_variables(frame, data))), "The input")
  axes <- new_axes(values, isTRUE(arguments$lonlat), vapply(frame$inputs, makes_factor, NA))
  axes <- with_rotated_axis(axes, arguments$anisotropy, time_inputs(axes, arguments$time, data))
  frame$axes <- with_roles(axes, time_inputs(axes, arguments$time, data))
  for (axis in Filter(function(axis) isTRUE(axis$is_height), frame$axes)) {
    frame$inputs[[axis$name]] <- frame$inputs[[axis$points]]
  }
  geometries <- names(data)[vapply(data, inherits, NA, "sfc")]
  if (length(geometries) > 0 && !any(geometries %in% frame$variables)) {
    caution(
      "`data` has coordinates in %s, but the formula leaves them out.",
      quoted(geometries[1]),
      hint = sprintf("Add `%s` to its right side to use them.", geometries[1])
    )
  }
  if (is.null(arguments$lonlat) && looks_like_lonlat(values)) {
    caution(
      "%s look like degrees, but are being treated as planar coordinates.",
      listed(lonlat_inputs(values)),
      hint = "Set `lonlat = TRUE` to put them on the sphere, or `lonlat = FALSE` to silence this."
    )
  }
  frame
}

with_trends <- function(frame, data, mean, cells) {
  formulas <- trend_formulas(mean, frame$outputs, names(data))
  if (!is.null(frame$grouping)) {
    formulas <- lapply(formulas, fixed_part)
  }
  earlier <- frame$trends[frame$trend_of_output]
  longitude <- Find(function(axis) axis$kind == "sphere" && is.null(axis$crs), frame$axes)$inputs[1]
  frame$trend_of_output <- vapply(
    formulas,
    function(own) Position(function(other) identical(own, other), formulas),
    1L
  )
  first <- unique(frame$trend_of_output)
  frame$trends <- lapply(first, function(p) {
    rows <- if (length(first) == 1) {
      cells$row
    } else {
      cells$row[frame$trend_of_output[cells$output] %in% p]
    }
    used <- replace(logical(nrow(data)), rows, TRUE)
    new_trend_terms(formulas[[p]], data, used, earlier[[p]], longitude)
  })
  frame$trend_of_output <- match(frame$trend_of_output, first)
  frame
}

# The `frame`, with its trends, and the `cells` that a fit is to use.
training_cells <- function(frame, data, arguments, likelihoods) {
  cells <- observed_cells(frame, data, likelihoods, "data")
  if (length(cells$row) == 0) {
    fail("There are no observed values to fit.")
  }
  frame <- with_varying_inputs(frame, data, arguments$optimize)
  frame <- with_groups(with_trends(frame, data, arguments$mean, cells), data, cells)
  frame <- with_noises(frame, data, arguments, cells, likelihoods)
  control <- check_control(arguments$control)
  check_data_size(length(cells$row), trend_width(frame), control)
  cells <- locate_cells(frame, data, cells, "data", is_new = FALSE)
  incomplete <- unique(cells$row[is_incomplete(cells)])
  cells <- drop_incomplete(cells, frame, data, arguments$na.action)
  if (checks_values(control)) {
    frame$measured <- measured_columns(frame)
    check_training_codes(frame, data, cells, incomplete)
    cells <- drop_copies(cells, likelihoods)
  }
  if (arguments$optimize) {
    check_groups(frame$grouping, cells, likelihoods)
  }
  frame$excluded <- excluded_cells(cells, frame, nrow(data), arguments$na.action)
  list(frame = frame, cells = cells)
}

# Adds `x`, `covariates`, `offset` and `trials` to cells; a replicate number is left to the caller.
locate_cells <- function(frame, data, cells, argument, is_new = TRUE) {
  x <- input_matrix(frame$axes, input_values(frame, data, argument))
  cells$x <- cbind(
    x[cells$row, , drop = FALSE],
    group_matrix(frame, data, cells, argument),
    cells$output,
    if (frame$has_replicates) rep(1, length(cells$row))
  )
  cells$trials <- cell_trials(frame, data, cells, is_new)
  cells$noise_covariates <- cell_noise_covariates(frame, data, cells, argument)
  c(cells, cell_covariates(frame, data, cells, argument, is_new))
}

is_incomplete <- function(cells) {
  is_missing <- logical(length(cells$row))
  for (field in cells[c("x", "covariates", "offset", "noise_covariates")]) {
    if (anyNA(field)) is_missing <- is_missing | !stats::complete.cases(field)
  }
  is_missing
}

# Drops the values whose inputs, covariates or output label are missing, as `na.action` says.
drop_incomplete <- function(cells, frame, data, na_action) {
  bad <- is_incomplete(cells)
  if (!any(bad)) {
    return(cells)
  }
  rows <- unique(cells$row[bad])
  used <- unique(c(names(row_labels(frame, data)), frame$output, covariate_columns(frame)))
  is_gap <- function(x) is_missing(blanks_as_missing(x))
  culprits <- Filter(function(name) any(is_gap(data[[name]])[rows]), used)
  problem <- sprintf(
    "%s in %s, from row %d on, where %s is missing (NA)",
    counted(sum(bad), "observed value"),
    counted(length(rows), "row"),
    min(rows),
    if (length(culprits) > 0) listed(culprits) else "an input or covariate"
  )
  if (NROW(try_na_action(na_action)) != 1) {
    fail(
      "`na.action` does not allow dropping %s.",
      problem,
      hint = "Fill them in, or use `na.action = na.omit`."
    )
  }
  caution("Dropped %s.", problem, class = "coregp_dropped_warning")
  take(cells, !bad)
}

# What `na_action` leaves of a complete row and an incomplete one, or NULL if it refuses them.
try_na_action <- function(na_action) {
  tryCatch(match.fun(na_action)(new_table(list(x = c(1, NA)))), error = function(error) NULL)
}

# Under na.exclude, the cells of the data that the fit does not use: rows for long data, and rows
# of one output after another for wide.
excluded_cells <- function(cells, frame, n_rows, na_action) {
  is_wide <- is.null(frame$output)
  used <- cells$row + is_wide * n_rows * (cells$output - 1L)
  excluded <- seq_len(n_rows * if (is_wide) length(frame$outputs) else 1L)[-used]
  if (length(excluded) > 0 && inherits(attr(try_na_action(na_action), "na.action"), "exclude")) {
    excluded
  }
}

frame_layout <- function(frame, method) {
  roles <- c(unlist(lapply(frame$axes, function(axis) axis$roles)), grouping_roles(frame$grouping))
  width <- length(roles)
  list(
    outputs = frame$outputs,
    transforms = frame$transforms,
    roles = c(roles, "output", if (frame$has_replicates) "replicate"),
    output_column = width + 1L,
    replicate_column = if (frame$has_replicates) width + 2L,
    covariate_names = lapply(frame$trends[frame$trend_of_output], function(own) own$names),
    method = method
  )
}

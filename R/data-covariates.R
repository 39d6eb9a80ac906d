# The `mean` argument of coregp(), as design matrices.

# A list with a one-sided formula for each output.
trend_formulas <- function(mean, outputs, columns, argument = "mean") {
  formulas <- if (rlang::is_formula(mean)) list(mean) else mean
  if (!is.list(formulas) || !all(vapply(formulas, rlang::is_formula, NA, lhs = FALSE))) {
    fail(
      "`%s` must be a one-sided formula such as `~ landuse`, or a list of them named by output.",
      argument
    )
  }
  if ("." %in% unlist(lapply(formulas, all.vars))) {
    fail("`%s` cannot hold `.`; name its terms.", argument)
  }
  per_output(lapply(formulas, detach_formula, columns), outputs, argument, default = intercept_only)
}

intercept_only <- stats::as.formula("~1", env = baseenv())

# What turns rows of data into one formula's design. `used` marks the rows that define it.
# `earlier` is the same for an earlier fit, whose knots and centres are kept; or NULL. `longitude`
# names a plain column of longitudes, or is NULL.
new_trend_terms <- function(formula, data, used, earlier, longitude) {
  terms <- stats::terms(formula)
  variables <- as.list(attr(terms, "variables"))[-1]
  if (length(variables) == 0) {
    return(list(names = rep("(Intercept)", attr(terms, "intercept"))))
  }
  for (variable in variables) {
    check_variables(variable, data, environment(formula), "data", NULL)
  }
  columns <- .subset(data, intersect(all.vars(formula), names(data)))
  # poly() and its kin refuse missing values, unless the formula itself deals with them.
  is_complete <- used
  for (name in names(columns)) {
    x <- columns[[name]]
    if (is.numeric(x)) {
      check_finite(unclass(x), paste("Covariate", quoted(name)))
    } else if (is_text(x) && list(as.name(name)) %in% variables) {
      check_not_numbers(x, paste("Covariate", quoted(name)))
    }
    is_complete <- is_complete & !is_missing(x)
  }
  training <- take_table(
    c(columns, outside_columns(data, formula)),
    which(if (any(is_complete)) is_complete else used)
  )
  attr(terms, "predvars") <- earlier$frozen %||% frozen_variables(terms, training, longitude)
  frame <- trend_frame(terms, training, drop.unused.levels = TRUE)
  terms <- attr(frame, "terms")
  levels <- Filter(is_text, as.list(frame))
  for (name in names(levels)) {
    # A fit saved in format 1 may have a blank level.
    if (!any(is_blank(unlist(earlier$levels)))) {
      frame[[name]] <- blanks_as_missing(frame[[name]])
    }
    levels[[name]] <- levels(as.factor(frame[[name]]))
    check_levels(levels[[name]], name)
  }
  design <- design_rows(in_levels(frame, levels), integer())
  own <- list(
    terms = terms,
    frozen = attr(terms, "predvars"),
    levels = levels,
    contrasts = attr(design, "contrasts"),
    names = colnames(design),
    prototype = take_table(columns, integer())
  )
  with_centring(own, training, function(predvars) {
    frame <- suppressWarnings(trend_frame(`attr<-`(terms, "predvars", predvars), training))
    stats::model.matrix(terms, in_levels(frame, levels), own$contrasts)
  })
}

# The design at some `rows` of a model frame.
design_rows <- function(frame, rows, contrasts = NULL) {
  terms <- attr(frame, "terms")
  stats::model.matrix(terms, `attr<-`(take_table(frame, rows), "terms", terms), contrasts)
}

# A model frame whose text has the given `levels`.
in_levels <- function(frame, levels) {
  for (name in names(levels)) {
    if (!identical(levels(frame[[name]]), levels[[name]])) {
      frame[[name]] <- factor(frame[[name]], levels[[name]])
    }
  }
  frame
}

# A call that lists the variables of `terms` for any rows as it does for those of `data`.
frozen_variables <- function(terms, data, longitude) {
  env <- environment(terms)
  variables <- lapply(as.list(attr(terms, "variables"))[-1], function(written) {
    # sf points stand for their coordinates.
    is_points <- is.name(written) && inherits(data[[as.character(written)]], "sfc")
    variable <- if (is_points) bquote(sf::st_coordinates(.(written))) else written
    variable <- frozen_expression(with_one_meridian(variable, data, longitude), data, env)
    check_row_wise(variable, expression_name(written), data, env)
    variable
  })
  as.call(c(quote(list), variables))
}

covariate_columns <- function(frame) {
  columns <- NULL
  for (own in c(frame$trends, slope_designs(frame))) {
    columns <- c(columns, names(own$prototype))
  }
  c(columns, noise_columns(frame))
}

# The vectors as long as the data that a formula finds outside them.
outside_columns <- function(data, formula) {
  variables <- all.vars(formula)
  outside <- mget(
    variables[!variables %in% names(data)],
    environment(formula),
    ifnotfound = list(NULL)
  )
  is_column <- vapply(outside, function(x) is.atomic(x) && NROW(x) == nrow(data), NA)
  lapply(outside[is_column], read_column)
}

trend_frame <- function(terms, data, ...) {
  # A product of whole-number coordinates would overflow.
  if ("*" %in% all.names(terms)) {
    data[] <- lapply(data, function(x) if (rlang::is_bare_integer(x)) x + 0 else x)
  }
  frame <- withCallingHandlers(
    stats::model.frame(terms, data, na.action = stats::na.pass, ...),
    error = function(error) fail("`mean` cannot be evaluated: %s", conditionMessage(error))
  )
  for (k in which(vapply(unclass(frame), is.object, NA))) {
    x <- read_column(frame[[k]])
    frame[[k]] <- if (inherits(x, "units")) bare_values(x) else x
  }
  frame
}

# The `covariates` and `offset` of some rows of the data; missing ones are NA. If `is_packed`, they
# are as packed_design() gives them.
trend_values <- function(own, data, rows, argument, is_packed) {
  width <- length(own$names)
  frame <- if (!is.null(own$terms)) covariate_frame(own, data, rows, argument)
  design_at <- function(i) {
    if (is.null(frame)) {
      return(matrix(if (is.null(own$terms)) 1 else NA_real_, length(i), width))
    }
    design <- design_rows(frame, rows[i], own$contrasts)
    attributes(design) <- list(dim = dim(design))
    design
  }
  values <- if (is_packed) {
    packed_design(length(rows), width, design_at)
  } else {
    list(covariates = design_at(seq_along(rows)))
  }
  if (!is.null(frame)) {
    values$offset <- as.vector(stats::model.offset(frame))[rows]
    where <- function(i) sprintf("row %d", rows[(i - 1) %% length(rows) + 1])
    for (numbers in values[c("covariates", "offset")]) {
      check_finite(numbers, sprintf("The trend `%s`", deparse1(own$terms[[2]])), where)
    }
  }
  values
}

# The model frame of all the `data`, valid at `rows`; or NULL if all of those are missing.
covariate_frame <- function(own, data, rows, argument) {
  variables <- all.vars(own$terms)
  columns <- .subset(data, variables[variables %in% names(data)])
  for (name in names(own$prototype)) {
    check_variables(as.name(name), data, emptyenv(), argument, name)
    columns[[name]] <- like_prototype(columns[[name]], .subset2(own$prototype, name), name)
  }
  # The data keep their length, since the formula may line them up with a vector from outside; but
  # poly(x, y) would take a single y for its degree. A wanted row stands in for each of the others,
  # whose values need not be valid.
  n <- max(nrow(data), 2L)
  wanted <- take_table(columns, replace(rep(rows[1], n), rows, rows))
  frame <- tryCatch(trend_frame(own$terms, wanted), coregp_error = function(error) {
    # Splines take missing values only beside others.
    if (!any(vapply(wanted, function(x) all(is_missing(x)), NA))) stop(error)
  })
  if (is.null(frame)) {
    return(NULL)
  }
  # A constant, such as offset(5), serves every row.
  if (nrow(frame) == 1) {
    frame <- frame[rep(1L, n), , drop = FALSE]
  }
  if (nrow(frame) != n) {
    fail(
      "`%s` in `mean` has %s, but `%s` has %s.",
      names(frame)[1],
      counted(nrow(frame), "value"),
      argument,
      counted(nrow(data), "row"),
      hint = "Make it a column of the data."
    )
  }
  for (name in names(own$levels)) {
    frame[[name]] <- with_known_levels(frame[[name]], own$levels[[name]], name, rows, argument)
  }
  frame
}

like_prototype <- function(x, prototype, name) {
  if (is_text(prototype)) {
    return(if (is_text(x)) x else as.character(x))
  }
  if (inherits(prototype, "sfc")) {
    return(check_crs(x, sf::st_crs(prototype), paste("Covariate", quoted(name))))
  }
  if (all(is.na(x))) {
    return(prototype[rep(NA_integer_, length(x))])
  }
  if (is_text(x)) {
    refuse_text(x, paste("Covariate", quoted(name)))
  }
  if (input_kind(x) != input_kind(prototype) || is.logical(x) != is.logical(prototype)) {
    fail(
      "Covariate %s must be a %s, as in the fit, not a %s.",
      quoted(name),
      class(prototype)[1],
      class(x)[1]
    )
  }
  x
}

trend_width <- function(frame) max(0L, vapply(frame$trends, function(own) length(own$names), 1L))

# For cells given by `row` and `output`: their covariates, padded to one width, and their offsets.
# Those of `is_new` cells are packed if they are wide.
cell_covariates <- function(frame, data, cells, argument, is_new) {
  n <- length(cells$row)
  is_packed <- is_new && n > 0 && trend_width(frame) > widest_unpacked
  groups <- if (length(frame$trends) == 1) {
    list(seq_len(n))
  } else {
    rows_by_output(frame$trend_of_output[cells$output], length(frame$trends))
  }
  used <- which(lengths(groups) > 0)
  parts <- lapply(used, function(k) {
    trend_values(frame$trends[[k]], data, cells$row[groups[[k]]], argument, is_packed)
  })
  result <- if (is_packed) {
    take(bind_packed(parts), order(unlist(groups)))
  } else {
    list(covariates = matrix(0, n, trend_width(frame)))
  }
  result["offset"] <- list(NULL)
  for (k in seq_along(used)) {
    i <- groups[[used[k]]]
    values <- parts[[k]]
    if (!is_packed) {
      result$covariates[i, seq_len(ncol(values$covariates))] <- values$covariates
    }
    if (!is.null(values$offset)) {
      result$offset <- replace(result$offset %||% numeric(n), i, values$offset)
    }
  }
  result
}

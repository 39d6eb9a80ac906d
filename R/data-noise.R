# The `noise` argument of coregp(): covariates for the log of an output's noise variance.
#
# A frame with any holds `noises`, which has for each output NULL, or:
#   smooths   for each input in the formula, its `column` in the design and the `knots` and
#             `frequencies` of its basis
#   design    as from new_trend_terms(), with the intercept first
#   centre    the mean of each of its other columns, and `unit`, the size of a large effect of it
# Rows then have `noise_covariates`, padded as `covariates` are, and the output's likelihood has the
# `noise_effects` as further values.

# The formula of each output whose noise varies, and NULL for the others.
noise_formulas <- function(noise, outputs, columns) {
  formulas <- trend_formulas(noise %||% intercept_only, outputs, columns, "noise")
  lapply(formulas, function(formula) {
    terms <- stats::terms(formula)
    is_plain <- attr(terms, "intercept") == 1 && is.null(attr(terms, "offset"))
    if (!is_plain || length(split_bars(formula[[2]])$bars) > 0) {
      fail(
        "`noise` must keep its intercept, and cannot hold an offset or a random effect.",
        hint = "For errors of known size, use `known_variance`."
      )
    }
    if (length(labels(terms)) > 0) formula
  })
}

with_noises <- function(frame, data, arguments, cells, likelihoods) {
  formulas <- noise_formulas(arguments$noise, frame$outputs, names(data))
  varying <- which(lengths(formulas) > 0)
  for (p in varying) {
    check_noise_can_vary(likelihoods[[p]], take(cells, cells$output %in% p), frame$outputs[p])
  }
  if (length(varying) > 0 && is.null(frame$noises)) {
    frame$noises <- lapply(seq_along(formulas), function(p) {
      if (p %in% varying) new_noise(formulas[[p]], frame, data, cells$row[cells$output %in% p])
    })
  }
  frame
}

check_noise_can_vary <- function(likelihood, cells, output) {
  is_gaussian <- family_of(likelihood)$is_gaussian && !is_hurdle(likelihood)
  obstacles <- c(
    "has a likelihood that is not Gaussian" = !is_gaussian,
    "has censored values" = any(is_censored(cells)),
    "has no noise" = is_noise_free(list(likelihood)),
    "has no values" = length(cells$row) == 0
  )
  if (any(obstacles)) {
    fail(
      "`noise` does not apply to output %s, which %s.",
      quoted(output),
      names(which(obstacles))[1],
      hint = "Give it for the other outputs alone, as in `noise = list(a = ~x)`."
    )
  }
}

# `rows` are those of the output's values.
new_noise <- function(formula, frame, data, rows) {
  terms <- stats::terms(formula)
  variables <- vapply(as.list(attr(terms, "variables"))[-1], expression_name, "")
  inputs <- intersect(variables, unlist(lapply(metric_axes(frame$axes), `[[`, "inputs")))
  # With fewer values for each cosine, the variance would follow their chance scatter.
  most <- min(length(rows) %/% (16 * length(inputs)), if (max(attr(terms, "order")) > 1) 3 else 12)
  values <- input_values(frame, data, "data")[inputs]
  smooths <- Map(new_smooth, values, inputs, list(rows), max(most, 2))
  formula[[2]] <- with_smooth_columns(formula[[2]], smooths)
  data <- with_bases(data, smooths, frame, "data")
  used <- seq_len(nrow(data)) %in% rows
  design <- for_argument("noise", new_trend_terms(formula, data, used, NULL, NULL))
  design$terms <- `attr<-`(design$terms, "predvars", design$frozen)
  covariates <- trend_values(design, data, rows, "data", FALSE)$covariates[, -1, drop = FALSE]
  columns <- vapply(smooths, function(smooth) smooth$column, "")
  is_smooth <- Reduce(`|`, lapply(columns, grepl, design$names[-1], fixed = TRUE), FALSE)
  sds <- apply(covariates, 2, stats::sd, na.rm = TRUE)
  list(
    smooths = smooths,
    design = design,
    centre = colMeans(covariates, na.rm = TRUE),
    unit = ifelse(!is_smooth & (sds > 0) %in% TRUE, 1 / sds, 1)
  )
}

# The messages about covariates are written for `mean`.
for_argument <- function(argument, expression) {
  renamed <- function(condition) {
    condition$message <- gsub("`mean`", sprintf("`%s`", argument), condition$message, fixed = TRUE)
    condition
  }
  withCallingHandlers(
    expression,
    coregp_error = function(error) stop(renamed(error)),
    coregp_warning = function(condition) {
      warning(renamed(condition))
      invokeRestart("muffleWarning")
    }
  )
}

# Cosines in the input's quantiles. They level off at the ends of the data, and so never run away
# beyond them. Each is divided by its frequency: under one prior for all, the sum is a random walk.
new_smooth <- function(x, name, rows, most) {
  columns <- lapply(matrix_columns(smooth_numbers(x, name)), function(own) unique(own[rows]))
  columns <- lapply(columns, stats::na.omit)
  highest <- pmin(lengths(columns) - 1L, if (length(columns) > 1) min(most, 3) else most)
  if (all(highest < 1)) {
    fail("`noise` cannot vary with %s, which is constant.", quoted(name))
  }
  frequencies <- as.matrix(expand.grid(lapply(highest, function(k) 0:k)))
  list(
    column = make.names(paste0("smooth_", name, ".")),
    knots = lapply(columns, stats::quantile, 0:10 / 10, names = FALSE),
    frequencies = frequencies[rowSums(frequencies) %in% seq_len(max(highest)), , drop = FALSE]
  )
}

smooth_numbers <- function(x, name) {
  are_points <- inherits(x, "sfc") || are_bare_points(x)
  if (are_points) point_coordinates(x, name) else matrix(check_numeric_column(x, name))
}

smooth_basis <- function(smooth, x, name) {
  x <- smooth_numbers(x, name)
  waves <- lapply(which(colSums(smooth$frequencies) > 0), function(d) {
    position <- stats::approx(smooth$knots[[d]], 0:10 / 10, x[, d], rule = 2)$y
    # A row with no input is not predicted anyway.
    cospi(outer(replace(position, is.na(position), 0), smooth$frequencies[, d]))
  })
  unname(sweep(Reduce(`*`, waves), 2, sqrt(rowSums(smooth$frequencies^2) / 2), `/`))
}

with_bases <- function(data, smooths, frame, argument) {
  values <- input_values(frame, data, argument)
  for (name in names(smooths)) {
    data[[smooths[[name]]$column]] <- smooth_basis(smooths[[name]], values[[name]], name)
  }
  data
}

# The right side of a formula, with each smooth input replaced by the column of its basis.
with_smooth_columns <- function(side, smooths) {
  if (rlang::is_call(side, c("+", "-", "*", ":", "/", "^", "("))) {
    return(as.call(c(side[[1]], lapply(as.list(side)[-1], with_smooth_columns, smooths))))
  }
  smooth <- smooths[[expression_name(side)]]
  if (is.null(smooth)) side else as.name(smooth$column)
}

# The columns of the data that noise depends on, beside the inputs.
noise_columns <- function(frame) {
  unlist(lapply(frame$noises, function(own) {
    setdiff(names(own$design$prototype), lapply(own$smooths, function(smooth) smooth$column))
  }))
}

# NULL if no output's noise varies.
cell_noise_covariates <- function(frame, data, cells, argument) {
  if (is.null(frame$noises)) {
    return(NULL)
  }
  widths <- vapply(frame$noises, function(own) length(own$centre), 1L)
  result <- matrix(0, length(cells$row), max(widths))
  for (p in intersect(which(widths > 0), cells$output)) {
    own <- frame$noises[[p]]
    i <- which(cells$output == p)
    based <- with_bases(data, own$smooths, frame, argument)
    values <- for_argument("noise", trend_values(own$design, based, cells$row[i], argument, FALSE))
    result[i, seq_len(widths[p])] <- sweep(values$covariates[, -1, drop = FALSE], 2, own$centre)
  }
  result
}

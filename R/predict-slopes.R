# predict(derivative = ): the difference of the process between two near points, over their
# distance. Moving the user's own column carries the slope through any formula, covariate or
# projection.

# The width of that difference, as a share of the shortest scale along it. The bias of a
# Matern-3/2 slope's variance is about this share, and its rounding error the machine's precision
# over the square.
slope_step <- 1e-4

predict_slopes <- function(fit, query, derivative, terms, request) {
  query$data <- with_training_units(query$data, fit, "newdata")
  name <- check_slope_column(derivative, fit, query)
  # Some of the data show which columns of x follow this one, and how fast.
  sample <- new_query(fit, take_table(fit$data, evenly_spread(nrow(fit$data), 200)))
  trial <- 1e-6 * diff(range(as.double(fit$data[[name]]), finite = TRUE))
  moves <- abs(moved_rows(fit, sample, name, trial)$x - sample$rows$x)
  rates <- apply(moves, 2, function(x) max(0, x, na.rm = TRUE)) / trial

  spec <- kernel_spec(fit$kernel, fit$model$observations$x)
  terms <- terms_with_slopes(fit, spec, terms, which(rates > 0), name)
  step <- slope_step * min(1e6 * trial, shortest_scales(fit, spec, terms) / rates)
  steps <- c(-step, 0, step)
  points <- lapply(steps, function(own) {
    rows <- with_replicates(moved_rows(fit, query, name, own), fit$model, FALSE)
    rows$position <- as.double(moved(query$data[[name]], own))[query$rows$row]
    rows
  })
  if (!is.null(terms)) {
    fit <- with_terms(fit, terms, query$rows$output)
  }
  latent <- slope_mixture(fit, points)
  values <- by_output(fit, query$rows$output, function(p, i) {
    summarize_normals(take(latent, i), request$level, request$threshold[[p]], fit$control)
  })
  result_table(fit, query$inputs, query$rows, values)
}

check_slope_column <- function(derivative, fit, query) {
  if (!rlang::is_string(derivative)) {
    fail("`derivative` must name one input, not be %s.", described(derivative))
  }
  match_names(derivative, names(training_inputs(fit)), "input", "derivative")
  for (x in list(fit$data[[derivative]], query$data[[derivative]])) {
    if (!(is.numeric(x) || is_time(x))) {
      fail("A slope needs numbers or times, but %s is %s.", quoted(derivative), described(x))
    }
  }
  if (!isTRUE(stats::sd(as.double(fit$data[[derivative]]), na.rm = TRUE) > 0)) {
    fail("%s never varies in the data, so they give no slope along it.", quoted(derivative))
  }
  derivative
}

moved <- function(x, step) {
  values <- as.double(x) + step
  if (is_time(x) || inherits(x, "units")) {
    attributes(values) <- attributes(x)
  }
  values
}

# The rows of a query, with the column `name` of its data moved by `step` of the training data's
# units.
moved_rows <- function(fit, query, name, step) {
  data <- query$data
  data[[name]] <- moved(data[[name]], step)
  wanted <- query$rows
  rows <- new_query(fit, data, unique(wanted$output))$rows
  key <- function(rows) cell_key(rows$row, rows$output, length(fit$outputs))
  take(rows, match(key(wanted), key(rows)))
}

# The leaves of the input kernel in each of some `terms`. With no terms, all of them as one.
term_leaves <- function(spec, terms) {
  leaves_of <- function(node) Filter(is_input_kernel, all_nodes(node))
  if (is.null(terms)) {
    return(list(leaves_of(spec)))
  }
  between <- term_nodes(spec)
  # The leaves that share a product with the B at `offset`.
  beside <- function(node, offset) {
    has_it <- function(part) offset %in% vapply(term_nodes(part), `[[`, 1L, "offset")
    parts <- lapply(node$parts, function(part) {
      if (has_it(part)) {
        beside(part, offset)
      } else if (declares(node, "multiplies")) {
        leaves_of(part)
      }
    })
    unlist(parts, recursive = FALSE)
  }
  lapply(rlang::set_names(terms), function(term) {
    own <- lapply(between[names(between) == term], function(node) beside(spec, node$offset))
    unlist(unname(own), recursive = FALSE)
  })
}

# The `terms` to take the slope of, where the `columns` of x move. NULL is the whole model.
terms_with_slopes <- function(fit, spec, terms, columns, name) {
  values <- matrix_columns(fit$posterior$mixture$values %||% matrix(parameter_values(fit)))
  moves <- function(leaf) !leaf$is_noise && any(leaf$columns %in% columns)
  is_rough <- function(leaf) {
    # A Matern kernel has a slope if its smoothness is above 1.
    roughness <- unlist(lapply(values, function(all) {
      declares_at(leaf, "roughness", own_values(leaf, all))
    }))
    moves(leaf) && (declares(leaf, "is_white") || any(roughness >= 0.5))
  }
  rough <- Filter(is_rough, unlist(term_leaves(spec, terms), recursive = FALSE))
  if (length(rough) == 0) {
    return(terms)
  }
  if (is.null(terms) && !is.null(fit$frame$choices$terms)) {
    names <- signal_terms(fit)
    leaves <- term_leaves(spec, names(names))
    has <- function(property) vapply(leaves, function(own) any(vapply(own, property, NA)), NA)
    if (any(has(moves) & !has(is_rough))) {
      report_rough_terms(names[has(moves) & !has(is_rough)], names[has(is_rough)], name)
      return(c(names(names)[!has(is_rough)], trend_name))
    }
  }
  fail(
    "`%s_kernel()` is too rough to have a slope along %s.",
    rough[[1]]$type,
    quoted(name),
    hint = "Choose smooth `terms`, or fit a smoother kernel such as `matern32_kernel()`."
  )
}

report_rough_terms <- function(smooth, rough, name) {
  rlang::inform(
    c(
      sprintf("This is the slope of %s and the mean.", listed(smooth)),
      i = sprintf(
        "It leaves out what is too rough to have one along %s: %s.",
        quoted(name),
        listed(rough)
      )
    ),
    class = c("coregp_slope_message", "coregp_message")
  )
}

# For each column of x, the shortest length scale or period that the `terms` have along it.
shortest_scales <- function(fit, spec, terms) {
  values <- parameter_values(fit)
  scales <- rep(Inf, ncol(fit$model$observations$x))
  for (leaf in unlist(term_leaves(spec, terms), recursive = FALSE)) {
    own <- own_values(leaf, values)
    for (name in parameters_with(leaf, "is_length")) {
      is_per_column <- name %in% parameters_with(leaf, "is_per_column")
      lengths <- if (is_per_column) own[[name]][leaf$scale_of_column] else own[[name]]
      scales[leaf$columns] <- pmin(scales[leaf$columns], lengths)
    }
  }
  scales
}

# The latent mixture of the slope, from three sets of rows at increasing `position`. An approximate
# solver's process jumps a little between its cells, which would swamp a difference across their
# border. So of the two sides, the lesser counts.
slope_mixture <- function(fit, points) {
  widths <- lapply(1:2, function(j) points[[j + 1]]$position - points[[j]]$position)
  sides <- Map(
    function(latent, width) {
      list(mean = latent$mean / width, variance = latent$variance / width^2, weight = latent$weight)
    },
    difference_mixtures(fit, points),
    widths
  )
  means <- lapply(sides, function(side) side$mean)
  list(
    mean = ifelse(abs(means[[1]]) < abs(means[[2]]), means[[1]], means[[2]]),
    variance = pmin(sides[[1]]$variance, sides[[2]]$variance),
    weight = sides[[1]]$weight
  )
}

# The kernel of a coregp() model: a sum of terms, each an input kernel times a B.

# Returns the `kernel`, and the labels of the parameters that its form holds (`structural`).
build_kernel <- function(arguments, frame, likelihoods) {
  outputs <- frame$outputs
  own <- own_terms(arguments$own_kernel, outputs)
  terms <- c(shared_terms(arguments, outputs, likelihoods, outputs %in% names(own)), own)
  if (length(terms) == 0) {
    fail("`kernel` must hold at least one kernel.")
  }
  output_column <- frame_layout(frame, "ML")$output_column
  structural <- character()
  parts <- lapply(seq_along(terms), function(q) {
    term <- terms[[q]]
    prefix <- sprintf("term%d.", q)
    input <- place_kernel(term$kernel, prefix, frame, seq_along(frame$inputs))
    table <- kernel_table(input)
    between <- coregionalization_kernel(length(outputs), ncol(term$absent) - 1L)
    between$values$kappa[term$absent[, ncol(term$absent)]] <- 0
    between$term <- q
    between$labels <- c(
      sprintf("%sW[%s,%d]", prefix, outputs, col(between$values$W)),
      sprintf("%skappa[%s]", prefix, outputs)
    )
    structural <<- c(
      structural,
      between$labels[term$absent],
      table$label[table$kind == "period" & table$given]
    )
    product_kernel(input, select_dimensions(between, output_column))
  })
  # A nugget belongs to a sample, so a delay does not move it.
  is_nugget <- vapply(terms, function(term) has_type(term$kernel, "white_noise"), NA)
  if (!isFALSE(arguments$delay)) {
    if (all(is_nugget) || length(outputs) < 2) {
      fail("`delay` needs two or more outputs, and a term that has no white noise in it.")
    }
    delayed <- delay_kernel(
      sum_or_single(parts[!is_nugget]),
      numeric(length(outputs)),
      delay_axis(arguments$delay, frame)$columns,
      output_column
    )
    delayed$labels <- sprintf("delay[%s]", outputs)
    parts <- c(list(delayed), parts[is_nugget])
  }
  list(kernel = sum_or_single(parts), structural = structural)
}

sum_or_single <- function(parts) if (length(parts) == 1) parts[[1]] else sum_kernel(parts)

input_kernels <- function(kernel, argument) {
  kernels <- if (rlang::is_bare_list(kernel) || is.null(kernel)) {
    as.list(unname(kernel))
  } else {
    list(kernel)
  }
  kernels <- lapply(kernels, check_kernel, argument)
  for (own in kernels) {
    kernel_table(own)
    if (has_type(own, c("coregionalization", "delay"))) {
      fail(
        "`%s` takes input kernels; `coregp()` adds the kernel on the outputs itself.",
        argument,
        hint = "Use `rank`, `start` and `delay`, or build the whole kernel for `gp_fit()`."
      )
    }
  }
  kernels
}

# A term is its input `kernel` and `absent`: which entries of cbind(W, kappa) are held at zero.
# `has_own` marks the outputs whose own term takes the place of their kappa.
shared_terms <- function(arguments, outputs, likelihoods, has_own) {
  kernels <- input_kernels(arguments$kernel, "kernel")
  if (!is.null(arguments$fidelity)) {
    return(fidelity_terms(kernels, arguments, outputs))
  }
  n_outputs <- length(outputs)
  rank <- arguments$rank %||% min(n_outputs - 1L, 3L)
  if (!length(rank) %in% c(1, length(kernels))) {
    fail("`rank` has %s for %s.", counted(length(rank), "value"), counted(length(kernels), "term"))
  }
  # A nugget's kappa would repeat the noise, unless the output has no free noise of its own.
  is_noisy <- vapply(
    likelihoods,
    function(own) own$family != "poisson" && !identical(own$values$variance, 0),
    NA
  )
  Map(
    function(kernel, rank) {
      rank <- check_count(rank, "rank", lowest = 0L, highest = n_outputs)
      is_nugget <- has_type(kernel, "white_noise") && !has_type(kernel, c(radial_types, "sum"))
      no_kappa <- if (is_nugget) is_noisy else has_own & rank > 0
      list(kernel = kernel, absent = unname(cbind(matrix(FALSE, n_outputs, rank), no_kappa)))
    },
    kernels,
    rep_len(rank, length(kernels))
  )
}

# A list of terms, named by the outputs that have one.
own_terms <- function(kernel, outputs) {
  if (is.null(kernel)) {
    return(list())
  }
  kernels <- per_output(if (is_kernel(kernel)) list(kernel) else kernel, outputs, "own_kernel")
  lapply(which(lengths(kernels) > 0), function(p) {
    list(
      kernel = input_kernels(kernels[p], "own_kernel")[[1]],
      absent = matrix(seq_along(outputs) != p)
    )
  })
}

# Each level adds one process, which the levels below it do not see.
fidelity_terms <- function(kernels, arguments, outputs) {
  order <- match_outputs(arguments$fidelity, outputs, "fidelity")
  if (anyDuplicated(order) || length(order) != length(outputs) || length(order) < 2) {
    fail(
      "`fidelity` must list each of two or more outputs once, from cheapest to best: %s.",
      listed(outputs)
    )
  }
  if (!is.null(arguments$rank)) {
    fail("`fidelity` sets the rank, so leave `rank` out.")
  }
  if (!length(kernels) %in% c(1, length(order))) {
    fail(
      "With `fidelity`, `kernel` is one kernel or one per level, not %d for %d.",
      length(kernels),
      length(order)
    )
  }
  level <- match(seq_along(outputs), order)
  Map(
    function(kernel, own) list(kernel = kernel, absent = cbind(level < own, TRUE)),
    kernels,
    seq_along(order)
  )
}

delay_axis <- function(delay, frame) {
  names <- vapply(frame$axes, function(axis) axis$name, "")
  kinds <- vapply(frame$axes, function(axis) axis$kind, "")
  if (rlang::is_string(delay)) {
    chosen <- match_names(delay, names, "input", "delay")
  } else {
    check_flag(delay, "delay")
    chosen <- which(kinds %in% c("date", "time", "duration"))
    if (length(chosen) == 0) chosen <- which(kinds == "number")
  }
  if (length(chosen) != 1 || frame$axes[[chosen]]$width != 1) {
    fail("`delay` needs one input to shift.", hint = "Name it, as in `delay = \"time\"`.")
  }
  frame$axes[[chosen]]
}

# The user's input kernel, with each leaf on its columns of x and its parameters labelled.
# `inputs` are the positions in the formula that this node sees.
place_kernel <- function(node, path, frame, inputs) {
  if (node$type == "select") {
    return(place_kernel(
      node$parts[[1]],
      path,
      frame,
      resolve_columns(node$columns, inputs, names(frame$inputs))
    ))
  }
  if (length(node$parts) > 0) {
    paths <- sprintf("%skernel%d.", path, seq_along(node$parts))
    return(new_composite(
      node$type,
      Map(place_kernel, node$parts, paths, list(frame), list(inputs))
    ))
  }
  seen <- names(frame$inputs)[inputs]
  axis_of <- vapply(
    seen,
    function(name) Position(function(axis) name %in% axis$inputs, frame$axes),
    1L
  )
  axes <- frame$axes[unique(axis_of)]
  if (sum(lengths(lapply(axes, function(axis) axis$inputs))) != length(seen)) {
    fail("A kernel must take longitude and latitude together.")
  }
  node <- in_axis_units(node, axes, seen)
  labels <- lapply(names(node$values), function(name) {
    is_by_axis <- name == "length_scale" && length(node$values[[name]]) == length(axes)
    if (is_by_axis) sprintf("%s[%s]", name, vapply(axes, function(axis) axis$name, "")) else name
  })
  node$labels <- paste0(path, unlist(labels))
  columns <- unlist(lapply(axes, function(axis) axis$columns))
  select_dimensions(
    node,
    c(columns, if (node$type == "white_noise") frame_layout(frame, "ML")$replicate_column)
  )
}

# Gives a leaf one length scale per axis, unless the user gave a single one, and converts times.
in_axis_units <- function(node, axes, seen) {
  scales <- node$values$length_scale
  if (!is.null(scales)) {
    pick <- length_scale_picks(
      scales,
      "length_scale" %in% node$given || isTRUE(node$shares_scale),
      axes,
      seen
    )
    node$values$length_scale <- unname(scales[pick])
    if (node$type != "periodic") {
      node$times$length_scale <- node$times$length_scale[pick]
    }
    node$groups <- rep(
      rep_len(seq_along(pick), length(axes)),
      vapply(axes, function(axis) axis$width, 1L)
    )
  }
  for (name in intersect(names(node$times), node$given)) {
    values <- node$values[[name]]
    for (k in seq_along(values)) {
      values[k] <- in_unit(
        values[k],
        node$times[[name]][k],
        if (length(values) == 1) axes else axes[k],
        name
      )
    }
    node$values[[name]] <- values
  }
  node$times <- list()
  node
}

# Which of the user's length scales each axis takes; one pick serves them all.
length_scale_picks <- function(scales, is_given, axes, seen) {
  if (!is_given) {
    return(rep(1L, length(axes)))
  }
  leads <- vapply(axes, function(axis) axis$inputs[1], "")
  if (rlang::is_named(scales) && length(scales) > 1) {
    match_names(
      names(scales),
      c(seen, vapply(axes, function(axis) axis$name, "")),
      "input",
      "length_scale"
    )
    pick <- vapply(axes, function(axis) which(names(scales) %in% c(axis$name, axis$inputs))[1], 1L)
    if (!anyNA(pick)) {
      return(pick)
    }
  } else if (length(scales) %in% c(1, length(axes))) {
    return(seq_along(scales))
  }
  fail(
    "`length_scale` has %s, but needs one for all inputs or one for each of %s.",
    counted(length(scales), "value"),
    listed(leads),
    hint = "Coordinates share one length scale."
  )
}

in_unit <- function(value, is_seconds, axes, name) {
  units <- unique(lapply(axes, function(axis) axis$unit))
  if (is_seconds && (length(units) > 1 || !isTRUE(units[[1]] %in% names(seconds_in)))) {
    fail(
      "`%s` is a difftime, so the inputs that it applies to must be dates or times of one kind.",
      name
    )
  }
  for (axis in axes) {
    if (!is_seconds && axis$kind == "time") {
      fail(
        "`%s` is the plain number %s, but the input %s is a time.",
        name,
        quoted(value),
        quoted(axis$name),
        hint = "Give it a unit, as in `as.difftime(6, units = \"hours\")`."
      )
    }
  }
  if (is_seconds) value / seconds_in[[units[[1]]]] else value
}

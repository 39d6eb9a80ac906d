# Puts a term's input kernel on the columns of x, in the units of the inputs.

# The user's input kernel, with each leaf on its columns of x and its parameters labelled.
# `inputs` are the positions in the formula that this node sees. A factor multiplies, once, the
# largest part of the kernel that depends on it throughout; `taken` names those that already do.
place_kernel <- function(node, path, frame, inputs, taken = character()) {
  if (declares(node, "selects_columns")) {
    inputs <- resolve_columns(node$columns, inputs, names(frame$inputs))
    return(place_kernel(node$parts[[1]], path, frame, inputs, taken))
  }
  factors <- axes_with(frame$axes, "level")
  names(factors) <- axis_field(factors, "name")
  whole <- if (length(factors) > 0) {
    intersect(names(factors), inputs_throughout(node, frame, inputs))
  }
  whole <- setdiff(whole, taken)
  if (length(whole) > 0) {
    rest <- place_kernel(node, path, frame, inputs, c(taken, whole))
    return(product_kernel(c(list(rest), lapply(unname(factors[whole]), levels_kernel, path))))
  }
  if (length(node$parts) > 0) {
    paths <- sprintf("%skernel%d.", path, seq_along(node$parts))
    return(new_composite(
      node$type,
      Map(place_kernel, node$parts, paths, list(frame), list(inputs), list(taken))
    ))
  }
  seen <- setdiff(names(frame$inputs)[inputs], if (!declares(node, "is_white")) taken)
  if (length(seen) == 0) {
    values <- node$values["variance"]
    given <- intersect(node$given, "variance")
    return(new_kernel("constant", values, given, labels = paste0(path, "variance")))
  }
  place_leaf(node, path, frame, seen)
}

# The names of the inputs that every summand of a kernel varies with. White noise reads a factor's
# levels as they are.
inputs_throughout <- function(node, frame, inputs) {
  if (declares(node, "selects_columns")) {
    inputs <- resolve_columns(node$columns, inputs, names(frame$inputs))
  }
  if (length(node$parts) == 0) {
    return(if (declares(node, "reads_values")) names(frame$inputs)[inputs])
  }
  parts <- lapply(node$parts, inputs_throughout, frame, inputs)
  Reduce(if (declares(node, "adds")) intersect else union, parts)
}

# `seen` names its inputs.
place_leaf <- function(node, path, frame, seen) {
  axis_of <- vapply(
    seen,
    function(name) Position(function(axis) name %in% axis$inputs, frame$axes),
    1L
  )
  axes <- frame$axes[unique(axis_of)]
  if (sum(lengths(lapply(axes, function(axis) axis$inputs))) != length(seen)) {
    fail("A kernel must take longitude and latitude together, and likewise rotated coordinates.")
  }
  node <- apply_rules(in_axis_units(node, axes, seen))
  labels <- lapply(names(node$values), function(name) {
    is_by_axis <- name %in%
      parameters_with(node, "is_per_column") &&
      length(node$values[[name]]) == length(axes)
    count <- length(node$values[[name]])
    index <- if (is_by_axis) {
      axis_field(axes, "name")
    } else if (count > 1) {
      seq_len(count)
    }
    if (is.null(index)) name else sprintf("%s[%s]", name, index)
  })
  node$labels <- paste0(path, unlist(labels))
  columns <- unlist(lapply(axes, function(axis) axis$columns))
  # A sample lies within one group.
  of_sample <- role_columns(frame_layout(frame, "ML"), c("group", "slope", "replicate"))
  on_columns(node, c(columns, if (is_noise(node)) of_sample))
}

# Gives a leaf one length scale per axis, unless the user gave a single one, and converts times.
in_axis_units <- function(node, axes, seen) {
  for (name in parameters_with(node, "is_per_column")) {
    scales <- node$values[[name]]
    pick <- length_scale_picks(
      scales,
      name %in% node$given || isTRUE(node$shares_scale),
      axes,
      seen
    )
    node$values[[name]] <- unname(scales[pick])
    node$times[[name]] <- node$times[[name]][pick]
    node$groups <- rep(
      rep_len(seq_along(pick), length(axes)),
      axis_widths(axes)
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
      c(seen, axis_field(axes, "name")),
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

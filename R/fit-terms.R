# The kernel of a coregp() model: a sum of terms, each an input kernel times a B.

# Returns the `kernel`, and the labels of the entries of W and kappa that are `absent`.
build_kernel <- function(arguments, frame, likelihoods) {
  outputs <- frame$outputs
  own <- own_terms(arguments$own_kernel, frame)
  shared <- shared_terms(arguments, frame, likelihoods, outputs %in% names(own))
  terms <- with_own_scales(c(shared, own, group_terms(arguments, frame)), frame$choices$leaders)
  if (!is.null(frame$choices$nugget)) {
    terms <- c(terms, list(nugget_term(frame, likelihoods)))
  }
  if (length(terms) == 0) {
    fail("`kernel` must hold at least one kernel.")
  }
  output_column <- frame_layout(frame, "ML")$output_column
  absent <- character()
  suffixes <- vapply(terms, function(term) term$suffix %||% "", "")
  numbers <- cumsum(suffixes == "")
  parts <- lapply(seq_along(terms), function(q) {
    term <- terms[[q]]
    if (!is.null(term$kernel) && is_noise(term$kernel)) {
      term$absent[is_gate(likelihoods), ] <- TRUE
    }
    prefix <- sprintf("term%d%s.", numbers[q], suffixes[q])
    input <- if (is.null(term$group)) {
      place_kernel(term$kernel, prefix, frame, seq_along(frame$inputs))
    } else {
      place_group_kernel(term, prefix, frame)
    }
    rank <- ncol(term$absent) - 1L
    values <- list(
      W = matrix(0, length(outputs), rank),
      kappa = 1 - unname(term$absent[, rank + 1L])
    )
    between <- new_kernel("coregionalization", values)
    between$term <- numbers[q]
    between$relative_sd <- term$relative_sd
    between$labels <- c(
      sprintf("%sW[%s,%d]", prefix, outputs, col(values$W)),
      sprintf("%skappa[%s]", prefix, outputs)
    )
    absent <<- c(absent, between$labels[term$absent])
    new_kernel("product", parts = list(input, on_columns(between, output_column)))
  })
  if (!is.null(frame$choices$clock)) {
    parts <- with_clock(parts, terms, frame)
  }
  if (!isFALSE(arguments$delay)) {
    parts <- with_delay(parts, delay_axis(arguments$delay, frame)$columns, output_column, outputs)
  }
  list(kernel = with_rotation(sum_or_single(parts), frame), absent = absent)
}

# A period that the user gave, and whatever a rule holds.
is_held_by_form <- function(table) {
  is_held_by_rule(table) |
    (declared(table, "is_period") & table$given & !declared(table, "has_rule"))
}

# Puts one delay around the terms. It leaves out those with white noise along the shifted `column`,
# such as a nugget: any shift at all would part the values that they pair.
with_delay <- function(terms, column, output_column, outputs) {
  is_white_along <- function(node) {
    column %in% node$columns && declares(node$parts[[1]], "is_white")
  }
  stays <- vapply(
    terms,
    function(term) any(vapply(nodes_with(term, "selects_columns"), is_white_along, NA)),
    NA
  )
  if (all(stays) || length(outputs) < 2) {
    fail("`delay` needs two or more outputs, and a term that has no white noise along that input.")
  }
  delayed <- delay_kernel(
    sum_or_single(terms[!stays]),
    numeric(length(outputs)),
    column,
    output_column
  )
  delayed$labels <- sprintf("delay[%s]", outputs)
  c(list(delayed), terms[stays])
}

# Whether any term has noise in it, so that the samples at a site must be numbered.
needs_replicates <- function(arguments, frame) {
  own <- lapply(own_terms(arguments$own_kernel, frame), function(term) term$kernel)
  !is.null(frame$choices$nugget) ||
    any(vapply(c(shared_kernels(arguments, frame), own), has_noise, NA))
}

shared_kernels <- function(arguments, frame) {
  chosen <- lapply(frame$choices$terms, function(term) term$kernel)
  input_kernels(if (length(chosen) > 0) chosen else arguments$kernel, "kernel", frame)
}

sum_or_single <- function(parts) {
  if (length(parts) == 1) parts[[1]] else new_kernel("sum", parts = unname(parts))
}

# The list of kernels in an argument, checked and with their noise marked.
input_kernels <- function(kernel, argument, frame) {
  kernels <- if (rlang::is_bare_list(kernel) || is.null(kernel)) {
    as.list(unname(kernel))
  } else {
    list(kernel)
  }
  kernels <- lapply(kernels, check_whole_kernel, argument)
  for (own in kernels) {
    if (has_node(own, "mixes_outputs") || has_node(own, "shifts_input")) {
      fail(
        "`%s` takes input kernels; `coregp()` adds the kernel on the outputs itself.",
        argument,
        hint = "Use `rank`, `start` and `delay`, or build the whole kernel for `gp_fit()`."
      )
    }
  }
  lapply(kernels, mark_noise, names(frame$inputs))
}

# A term is its input `kernel` and `absent`: which entries of cbind(W, kappa) are held at zero.
# `has_own` marks the outputs whose own term takes the place of their kappa.
shared_terms <- function(arguments, frame, likelihoods, has_own) {
  outputs <- frame$outputs
  kernels <- shared_kernels(arguments, frame)
  if (!is.null(arguments$fidelity)) {
    return(fidelity_terms(kernels, arguments, outputs))
  }
  n_outputs <- length(outputs)
  rank <- arguments$rank %||% chosen_ranks(frame$choices$terms) %||% min(n_outputs - 1L, 3L)
  if (!length(rank) %in% c(1, length(kernels))) {
    fail("`rank` has %s for %s.", counted(length(rank), "value"), counted(length(kernels), "term"))
  }
  # A nugget's kappa would repeat the noise, unless the output has no free noise of its own.
  is_noisy <- families_are(likelihoods, "absorbs_nugget") & !is_noise_free(likelihoods)
  terms <- Map(
    function(kernel, rank) {
      rank <- check_count(rank, "rank", lowest = 0L, highest = n_outputs)
      no_kappa <- if (is_noise(kernel)) is_noisy else has_own & rank > 0
      list(kernel = kernel, absent = unname(cbind(matrix(FALSE, n_outputs, rank), no_kappa)))
    },
    kernels,
    rep_len(rank, length(kernels))
  )
  for (q in seq_along(frame$choices$terms)) {
    terms[[q]]$relative_sd <- frame$choices$terms[[q]]$relative_sd
  }
  if (!is.null(frame$choices$leaders) && is.null(arguments$group)) {
    terms[[1]]$splits <- TRUE
  }
  terms
}

# So is a hurdle's gate: an amount is seen only where that is open, so an error that they share
# could not be estimated.
is_noise_free <- function(likelihoods) {
  is_zero <- function(own) identical(own$values$variance, 0)
  vapply(likelihoods, is_zero, NA, USE.NAMES = FALSE) | is_gate(likelihoods)
}

# The nugget that `nugget` adds. It leaves out the outputs that have no noise.
nugget_term <- function(frame, likelihoods) {
  loadings <- matrix(is_noise_free(likelihoods), length(likelihoods), frame$choices$nugget)
  list(
    kernel = input_kernels(white_noise_kernel(), "kernel", frame)[[1]],
    absent = unname(cbind(loadings, families_are(likelihoods, "absorbs_nugget")))
  )
}

# Makes each term that `splits` a column for each output, each with an input kernel of its own. The
# j-th of the `leaders` leads column j, which those before it have no part in.
with_own_scales <- function(terms, leaders) {
  place <- match(seq_along(leaders), leaders)
  columns <- function(term) {
    if (is.null(leaders) || !isTRUE(term$splits)) {
      return(list(term))
    }
    lapply(seq_along(leaders), function(j) {
      replace(term, c("absent", "suffix"), list(cbind(place < j, TRUE), column_suffixes[j]))
    })
  }
  unlist(lapply(terms, columns), recursive = FALSE)
}

# The columns of term1 are term1, term1b, term1c and so on.
column_suffixes <- c("", letters[-1])

# A list of terms, named by the outputs that have one.
own_terms <- function(kernel, frame) {
  outputs <- frame$outputs
  if (is.null(kernel)) {
    return(list())
  }
  kernels <- per_output(if (is_kernel(kernel)) list(kernel) else kernel, outputs, "own_kernel")
  lapply(which(lengths(kernels) > 0), function(p) {
    list(
      kernel = input_kernels(kernels[p], "own_kernel", frame)[[1]],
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
  names <- axis_field(frame$axes, "name")
  kinds <- axis_field(frame$axes, "kind")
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

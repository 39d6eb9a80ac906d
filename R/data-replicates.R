# A nugget belongs to a sample. The replicate column of x numbers the samples at each site from 1.

# The points of `x` as points of the signal: they are in no sample, and so have no nugget. The
# number is kNoSample in src/kernels/spec.h.
signal_alone <- function(x, model) {
  x[, model$replicate_column] <- 0
  x
}

# Numbers the samples at each site, so that a nugget pairs their errors across outputs: by row for
# wide data, and by order of appearance for long. `is_added` marks the rows of wide data that came
# from add_observations(), which join the first sample at their site that lacks their outputs.
number_replicates <- function(cells, frame, is_added) {
  last <- ncol(cells$x)
  site <- site_index(cells$x[, seq_len(last - 2L), drop = FALSE])
  if (is.null(frame$output)) {
    rows <- sort(unique(cells$row))
    cells$x[, last] <- occurrence(site[match(rows, cells$row)])[match(cells$row, rows)]
    joining <- sort(unique(cells$row[cells$x[, last] > 1 & is_added[cells$row] %in% TRUE]))
    at_site <- if (length(joining) > 0) {
      split(seq_along(site), site)[site[match(joining, cells$row)]]
    }
    for (k in seq_along(joining)) {
      here <- at_site[[k]]
      own <- here[cells$row[here] == joining[k]]
      rivals <- here[cells$row[here] < joining[k] & cells$output[here] %in% cells$output[own]]
      cells$x[own, last] <- setdiff(seq_len(length(rivals) + 1L), cells$x[rivals, last])[1]
    }
  } else {
    cells$x[, last] <- occurrence(cell_key(site, cells$output, length(frame$outputs)))
  }
  cells
}

# Sets the replicate number that a nugget reads. A new measurement joins the first sample at its
# site that lacks its output; with `joint`, repeats of a row within a `group` are further samples.
# Unless `is_response`, the rows are of the signal alone.
with_replicates <- function(rows, model, is_response, joint = FALSE, group = 0) {
  column <- model$replicate_column
  if (is.null(column) || length(rows$output) == 0) {
    return(rows)
  }
  if (!is_response) {
    rows$x <- signal_alone(rows$x, model)
    return(rows)
  }
  known <- model$observations$x
  new <- replace(rows$x, is.na(rows$x), Inf)
  near <- known[known[, 1] %in% new[, 1], , drop = FALSE]
  cell <- site_index(pmin(rbind(new, near)[, -column, drop = FALSE], limits$magnitude))
  is_new <- seq_along(cell) <= nrow(new)
  order <- order(cell[!is_new], near[, column])
  used <- cell[!is_new][order]
  replicate <- 1 + tabulate(used[near[order, column] == occurrence(used)], max(cell))[cell[is_new]]
  repeats <- if (joint) occurrence(cell_key(group, cell[is_new], max(cell))) else 1
  rows$x[, column] <- ifelse(rep_len(repeats, nrow(new)) > 1, nrow(known) + repeats, replicate)
  rows
}

# The variance of the nugget at each row, for each column of the parameters' `values`.
nugget_variances <- function(fit, rows, values) {
  column <- fit$model$replicate_column
  if (is.null(column)) {
    return(matrix(0, length(rows$output), ncol(values)))
  }
  x <- replace(rows$x, is.na(rows$x), 1)
  x[, column] <- 1
  signal <- signal_alone(x, fit$model)
  spec <- kernel_spec(fit$kernel, x)
  variances <- lapply(matrix_columns(values), function(own) {
    variance_at <- function(x) in_core(cpp_kernel_diagonal(list(spec = spec, values = own), x))
    total <- variance_at(x)
    clamp_rounding(total - variance_at(signal), total)
  })
  do.call(cbind, unname(variances))
}

nugget_variance <- function(fit, rows) c(nugget_variances(fit, rows, matrix(parameter_values(fit))))

# For each output, its distinct sites: the values that a solver sees once replicates are pooled.
count_sites <- function(model) {
  output <- model$observations$output
  cell <- cell_key(observation_sites(model), output, length(model$outputs))
  tabulate(output[!duplicated(cell)], length(model$outputs))
}

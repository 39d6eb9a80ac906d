# A hurdle output is two outputs of the model. Its own holds the values above zero, with their
# likelihood. Its gate, which comes after all of the user's outputs, is a yes/no output that says
# whether each value is above zero. R/predict-hurdle.R multiplies them.

#' @rdname likelihoods
#' @param positive The likelihood of the values above zero: `gamma_likelihood()`, or
#'   `gaussian_likelihood()` for an output with a log transform.
#' @export
hurdle_likelihood <- function(positive = gamma_likelihood(), ...) {
  check_dots(...)
  is_single <- inherits(positive, "coregp_likelihood") && positive$family != "switched"
  if (!is_single || is_hurdle(positive) || !family_of(positive)$takes_hurdle) {
    fail(
      "`positive` must be `gamma_likelihood()`, or `gaussian_likelihood()` with a log transform.",
      hint = "For counts with many zeros, use `negative_binomial_likelihood()`."
    )
  }
  positive$is_hurdle <- TRUE
  positive
}

is_hurdle <- function(likelihood) isTRUE(likelihood[["is_hurdle"]])

# For each output, the one that it is the gate of, or NA.
gated_outputs <- function(likelihoods) {
  vapply(likelihoods, function(own) own[["gates"]] %||% NA_integer_, 1L, USE.NAMES = FALSE)
}

# For each output, its gate, or NA.
gate_outputs <- function(likelihoods) match(seq_along(likelihoods), gated_outputs(likelihoods))

is_gate <- function(likelihoods) !is.na(gated_outputs(likelihoods))

# The names of the user's own outputs.
# A fit that is taken apart has more likelihoods than outputs; see with_parts().
measured_outputs <- function(fit) {
  outputs <- fit$outputs
  if (length(outputs) == 1) outputs else outputs[!is_gate(fit$likelihoods[seq_along(outputs)])]
}

has_gate <- function(fit, rows) !is.na(gate_outputs(fit$likelihoods))[rows$output]

has_hurdles <- function(fit) any(is_gate(fit$likelihoods))

# The frame whose outputs are like these `outputs` of its own, which may repeat.
with_outputs_like <- function(frame, outputs) {
  fields <- c("outputs", "transforms", "trend_of_output")
  frame[fields] <- take(frame[fields], outputs)
  for (k in seq_along(frame$grouping$effects)) {
    frame$grouping$effects[[k]]$outputs <- frame$grouping$effects[[k]]$outputs[outputs]
  }
  frame
}

# The `frame`, `cells` and `likelihoods` of the user's outputs, as those of the model's.
split_hurdles <- function(frame, cells, likelihoods) {
  hurdles <- unname(which(vapply(likelihoods, is_hurdle, NA)))
  if (length(hurdles) > 0) {
    check_hurdles(frame, likelihoods, hurdles)
    frame$n_gates <- length(hurdles)
    own <- seq_along(likelihoods)
    frame <- with_outputs_like(frame, c(own, hurdles))
    frame$outputs[-own] <- gate_names(frame$outputs[hurdles])
    frame$transforms[-own] <- "none"
    gates <- lapply(hurdles, function(p) replace(bernoulli_likelihood(), "gates", p))
    likelihoods <- rlang::set_names(c(likelihoods, gates), frame$outputs)

    cells <- with_gate_rows(cells, likelihoods, frame_layout(frame, "ML")$output_column)
    at_gate <- is_gate(likelihoods)[cells$output]
    cells$observed[at_gate] <- cells$observed[at_gate] != 0
    for (name in c("known_variance", "censoring")) {
      if (!is.null(cells[[name]])) cells[[name]][at_gate] <- 0
    }
    cells <- take(cells, !cells$output %in% hurdles | cells$observed != 0)
  }
  list(frame = frame, cells = cells, likelihoods = likelihoods)
}

gate_names <- function(outputs) paste0(outputs, "_present")

check_hurdles <- function(frame, likelihoods, hurdles) {
  for (p in hurdles) {
    output <- frame$outputs[p]
    transform <- transforms[[frame$transforms[p]]]
    if (family_of(likelihoods[[p]])$is_additive && !identical(transform$shift, 0)) {
      fail(
        "Output %s has a hurdle with Gaussian values above it, so it needs a log transform.",
        quoted(output),
        hint = "Set `transform = \"log\"`, which leaves the zeros alone."
      )
    }
    if (gate_names(output) %in% frame$outputs) {
      fail(
        "Output %s has the name that the hurdle of %s needs.",
        quoted(gate_names(output)),
        quoted(output),
        hint = "Rename it."
      )
    }
  }
}

# The frame as it was before split_hurdles().
without_gates <- function(frame) {
  if (!is.null(frame$n_gates)) {
    frame <- with_outputs_like(frame, seq_len(length(frame$outputs) - frame$n_gates))
    frame$n_gates <- NULL
  }
  frame
}

# The rows, followed by one of its gate for each that has one.
with_gate_rows <- function(rows, likelihoods, output_column) {
  gate <- gate_outputs(likelihoods)[rows$output]
  gated <- which(!is.na(gate))
  added <- length(gate) + seq_along(gated)
  rows <- take(rows, c(seq_along(gate), gated))
  rows$output[added] <- gate[gated]
  rows$x[added, output_column] <- gate[gated]
  rows
}

# For each of a fit's observations, those of the same measurement: the one of its `gate` and the one
# of its `amount`. Either may be NA. `first` is the one that stands for both.
measurement_parts <- function(fit) {
  observations <- fit$model$observations
  if (!has_hurdles(fit)) {
    return(list(first = seq_along(observations$row)))
  }
  gated <- gated_outputs(fit$likelihoods)[observations$output]
  at_gate <- !is.na(gated)
  output <- ifelse(at_gate, gated, observations$output)
  cell <- cell_key(observations$row, output, length(fit$outputs))
  gate <- match(cell, replace(cell, !at_gate, NA))
  amount <- match(cell, replace(cell, at_gate, NA))
  list(gate = gate, amount = amount, first = ifelse(is.na(amount), gate, amount), output = output)
}

# For each of a fit's observations, the measurement that it is a part of.
as_measured <- function(fit) {
  rows <- fit$model$observations
  if (has_hurdles(fit)) {
    parts <- measurement_parts(fit)
    rows <- take(rows, parts$first)
    rows$output <- parts$output
    rows$x[, fit$model$output_column] <- parts$output
  }
  rows
}

# For each observation, a number from 1 that is the same within a measurement.
measurement_numbers <- function(fit) {
  first <- measurement_parts(fit)$first
  match(first, unique(first))
}

# An observation for each measurement, in the order of the user's data.
measurement_order <- function(fit) {
  parts <- measurement_parts(fit)
  if (!has_hurdles(fit)) {
    return(parts$first)
  }
  first <- unique(parts$first)
  is_wide <- is.null(fit$frame[["output"]])
  first[order(is_wide * parts$output[first], fit$model$observations$row[first])]
}

# The values that the user gave. Without a hurdle they are the model's observations.
measurements <- function(fit) {
  if (has_hurdles(fit)) take(as_measured(fit), measurement_order(fit)) else fit$model$observations
}

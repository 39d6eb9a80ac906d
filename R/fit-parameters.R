# The table of a model's parameters: the kernel's, then the likelihoods'. Beside the fields of
# kernel_table() it has `held`, and for the optimizer `role`, `unit`, `lower` and `upper`
# (see src/inference/parameter_map.h).

parameter_table <- function(kernel, likelihoods) {
  table <- kernel_table(kernel)
  rest <- likelihood_table(likelihoods)
  for (name in names(table)) {
    table[[name]] <- c(table[[name]], rest[[name]])
  }
  table
}

# A model's kernel and likelihoods, with the kernel's `spec` on the columns of `x`, and the `table`.
specify <- function(kernel, likelihoods, x) {
  list(
    kernel = kernel,
    likelihoods = likelihoods,
    spec = kernel_spec(kernel, x),
    table = parameter_table(kernel, likelihoods)
  )
}

parameter_values <- function(fit) c(kernel_values(fit$kernel), likelihood_values(fit$likelihoods))

# What a fit keeps of the table.
saved_columns <- c(
  "label",
  "kind",
  "output",
  "structural",
  "held",
  "unit",
  "role",
  "lower",
  "upper"
)

# An earlier fit's values for the parameters among `labels`. Zeros that its form held say nothing.
start_values <- function(fit, labels) {
  table <- check_fit(fit, "start")$parameters
  values <- rlang::set_names(parameter_values(fit), table$label)
  structure(values[table$label %in% labels & !(table$structural & values == 0)], is_from_fit = TRUE)
}

# A `start` may be a fit, or values that were taken from one.
is_from_fit <- function(start) inherits(start, "coregp") || isTRUE(attr(start, "is_from_fit"))

start_frame <- function(start) {
  if (inherits(start, "coregp")) check_fit(start, "start")$frame else attr(start, "frame")
}

apply_warm <- function(table, warm) {
  index <- which(table$label %in% names(warm) & !table$structural & !table$given)
  table$value[index] <- as.double(warm[table$label[index]])
  table$given[index] <- TRUE
  table
}

apply_start <- function(table, start) {
  if (length(start) == 0) {
    return(table)
  }
  if (inherits(start, "coregp")) {
    start <- start_values(start, table$label)
  }
  # An earlier model's values do not undo this one's form.
  if (is_from_fit(start)) {
    is_form <- (table$structural & table$value %in% 0) | declared(table, "is_held")
    start <- start[names(start) %in% table$label[!is_form]]
  }
  if (length(start) > 0) {
    start <- check_named_values(start, "start")
  }
  start <- start[!startsWith(as.character(names(start)), "mean[")]
  matches <- match_parameters(as.character(names(start)), table$label, "start")
  is_ruled <- if (length(start) > 0) is_held_by_rule(table)
  for (i in seq_along(start)) {
    index <- matches[[i]]
    # A name for many parameters leaves alone those that the default model's form rests on.
    if (!all(is_ruled[index])) {
      index <- index[!is_ruled[index]]
    }
    sign <- table$description[[index[1]]]$sign
    table$value[index] <- check_numbers(start[[i]], names(start)[i], sign)
    table$given[index] <- table$started[index] <- TRUE
  }
  table
}

is_held_by_rule <- function(table) declared(table, "has_rule") & declared(table, "is_held")

held_parameters <- function(table, fixed) {
  is_left_out <- declared(table, "sign", "") == "non-negative" & table$value %in% 0
  held <- table$structural | declared(table, "is_held") | is_left_out
  if (is.character(fixed) && any(startsWith(fixed, "mean["), na.rm = TRUE)) {
    fail(
      "Trend coefficients cannot be held.",
      hint = "Put a known part of the trend in `offset()`."
    )
  }
  if (!is.null(fixed)) {
    held[unlist(match_parameters(fixed, table$label, "fixed"))] <- TRUE
  }
  held
}

noise_free_outputs <- function(table) table$output[declared(table, "is_noise") & table$value %in% 0]

# Holds the parameters of outputs that have no data, and names those with too little.
hold_unobserved <- function(table, model) {
  counts <- output_counts(model)
  for (p in unique(table$output[!table$held & !is.na(table$output)])) {
    block <- model$trend$blocks[[p]]
    if (counts[p] == 0) {
      caution(
        "Output %s has no observed values, so its parameters cannot be estimated.",
        quoted(model$outputs[p]),
        hint = "They stay at their starting values."
      )
      table$held[table$output %in% p] <- TRUE
    } else if (block$prior_precision > 0) {
      next
    } else if (block$spread == 0) {
      fail(
        "Output %s %s, so its variance cannot be estimated.",
        quoted(model$outputs[p]),
        if (counts[p] == 1) "has only one value" else "is constant, or equals its trend exactly",
        hint = "Leave it out, or give its parameters and hold them with `fixed`."
      )
    } else if (block$variance <= 1e-28 * block$spread) {
      caution(
        "Output %s %s, so its parameters are poorly determined.",
        quoted(model$outputs[p]),
        if (counts[p] == 1) "has only one value" else "is constant"
      )
    }
  }
  table
}

# `table$unit` holds the size that each parameter would have if it explained the data alone.
with_bounds <- function(table, model, likelihoods) {
  bounds <- declared(table, "bounds", numeric(2))
  is_variance <- parameter_roles[table$role] == "variance"
  is_real <- parameter_roles[table$role] == "real"
  is_shape <- declared(table, "is_shape")
  # Noise may fall to this share of an output's variance. Much below it, S has no Cholesky factor.
  centred <- vapply(model$trend$blocks, function(block) block$variance / block$spread, 1)
  floor <- 1e-10 * pmax(ifelse(is.finite(centred), centred, 1), 1e-4)[table$output]
  bounds[1, ] <- ifelse(declared(table, "is_noise"), floor, bounds[1, ])
  # A logit or log rate of any size fits separated data, so its amplitude stops at 30 units.
  is_link <- families_are(likelihoods, "is_additive")[table$output] %in% FALSE
  is_capped <- is_link & !is_shape & !declared(table, "is_length")
  bounds[2, is_capped & is_variance] <- 30^2
  bounds[, is_capped & is_real] <- c(-30, 30)
  table$lower <- bounds[1, ] * ifelse(is_shape, 1, table$unit)
  table$upper <- bounds[2, ] * ifelse(is_shape, 1, table$unit)
  is_given <- table$given & !is_variance
  table$lower[is_given] <- pmin(table$lower, table$value)[is_given]
  table$upper[table$given] <- pmax(table$upper, table$value)[table$given]
  table
}

core_parameters <- function(table, free = !table$held) {
  c(list(index = which(free)), take(table[c("role", "unit", "lower", "upper")], free))
}

#' @rdname coregp-methods
#' @export
print.coregp <- function(x, ...) {
  fit <- check_fit(x, "x")
  cli::cat_line(fit_heading(fit))
  table <- scale_table(fit)
  if (length(table$label) > 0) {
    cli::cat_line(c("", paste0(format(table$label), "  ", table$text)))
  }
  if (length(fit$outputs) %in% 2:8) {
    correlation <- correlation_matrices(fit, function(fit, components) components["total"])$total
    cli::cat_line(c("", "Correlation between outputs:"))
    print(round(structure(correlation, dimnames = list(fit$outputs, fit$outputs)), 2))
  }
  noise <- error_variance(fit, covariance_components(fit))
  is_noisy <- !is.na(noise_variance(fit))
  if (any(is_noisy)) {
    cli::cat_line(c(
      "",
      if (length(noise_terms(fit)) > 0) "Noise sd, with the nugget:" else "Noise sd:"
    ))
    print(rlang::set_names(format_each(sqrt(noise)), fit$outputs)[is_noisy], quote = FALSE)
  }
  if (!is.null(fit$frame$grouping)) {
    print_effects(fit)
  }
  if (!is.null(fit$search)) {
    cli::cat_line(c(
      "",
      sprintf("Chosen from %s; see $search.", counted(nrow(fit$search), "model"))
    ))
  }
  invisible(x)
}

fit_heading <- function(fit) {
  model <- fit$model
  outputs <- sprintf("%s (%s)", output_titles(fit), output_counts(model))
  if (length(outputs) > 12) {
    outputs <- c(outputs[1:10], sprintf("and %d more", length(outputs) - 10))
  }
  families <- family_names(fit$likelihoods)
  likelihood <- if (all(families == families[1])) {
    families[1]
  } else {
    paste0(fit$outputs, ": ", families, collapse = ", ")
  }
  censored <- sum(model$observations$censoring != 0)
  value <- stats::logLik(fit)
  fields <- c(
    Outputs = paste(outputs, collapse = ", "),
    Model = model_in_words(fit),
    Groups = groups_in_words(fit),
    Kernel = if (is.null(fit$frame$choices$terms)) kernel_formula(fit$kernel),
    Likelihood = paste0(
      likelihood,
      if (censored > 0) paste(", with", counted(censored, "censored value"))
    ),
    Solver = solver_summary(fit),
    Objective = sprintf(
      "%s %.3f, df %d",
      objective_title(fit),
      value,
      as.integer(attr(value, "df"))
    ),
    Search = search_summary(fit),
    Posterior = posterior_summary(fit),
    Jitter = if (any(fit$jitter > 0)) {
      paste(toString(format_each(fit$jitter, 2)), "added to the noise variance")
    }
  )
  c(
    sprintf(
      "Gaussian process for %s, from %s",
      counted(length(fit$outputs), "output"),
      counted(length(model$y), "observation")
    ),
    labelled_lines(fields)
  )
}

labelled_lines <- function(fields) {
  wrap <- function(name, text) {
    strwrap(
      text,
      getOption("width"),
      initial = sprintf("%-12s", paste0(name, ":")),
      prefix = strrep(" ", 12)
    )
  }
  unlist(Map(wrap, names(fields), fields), use.names = FALSE)
}

output_titles <- function(fit) {
  transforms <- fit$model$transforms
  ifelse(transforms == "none", fit$outputs, paste(transforms, fit$outputs))
}

# What the rules of ?default_model chose, or NULL if the user gave the kernel and has no nugget
# added.
model_in_words <- function(fit) {
  choices <- fit$frame$choices
  terms <- unique(names(term_nodes(fit$kernel)))
  nugget <- if (!is.null(choices$nugget)) {
    sprintf("errors that the outputs of one sample share (%s, a nugget)", terms[length(terms)])
  }
  of_groups <- fitted_group_terms(fit)
  of_groups <- sprintf("%s (%s)", axis_field(of_groups, "name"), names(of_groups))
  if (is.null(choices$terms)) {
    given <- if (length(terms) > length(c(of_groups, nugget))) "the kernel as given"
    return(
      if (length(c(of_groups, nugget)) > 0) paste(c(given, of_groups, nugget), collapse = ", plus ")
    )
  }
  kernels <- vapply(choices$terms, function(term) kernel_formula(term$kernel), "")
  shared <- if (!is.null(fit$arguments$fidelity)) {
    sprintf("a smooth process (%s) for each level of fidelity", kernels[1])
  } else {
    chosen <- seq_along(kernels)
    sprintf("%s (%s, %s)", term_names(fit)[chosen], terms[chosen], kernels)
  }
  own_scales <- if (!is.null(choices$leaders)) ", whose length scales may differ between outputs"
  if (is.null(fit$arguments$group)) {
    shared[1] <- paste0(shared[1], own_scales)
  } else {
    curve <- startsWith(of_groups, "subject curve")
    clock <- if (!is.null(choices$clock)) ", all three on a clock that may slow down"
    of_groups[curve] <- paste0(of_groups[curve], own_scales, clock)
  }
  own <- if (!is.null(fit$arguments$own_kernel)) "each output's own process"
  paste(c(shared, own, of_groups, nugget), collapse = "; plus ")
}

posterior_summary <- function(fit) {
  if (is.null(fit$posterior)) {
    return(NULL)
  }
  size <- length(fit$posterior$mixture$weights)
  if (size == 0 && is_community(fit$likelihoods)) {
    "predictions use its mode, since it has too many parameters to sample quickly"
  } else if (size == 0) {
    "predictions use its mode, since the data leave the parameters little doubt"
  } else {
    sprintf("predictions mix %s of the parameters", counted(size, "weighted draw"))
  }
}

solver_summary <- function(fit) {
  if (!solver_abilities(fit)$is_exact) {
    neighbours <- if (solver_abilities(fit)$is_nearly_exact) {
      "the shared curves interpolated"
    } else {
      counted(fit$neighbours, "neighbour")
    }
    kind <- if (fit$inference == "variational") ", and variational inference" else ""
    return(sprintf("%s, an approximation with %s%s", fit$solver, neighbours, kind))
  }
  paste0(fit$solver, ", ", fit$inference, " inference")
}

objective_title <- function(fit) {
  switch(
    objective_name(fit),
    ELBO = "ELBO (a lower bound on the log-likelihood)",
    REML = "REML log-likelihood",
    ML = "log-likelihood"
  )
}

search_summary <- function(fit) {
  if (!fit$optimized) {
    return("none; the parameters are as given")
  }
  sprintf(
    "%s%s%s (%s)",
    if (is.null(fit$posterior)) "" else "for the posterior mode, ",
    if (fit$converged) "" else "NOT converged: ",
    fit$message,
    counted(fit$evaluations, "evaluation")
  )
}

# The parameters that are lengths along an input or shapes, each with its `index`, `label`, `axis`
# and `text`.
scale_table <- function(fit) {
  table <- described_parameters(fit)
  values <- table$value
  axes <- unname(fit_axes(fit)[table$label])
  is_delay <- declared(table, "is_relative")
  is_first_delay <- is_delay & table$structural & values == 0
  is_shown <- !is_first_delay & !is_held_by_rule(table) & !declared(table, "is_hidden")
  is_number <- declared(table, "is_shape") | declared(table, "is_orientation")
  index <- which((declared(table, "is_length") | is_number) & is_shown)
  # Delays are there to be compared, so they share a unit.
  sizes <- ifelse(is_delay, max(abs(values[is_delay]), 0), values)
  list(
    index = index,
    label = table$label[index],
    axis = axes[index],
    text = as.character(Map(format_length, values[index], axes[index], sizes[index]))
  )
}

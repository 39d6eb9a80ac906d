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
    correlation <- as_correlation(covariance_components(fit)$total$value)
    cli::cat_line(c("", "Correlation between outputs:"))
    print(round(structure(correlation, dimnames = list(fit$outputs, fit$outputs)), 2))
  }
  noise <- noise_variance(fit)
  if (any(!is.na(noise))) {
    cli::cat_line(c("", "Noise sd:"))
    print(rlang::set_names(format_each(sqrt(noise)), fit$outputs)[!is.na(noise)], quote = FALSE)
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
    Kernel = kernel_formula(fit$kernel),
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
    unlist(
      Map(
        function(name, text) {
          strwrap(
            text,
            getOption("width"),
            initial = sprintf("%-12s", paste0(name, ":")),
            prefix = strrep(" ", 12)
          )
        },
        names(fields),
        fields
      ),
      use.names = FALSE
    )
  )
}

output_titles <- function(fit) {
  transforms <- fit$model$transforms
  ifelse(transforms == "none", fit$outputs, paste(transforms, fit$outputs))
}

solver_summary <- function(fit) {
  if (fit$solver == "vecchia") {
    return(sprintf("vecchia, an approximation with %s", counted(fit$neighbours, "neighbour")))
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
    "%s%s (%s)",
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
  axes <- unname(parameter_axes(fit$kernel, fit$model, fit$frame)[table$label])
  is_delay <- declared(table, "is_relative")
  is_first_delay <- is_delay & table$structural & values == 0
  index <- which((declared(table, "is_length") | declared(table, "is_shape")) & !is_first_delay)
  # Delays are there to be compared, so they share a unit.
  sizes <- ifelse(is_delay, max(abs(values[is_delay]), 0), values)
  list(
    index = index,
    label = table$label[index],
    axis = axes[index],
    text = as.character(Map(format_length, values[index], axes[index], sizes[index]))
  )
}

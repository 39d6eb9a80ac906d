# One output of a fit without the others, for cross_validate(independent = TRUE).

# Output p's own model, fitted to its values alone.
output_alone <- function(fit, p) {
  model <- fit$model
  observations <- take(model$observations, model$observations$output == p)
  observations$output[] <- 1L
  observations$x[, model$output_column] <- 1
  layout <- layout_of(model)
  layout[c("outputs", "transforms", "covariate_names")] <- take(
    layout[c("outputs", "transforms", "covariate_names")],
    p
  )
  variances <- lapply(term_matrices(fit), function(b) b[p, p])
  kernel <- map_nodes(kernel_alone(fit, p), function(node) {
    if (declares(node, "shifts_input")) {
      return(node$parts[[1]])
    }
    if (!declares(node, "mixes_outputs")) {
      return(node)
    }
    variance <- if (is.null(node$term)) {
      node_matrix(node)[p, p]
    } else {
      variances[[sprintf("term%d", node$term)]]
    }
    alone <- coregionalization_kernel(1, 0, kappa = variance)
    alone$relative_sd <- node$relative_sd
    alone
  })
  table <- described_parameters(fit)
  specified <- specify(kernel, fit$likelihoods[p], observations$x)
  labels <- specified$table$label
  fixed <- intersect(table$label[table$held & !declared(table, "is_per_output")], labels)
  plan <- new_plan(fit$optimized, fixed, "auto", "auto", fit$control)
  fit_model(new_model(observations, layout, fit$likelihoods[p]), specified, plan)
}

# A fit's kernel without what the rules of ?default_model add for several outputs: the later columns
# of a term, and a nugget that output p's own noise takes in.
kernel_alone <- function(fit, p) {
  has_nugget <- !is.null(fit$frame$choices$nugget) && family_of(fit$likelihoods[[p]])$absorbs_nugget
  nugget <- if (has_nugget) length(term_names(fit))
  term_of <- function(part) {
    between <- nodes_with(part, "mixes_outputs")
    (if (length(between) == 1) between[[1]]$term) %||% NA_integer_
  }
  map_nodes(fit$kernel, function(node) {
    terms <- if (declares(node, "adds")) vapply(node$parts, term_of, 1L)
    is_added <- duplicated(terms, incomparables = NA) | terms %in% nugget
    if (any(is_added)) sum_or_single(node$parts[!is_added]) else node
  })
}

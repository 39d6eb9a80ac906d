#' The covariance of random intercepts and slopes
#'
#' How groups differ from one another, in a fit with `group` or with terms such as
#' `(time | id)` in `mean`. For each group's own estimates, use [predict.coregp()].
#'
#' Values are on the scale of the process, after any transform or link, and at the
#' posterior's mode for a Bayesian fit. An intercept is where the slopes' covariates
#' are zero. Under `group`, the level and the slope are at the data's mean time, and each
#' subject's curve adds to what is shown here.
#'
#' @param fit A `coregp` fit with groups.
#' @return A list with a covariance matrix for each random term, named by its groups.
#'   It has a row for each effect and, with several outputs, for each of those.
#' @examples
#' fit <- coregp(
#'   weight ~ Time, ChickWeight,
#'   kernel = NULL, mean = ~ Time + (Time | Chick), method = "REML"
#' )
#' effect_covariance(fit)
#' @export
effect_covariance <- function(fit) {
  check_required()
  fit <- check_fit(fit)
  effects <- fit_grouping(fit)$effects
  terms <- fitted_group_terms(fit)
  matrices <- lapply(seq_along(effects), function(k) {
    one_effect_covariance(
      effects[[k]],
      Filter(function(term) identical(term$effect, k), terms),
      fit
    )
  })
  rlang::set_names(matrices, make.unique(axis_field(effects, "name")))
}

one_effect_covariance <- function(effect, terms, fit) {
  values <- rlang::set_names(parameter_values(fit), fit$parameters$label)
  nodes <- term_nodes(fit$kernel)
  # From the effects of the standardized slopes to those of the user's covariates.
  basis <- diag(1 / c(1, effect$scale), 1 + length(effect$slopes))
  basis[1, -1] <- if (effect$is_subject) 0 else -effect$centre / effect$scale
  is_kept <- c(effect$has_level, rep(TRUE, length(effect$slopes)))
  nodes <- nodes[names(nodes) %in% names(terms)]
  column <- sequence(rle(names(nodes))$lengths)
  parts <- Map(
    function(node, term, name) {
      tilted <- tilted_slopes(effect, term$lead)
      loadings <- replace(numeric(ncol(basis)), 1 + term$lead, 1)
      loadings[1 + tilted] <- values[sprintf("%s.tilt[%s]", name, effect$slopes[tilted])]
      size <- prod(values[paste0(name, c(".group_variance", ".variance"))], na.rm = TRUE)
      b <- size * node_matrix(node)[effect$outputs, effect$outputs, drop = FALSE]
      b %x% tcrossprod((basis %*% loadings)[is_kept])
    },
    nodes,
    terms[names(nodes)],
    paste0(names(nodes), column_suffixes[column])
  )
  labels <- c(if (effect$is_subject) "level" else "(Intercept)", effect$slopes)[is_kept]
  if (length(fit$outputs) > 1) {
    labels <- paste0(rep(fit$outputs[effect$outputs], each = length(labels)), ": ", labels)
  }
  structure(Reduce(`+`, parts), dimnames = list(labels, labels))
}

# For print().
groups_in_words <- function(fit) {
  grouping <- fit$frame$grouping
  counts <- lapply(grouping$effects, function(effect) {
    count <- max(distinct_inputs(fit$model, effect_columns(effect, grouping)))
    sprintf("%s (%d)", effect$name, count)
  })
  if (length(counts) > 0) toString(unique(counts))
}

print_effects <- function(fit) {
  matrices <- effect_covariance(fit)
  for (name in names(matrices)) {
    sds <- sqrt(diag(matrices[[name]]))
    if (length(sds) <= 16) {
      cli::cat_line(c("", sprintf("Sd between the groups of %s:", name)))
      print(rlang::set_names(format_each(sds), names(sds)), quote = FALSE)
    }
  }
}

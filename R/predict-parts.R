# Taking a fit apart. A part of the model is one more output, which is never observed: its rows of
# each B say how it is made of the terms. So every solver predicts it as it does any other.

# The name that stands for the trend of the `mean` argument among the terms.
trend_name <- "mean"

# The fit with an unobserved output for each of `sources`, which core_rows() then predicts in place
# of that output, with its trend if `has_trend`.
#
# Write a term's B as R R', with R = [W, diag(sqrt(kappa))]. `weights(k, root, values)` gives the
# new outputs' rows of R, or NULL for none. `k` counts the nodes as term_nodes() lists them, and
# `values` are all the parameters. Of the kappas, the rows may use only those of the `owners`.
with_parts <- function(fit, sources, weights, owners, has_trend) {
  offsets <- vapply(
    term_nodes(kernel_spec(fit$kernel, fit$model$observations$x)),
    `[[`,
    1L,
    "offset"
  )
  place <- rank(offsets)
  added <- rep(list(gaussian_likelihood(1)), length(sources))
  names(added) <- paste("part", seq_along(sources))
  extended <- function(values) {
    own <- with_values(fit, values)
    seen <- 0L
    own$kernel <- map_nodes(own$kernel, function(node) {
      if (declares(node, "mixes_outputs")) {
        seen <<- seen + 1L
        rows <- weights(match(seen, place), node_root(node), values)
        node$values <- with_rows_of_root(node, rows, length(sources), owners)
        node$labels <- NULL
      } else if (declares(node, "shifts_input")) {
        node$values <- lapply(node$values, function(delays) c(delays, delays[sources]))
        node$labels <- NULL
      }
      node
    })
    own$likelihoods <- c(own$likelihoods, added)
    own
  }
  values_at <- function(values) parameter_values(extended(values))

  parts <- extended(parameter_values(fit))
  mixture <- fit$posterior$mixture$values
  if (!is.null(mixture)) {
    parts$posterior$mixture$values <- apply(mixture, 2, values_at)
  }
  if (length(fit$state$adapted_at) > 0) {
    parts$state$adapted_at <- values_at(fit$state$adapted_at)
  }
  parts$parameters <- settled_parameters(parts)
  first <- fit$model$trend$first
  parts$model$trend$first <- c(first, rep(first[length(first)], length(sources)))
  parts$model$transforms <- c(fit$model$transforms, rep("none", length(sources)))
  parts$model$parts <- list(sources = sources, has_trend = has_trend)
  parts
}

node_root <- function(node) {
  cbind(node$values$W, diag(sqrt(node$values$kappa), length(node$values$kappa)))
}

# A node's W and kappa with `count` more outputs. The kappas that their `rows` share move into W.
with_rows_of_root <- function(node, rows, count, owners) {
  root <- node_root(node)
  if (is.null(rows)) {
    rows <- matrix(0, count, ncol(root))
    owners <- integer()
  }
  rank <- ncol(node$values$W)
  list(
    W = rbind(root, rows)[, c(seq_len(rank), rank + owners), drop = FALSE],
    kappa = c(replace(node$values$kappa, owners, 0), numeric(count))
  )
}

# The table of parameters for a fit that is only predicted from. Whatever its components agree on
# counts as held, so that the solvers can use the zeros.
settled_parameters <- function(fit) {
  table <- parameter_table(fit$kernel, fit$likelihoods)
  values <- fit$posterior$mixture$values %||% matrix(table$value)
  n <- length(table$value)
  table$held <- table$structural <- rowSums(values != table$value) == 0
  table[c("unit", "lower", "upper")] <- list(rep(1, n), rep(-Inf, n), rep(Inf, n))
  table[saved_columns]
}

# Rows for C++, as those of a fit's parts.
part_rows <- function(core, output, model) {
  parts <- model$parts
  core$x[, model$output_column] <- length(model$outputs) + match(output, parts$sources)
  core$trend_output <- output
  if (!parts$has_trend) {
    core$design[] <- 0
    core$offset[] <- 0
  }
  core
}

# The fit that predicts only the `terms` of some `outputs`. Terms are named as by term_nodes().
with_terms <- function(fit, terms, outputs) {
  is_chosen <- names(term_nodes(fit$kernel)) %in% terms
  sources <- if (length(outputs) > 0) sort(unique(outputs)) else 1L
  weights <- function(k, root, values) if (is_chosen[k]) root[sources, , drop = FALSE]
  with_parts(fit, sources, weights, owners = sources, has_trend = trend_name %in% terms)
}

# The terms of the noise-free process, in plain words and named as by term_nodes().
signal_terms <- function(fit) {
  if (!has_one_b_each(fit$kernel) || is.null(fit$model$output_column)) {
    fail(
      "This fit cannot be taken apart, since not every term has one coregionalization kernel.",
      hint = "Fit it with `coregp()`, and give `kernel` as a list of terms."
    )
  }
  names <- term_names(fit)
  names[!names(names) %in% noise_terms(fit)]
}

has_one_b_each <- function(node) {
  if (!declares(node, "multiplies")) {
    is_whole <- length(node$parts) > 0 && all(vapply(node$parts, has_one_b_each, NA))
    return(is_whole || declares(node, "mixes_outputs"))
  }
  with_b <- Filter(function(part) has_node(part, "mixes_outputs"), node$parts)
  length(with_b) == 1 && has_one_b_each(with_b[[1]])
}

# The user's `terms`, as with_terms() takes them.
check_terms <- function(terms, fit) {
  if (!is.character(terms) || length(terms) == 0) {
    fail("`terms` must name one or more terms, not be %s.", described(terms))
  }
  known <- signal_terms(fit)
  all <- term_names(fit)
  noise <- intersect(terms, setdiff(c(all, names(all)), c(known, names(known))))
  if (length(noise) > 0) {
    fail("Term %s is noise, and no part of the latent process.", quoted(noise[1]))
  }
  choices <- unname(c(known, trend_name, names(known)))
  match_names(terms, unique(choices), "term", "terms")
  unique(c(names(known), trend_name, names(known))[choices %in% terms])
}

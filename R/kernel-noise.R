# Signal and noise. White noise is noise only as a term of its own over all the inputs: a nugget,
# which belongs to a sample and not to the process. On some inputs, or in a product with another
# input kernel, it is signal. mark_noise() decides that once, and all other code reads the flag.

# Sets `is_noise` on each leaf of an input kernel, whose inputs are called `names`.
mark_noise <- function(kernel, names) {
  visit <- function(node, columns, is_summand) {
    if (declares(node, "selects_columns")) {
      columns <- resolve_columns(node$columns, columns, names)
    }
    if (length(node$parts) == 0) {
      node$is_noise <- is_summand && is_white_on(node, columns, seq_along(names))
    }
    is_summand <- is_summand && (declares(node, "adds") || length(node$parts) == 1)
    node$parts <- lapply(node$parts, visit, columns, is_summand)
    node
  }
  visit(kernel, seq_along(names), TRUE)
}

# Whether a leaf that reads `columns` is independent between any two values of `inputs`.
is_white_on <- function(node, columns, inputs) {
  declares(node, "is_white") && all(inputs %in% columns)
}

# Whether a node is all noise: a sum if every part is, and a product if any factor is.
is_noise <- function(node) {
  parts <- vapply(node$parts, is_noise, NA)
  isTRUE(node$is_noise) || if (declares(node, "adds")) all(parts) else any(parts)
}

has_noise <- function(node) any(vapply(all_nodes(node), is_noise, NA))

# The names of a fit's terms that are noise, as term_nodes() gives them.
noise_terms <- function(fit) {
  visit <- function(node) {
    if (is_noise(node)) names(term_nodes(node)) else unlist(lapply(node$parts, visit))
  }
  as.character(visit(fit$kernel))
}

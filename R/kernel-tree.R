# A kernel is a tree of plain lists:
#   type    its name in `kernel_types`
#   values  its own parameters, by name
#   given   the names of those that the user set
#   held    the names of those that a fit must not change, if any
#   times   for a value given as a difftime, which of its entries are in seconds
#   parts   the kernels inside it
#   columns for a selection, a delay and a rotation
# coregp() adds `labels`, the names of the values in coef(); `groups`, the length scale that each
# column uses; `is_noise` (see R/kernel-noise.R); and `relative_sd`, `rules`, and the `properties`
# that those add to its parameters' descriptions (see R/fit-default_term.R). auto_coregp() sets
# `shares_scale` for one length scale with no given value.

new_kernel <- function(type, values = list(), given = character(), parts = list(), ...) {
  depth <- 1L
  for (part in parts) {
    depth <- max(depth, .subset2(part, "depth") + 1L)
  }
  kernel <- list(
    type = type,
    values = values,
    given = given,
    parts = parts,
    ...,
    depth = depth,
    format_version = format_version
  )
  if (depth > limits$depth) {
    fail(
      "Kernels can be nested at most %d deep.",
      limits$depth,
      hint = "Give `sum_kernel()` or `product_kernel()` all the parts at once."
    )
  }
  class(kernel) <- c("coregp_kernel", "gaussianprocesses_kernel")
  kernel
}

# Makes a leaf from the arguments of the constructor that calls this.
new_leaf <- function(type, frame = parent.frame()) {
  parameters <- kernel_types[[type]]$parameters
  names <- names(parameters)
  given <- names[!vapply(names, function(name) eval(call("missing", as.name(name)), frame), NA)]
  values <- mget(names, frame)
  times <- list()
  for (name in names) {
    value <- values[[name]]
    own <- parameters[[name]]
    if (own$is_length) {
      times[[name]] <- is_duration(value)
      value <- in_seconds(value)
    }
    values[[name]] <- c(check_numbers(value, name, own$sign, single = !isTRUE(own$is_per_column)))
  }
  leaf <- new_kernel(type, values, given, times = times)
  held <- intersect(given, parameters_with(leaf, "is_held_if_given"))
  leaf$held <- if (length(held) > 0) held
  leaf
}

is_duration <- function(x) {
  if (is.list(x)) vapply(x, inherits, NA, "difftime") else rep(inherits(x, "difftime"), length(x))
}

in_seconds <- function(x) {
  if (is.list(x) && all(lengths(x) == 1) && !is.data.frame(x)) {
    return(unlist(lapply(x, in_seconds)))
  }
  if (inherits(x, "difftime")) rlang::set_names(as.double(x, units = "secs"), names(x)) else x
}

is_kernel <- function(x) inherits(x, "coregp_kernel")

check_kernel <- function(kernel, name = "kernel") {
  if (!is_kernel(kernel) || !is.list(kernel)) {
    fail(
      "`%s` must be a kernel, not %s.",
      name,
      described(kernel),
      hint = "Call a constructor, as in `matern32_kernel()`."
    )
  }
  check_format(kernel, "kernel")
}

# The same, with a look at every node.
check_whole_kernel <- function(kernel, name = "kernel") {
  visit <- function(node, depth) {
    check_node(node, depth)
    for (part in node$parts) {
      visit(part, depth + 1L)
    }
  }
  kernel <- check_kernel(kernel, name)
  visit(kernel, 1L)
  kernel
}

# Guards against a node that was edited by hand.
check_node <- function(node, depth) {
  node <- if (is.list(node)) unclass(node)
  is_sound <- length(node$values) + length(node$parts) > 0 &&
    rlang::is_string(node$type) &&
    node$type %in% names(kernel_types) &&
    is.list(node$parts) &&
    depth <= limits$depth &&
    has_declared_values(node)
  if (!is_sound) {
    fail("The kernel is damaged.", hint = "Build it again with the constructors.")
  }
  for (own in declares(node, "parameters")) {
    value <- node$values[[own$kind]]
    if (!isTRUE(own$is_loading) || length(value) > 0) check_numbers(value, own$kind, own$sign)
  }
}

has_declared_values <- function(node) {
  values <- node$values
  identical(as.character(names(values)), as.character(names(declares(node, "parameters")))) &&
    all(vapply(values[parameters_with(node, "is_loading")], is.matrix, NA)) &&
    length(unique(vapply(values[parameters_with(node, "is_per_output")], NROW, 1L))) <= 1
}

# The nodes of a kernel or of a compiled spec, parents first.
all_nodes <- function(node) {
  nodes <- list(node)
  for (part in .subset2(node, "parts")) {
    nodes <- c(nodes, all_nodes(part))
  }
  nodes
}

# Applies `change` to each node, children first.
map_nodes <- function(node, change) {
  node$parts <- lapply(node$parts, map_nodes, change)
  change(node)
}

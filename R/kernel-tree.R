# A kernel is a tree of plain lists:
#   type    the name that C++ knows it by, or "select"
#   values  its own parameters, by name
#   given   the names of those that the user set
#   times   for a value given as a difftime, which of its entries are in seconds
#   parts   the kernels inside it
#   columns for "select" and "delay"
# coregp() adds `labels`, the names of the values in coef(), and `groups`, the length scale that
# each column uses. auto_coregp() sets `shares_scale` for one length scale with no given value.

radial_values <- c("variance", "length_scale")

# The values of each type, in the order that C++ reads them.
kernel_types <- list(
  rbf = radial_values,
  matern12 = radial_values,
  matern32 = radial_values,
  matern52 = radial_values,
  spherical = radial_values,
  rational_quadratic = c(radial_values, "alpha"),
  periodic = c(radial_values, "period"),
  cosine = c("variance", "period"),
  linear = "variance",
  constant = "variance",
  white_noise = "variance",
  coregionalization = c("W", "kappa"),
  delay = "delays",
  sum = NULL,
  product = NULL,
  select = NULL
)

# Those of scaled distance, from the roughest.
radial_types <- c("matern12", "spherical", "matern32", "matern52", "rational_quadratic", "rbf")

kernel_parameter_descriptions <- list(
  variance = describe_parameter("variance", "variance"),
  length_scale = describe_parameter("length_scale", is_length = TRUE),
  alpha = describe_parameter("alpha", bounds = c(1e-3, 1e5), is_shape = TRUE),
  period = describe_parameter("period", is_length = TRUE),
  W = describe_parameter("W", "real"),
  kappa = describe_parameter("kappa", "variance", "non-negative"),
  delays = describe_parameter("delays", "real", is_length = TRUE)
)

value_signs <- vapply(kernel_parameter_descriptions, function(own) own$sign, "")

new_kernel <- function(type, values = list(), given = character(), parts = list(), ...) {
  kernel <- list(
    type = type,
    values = values,
    given = given,
    parts = parts,
    ...,
    depth = 1L + max(0L, vapply(parts, function(part) part$depth, 1L)),
    format_version = format_version
  )
  if (kernel$depth > limits$depth) {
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
  names <- kernel_types[[type]]
  given <- names[!vapply(names, function(name) eval(call("missing", as.name(name)), frame), NA)]
  values <- mget(names, frame)
  times <- list()
  for (name in names) {
    value <- values[[name]]
    if (name == "period" || (name == "length_scale" && type != "periodic")) {
      times[[name]] <- is_duration(value)
      value <- in_seconds(value)
    }
    values[[name]] <- c(check_numbers(value, name, "positive", single = name != "length_scale"))
  }
  new_kernel(type, values, given, times = times)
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

# Guards against a node that was edited by hand.
check_node <- function(node, depth) {
  is_sound <- is.list(node) &&
    rlang::is_string(node$type) &&
    node$type %in% names(kernel_types) &&
    identical(as.character(names(node$values)), as.character(kernel_types[[node$type]])) &&
    is.list(node$parts) &&
    depth <= limits$depth
  if (!is_sound) {
    fail("The kernel is damaged.", hint = "Build it again with the constructors.")
  }
  for (name in names(node$values)) {
    value <- node$values[[name]]
    if (name != "W" || length(value) > 0) check_numbers(value, name, value_signs[[name]])
  }
}

# The nodes of a kernel or of a compiled spec, parents first.
all_nodes <- function(node) {
  c(list(node), unlist(lapply(node$parts, all_nodes), recursive = FALSE))
}

nodes_of_type <- function(node, types) {
  Filter(function(part) part$type %in% types, all_nodes(node))
}

has_type <- function(node, types) {
  node$type %in% types || any(vapply(node$parts, has_type, NA, types))
}

# Applies `change` to each node, children first.
map_nodes <- function(node, change) {
  node$parts <- lapply(node$parts, map_nodes, change)
  change(node)
}

# What R knows of each type of kernel; src/kernels has the formulas. Each R/kernel-type-*.R adds its
# descriptions here, under the name that C++ knows the type by. Other code asks the description, and
# never tests a type's name.
kernel_types <- list()

# `...` are the descriptions of its parameters, from describe_parameter(), in the order that C++
# reads them.
#
# An input kernel's first parameter is its variance. It may declare:
#   most_columns   how many columns it can take
#   roughness      for a kernel that decays with distance: 1 / (2 smoothness) for a Matern kernel,
#                  and so 0 for the smoothest. In a sum, rougher terms start with shorter lengths.
#   has_corner     whether its slope jumps at distance zero
#   is_cycle       whether it is a wave, whose envelope must last for some periods
#   is_white       whether it only asks if two points are equal
#   reads_values   whether the columns' values matter as numbers
#   mean_variance  its mean variance over the data at `variance` 1, as a function of the columns'
#                  mean squares
# `roughness` and `has_corner` may be functions of the list of its values. For `has_corner`, a
# value that is being estimated is NA.
#
# The other kernels declare what they do with their parts or the outputs:
#   adds, multiplies, selects_columns, shifts_input, rotates_inputs, warps_time, mixes_outputs
#   dimensions     a function of its values, for the sizes that they imply
#   formula        a function of its node and its parts' texts, for kernel_formula()
describe_kernel <- function(
  ...,
  most_columns = Inf,
  roughness = NULL,
  has_corner = FALSE,
  is_cycle = FALSE,
  is_white = FALSE,
  reads_values = TRUE,
  mean_variance = function(mean_squares) 1,
  adds = FALSE,
  multiplies = FALSE,
  selects_columns = FALSE,
  shifts_input = FALSE,
  rotates_inputs = FALSE,
  warps_time = FALSE,
  mixes_outputs = FALSE,
  dimensions = function(values) list(),
  formula = function(node, parts) node$type
) {
  description <- mget(setdiff(names(formals()), "..."))
  description$kinds_with <- list()
  description$decays <- !is.null(roughness)
  description$parameters <- list(...)
  names(description$parameters) <- vapply(list(...), function(own) own$kind, "")
  for (own in description$parameters) {
    for (property in names(Filter(isTRUE, own))) {
      description$kinds_with[[property]] <- c(description$kinds_with[[property]], own$kind)
    }
  }
  description
}

# Beside the properties that describe_parameter() lists, a kernel's parameter may declare:
#   is_per_column     one value serves all columns, or there is one for each
#   is_per_output     it has a value for each output, or a row if it `is_loading`
#   is_relative       only differences between its values matter, so a fit holds the first
#   is_period         coregp() holds it if it is given
#   is_held_if_given  every fit does; in that kernel's table it then declares `is_held`
#   pools             a function of the sizes of the kernel's parameters, which sorts its values
#                     into sets that the prior draws together
#   is_hidden         coef() leaves it out
#   is_orientation    it is an angle or a ratio of rotated axes
#   keeps_start       if it is given, the search tries no other start for it
#   least_for_state_space   below this value, the kernel has no state-space form
#   adds_optima       the likelihood tends to have several optima in it
#   alternatives      a function that gives the values to probe; see R/fit-probes.R
# Its `start` and `unit` are functions of `inputs`, which input_scales() describes. Without a
# `start`, it starts from the value that it has; src/inference/start_variances.h shares out the
# variances. A shape has no `start`.
variance_parameter <- describe_parameter("variance", "variance")

# `stretch` is its size beside that of a Matern kernel with the same range.
length_scale_parameter <- function(stretch = 1) {
  describe_parameter(
    "length_scale",
    start = function(inputs) pmax.int(stretch * inputs$length, inputs$shortest),
    unit = function(inputs) inputs$diameter,
    is_length = TRUE,
    is_per_column = TRUE,
    adds_optima = TRUE,
    alternatives = function(value, inputs, is_thorough) {
      stretch * other_lengths(value / stretch, inputs, is_thorough)
    }
  )
}

period_parameter <- describe_parameter(
  "period",
  start = function(inputs) c(inputs$periods(), 1)[1],
  unit = function(inputs) max(inputs$extent, 1e-300, na.rm = TRUE),
  is_length = TRUE,
  is_period = TRUE,
  keeps_start = TRUE,
  adds_optima = TRUE,
  alternatives = other_periods
)

# Below, a node is one of a kernel or of its spec. This is asked so often that it pays to keep `$`
# from looking for a method.
declares <- function(node, property) kernel_types[[.subset2(node, "type")]][[property]]

# A property that may depend on the values of the node's parameters.
declares_at <- function(node, property, values) {
  declared <- declares(node, property)
  if (is.function(declared)) declared(values) else declared
}

# The names of the node's parameters that have a property, or NULL.
parameters_with <- function(node, property) declares(node, "kinds_with")[[property]]

is_input_kernel <- function(node) length(node$parts) == 0 && !declares(node, "mixes_outputs")

nodes_with <- function(node, property) {
  found <- if (declares(node, property)) list(node) else list()
  for (part in node$parts) {
    found <- c(found, nodes_with(part, property))
  }
  found
}

has_node <- function(node, property) {
  for (part in node$parts) {
    if (has_node(part, property)) {
      return(TRUE)
    }
  }
  declares(node, property)
}

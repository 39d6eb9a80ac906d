# Geometric anisotropy: the node that `anisotropy` puts around a model's kernel. The kernels inside
# see turned coordinates, in which a length scale is that along the first axis.

rotation_kernel <- function(kernel, columns) {
  type <- c("rotation2", "rotation3")[length(columns) - 1L]
  values <- lapply(kernel_types[[type]]$parameters, function(own) as.double(own$role == "positive"))
  rotation <- new_kernel(type, values, parts = list(kernel), columns = columns)
  rotation$labels <- names(values)
  rotation
}

# Directions repeat every 180 degrees, so this prior is nearly flat over them all.
azimuth_parameter <- describe_parameter(
  "angle",
  "real",
  start = function(inputs) 90,
  prior = c(-1, 3),
  is_orientation = TRUE
)

# The height of the data beside their breadth. In a thin layer, both the tilt of the axes and the
# vertical length scale are likely to be that small.
thickness <- function(inputs) {
  min(inputs$extent[3] / max(inputs$extent[1:2], 0, na.rm = TRUE), 1, na.rm = TRUE)
}

tilt_parameter <- function(kind) {
  describe_parameter(
    kind,
    "real",
    unit = function(inputs) atan(thickness(inputs)) * 180 / pi,
    prior = c(-3, 3),
    is_orientation = TRUE
  )
}

ratio_parameter <- function(kind, start = function(inputs) 1, prior = c(1 / 4, 4)) {
  describe_parameter(
    kind,
    bounds = c(1e-3, 1e3),
    start = start,
    prior = prior,
    is_orientation = TRUE
  )
}

describe_rotation <- function(...) {
  describe_kernel(
    ...,
    rotates_inputs = TRUE,
    formula = function(node, parts) sprintf("rotated(%s)", parts)
  )
}

kernel_types$rotation2 <- describe_rotation(azimuth_parameter, ratio_parameter("ratio"))

kernel_types$rotation3 <- describe_rotation(
  azimuth_parameter,
  tilt_parameter("dip"),
  tilt_parameter("roll"),
  ratio_parameter("ratio"),
  ratio_parameter("ratio2", thickness, c(1 / 10, 10))
)

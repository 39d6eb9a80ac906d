# coregp(anisotropy = ): the coordinates that turn, and the one way to state their axes.

# Marks the coordinates among the `axes` as `is_rotated`. Plain inputs are joined into one axis, so
# that they share a length scale. `time` names the inputs that are times.
with_rotated_axis <- function(axes, anisotropy, time) {
  if (is.null(anisotropy) || isFALSE(anisotropy)) {
    return(axes)
  }
  chosen <- if (is.character(anisotropy)) {
    match_names(unique(anisotropy), axis_field(axes, "name"), "input", "anisotropy")
  } else {
    check_flag(anisotropy, "anisotropy")
    rotatable_axes(axes, time)
  }
  kinds <- axis_field(axes[chosen], "kind")
  if (identical(kinds, "plane")) {
    axes[[chosen]]$is_rotated <- TRUE
    return(axes)
  }
  names <- axis_field(axes[chosen], "name")
  if (!length(chosen) %in% 2:3 || any(kinds != "number" | names %in% time)) {
    fail(
      "`anisotropy` needs two or three coordinates on a plane or in space.",
      hint = if ("sphere" %in% axis_field(axes, "kind")) {
        "Project longitude and latitude first, as `sf::st_transform()` does."
      } else {
        "Name the inputs that point east, north and up, as in `anisotropy = c(\"x\", \"y\")`."
      }
    )
  }
  units <- unique(lapply(axes[chosen], function(axis) axis$unit))
  if (length(units) > 1) {
    fail("With `anisotropy`, the inputs %s must be in one unit.", listed(names))
  }
  axes[[chosen[1]]] <- list(
    name = paste(names, collapse = ","),
    inputs = names,
    kind = "plane",
    width = length(names),
    unit = units[[1]],
    is_rotated = TRUE
  )
  with_axis_columns(axes[-chosen[-1]])
}

# The positions of the axes that are coordinates: sf points; or the inputs named as coordinates are,
# with any `z`; or all the numbers.
rotatable_axes <- function(axes, time) {
  kinds <- axis_field(axes, "kind")
  if (any(kinds %in% c("plane", "sphere"))) {
    return(which(kinds %in% c("plane", "sphere")))
  }
  names <- axis_field(axes, "name")
  numbers <- which(kinds == "number" & !names %in% time)
  pair <- coordinate_pair(names[numbers])
  numbers[if (is.null(pair)) TRUE else union(pair, which(has_word(as_words(names[numbers]), "z")))]
}

# Whether the data look like a map, on which auto_coregp() should try rotated axes.
is_on_plane <- function(axes) {
  "plane" %in% axis_field(axes, "kind") || !is.null(coordinate_pair(axis_field(axes, "name")))
}

rotated_axis <- function(frame) Find(function(axis) isTRUE(axis$is_rotated), frame$axes)

with_rotation <- function(kernel, frame) {
  axis <- rotated_axis(frame)
  if (is.null(axis)) kernel else rotation_kernel(kernel, axis$columns)
}

# Many values give one ellipse. The search moves freely among them, and its `result` is then put in
# the form that has the longest axis first. Held values or a user's prior may rule that form out.
in_standard_axes <- function(result, spec, is_free, job) {
  if (!declares(spec, "rotates_inputs")) {
    return(result)
  }
  own <- own_indices(spec)
  standard <- standard_axes(result$values[own], length(spec$columns))
  if (!any(is_free[own]) || isTRUE(all.equal(standard$values, result$values[own]))) {
    return(result)
  }
  values <- replace(result$values, own, standard$values)
  for (leaf in nodes_with(spec, "decays")) {
    scales <- parameter_indices(leaf)[[parameters_with(leaf, "is_per_column")]]
    turned <- scales[unique(leaf$scale_of_column[leaf$columns %in% spec$columns])]
    values[turned] <- standard$stretch * values[turned]
  }
  again <- job$search(list(ifelse(is_free, values, result$values)), is_free)
  again$evaluations <- again$evaluations + result$evaluations
  # The default priors are meant for the standard form, so only a user's can speak against it.
  height <- function(found) {
    found$value + if (length(found$posterior$ranges) > 0) found$posterior$log_prior else 0
  }
  if (height(again) > height(result) - 3) again else result
}

# The `values` of a rotation whose axes are in order of length and whose first angle is from 0 to
# 180, and the factor by which that must `stretch` a length scale.
standard_axes <- function(values, n_axes) {
  rotation <- set_kernel_values(rotation_kernel(linear_kernel(), seq_len(n_axes)), c(values, 1))
  # A'A, whose eigenvectors are the axes.
  spectrum <- eigen(evaluate_kernel(rotation, diag(n_axes)), symmetric = TRUE)
  lengths <- 1 / sqrt(rev(spectrum$values))
  major <- spectrum$vectors[, n_axes]
  major <- if (major[1] < 0) -major else major
  angles <- atan2(major[1], major[2])
  if (n_axes == 3) {
    dip <- atan2(major[3], sqrt(sum(major[1:2]^2)))
    level <- c(-cos(angles), sin(angles), 0)
    upward <- c(-sin(dip) * c(sin(angles), cos(angles)), cos(dip))
    second <- spectrum$vectors[, 2]
    angles <- c(angles, dip, atan(sum(second * upward) / sum(second * level)))
  }
  list(values = c(angles * 180 / pi, lengths[-1] / lengths[1]), stretch = lengths[1])
}

# The inputs of coregp(), as numeric columns.
#
# An axis is what has one length scale: an input, or a set of coordinates. It holds
#   name, inputs (their names in the formula), columns (of x), their roles, unit, and
#   kind   "number", "date", "time", "duration", "plane", "sphere" or "factor"
#   origin the value that a date or time is counted from
# and perhaps `crs`, `to_degrees` (see data-sphere.R), `scale` and `is_ignored` (see
# data-rescale.R), `is_rotated` (see fit-anisotropy.R), and `is_height` for the Z of points on the
# sphere.

seconds_in <- c(secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800)

input_values <- function(frame, data, argument) {
  env <- environment(frame$formula)
  lapply(frame$inputs, evaluate_column, data, env, argument, frame$variables)
}

# The columns of `data` that the inputs are made from.
input_variables <- function(frame, data) .subset(data, names_in_inputs(frame))

names_in_inputs <- function(frame) {
  names <- all.vars(as.expression(frame$inputs))
  names[names %in% frame$variables]
}

input_kind <- function(x) {
  if (inherits(x, "sfc")) {
    return(if (isTRUE(sf::st_is_longlat(x))) "sphere" else "plane")
  }
  if (is_text(x) && !all(is.na(x))) {
    return("factor")
  }
  c("date", "time", "duration", "number")[match(TRUE, inherits(x, time_classes, TRUE) > 0, 4L)]
}

# `makes_factor` marks the inputs that the formula turns into factors.
new_axes <- function(values, lonlat, makes_factor) {
  axes <- unname(Map(new_axis, values, names(values), makes_factor))
  if (lonlat && !"sphere" %in% axis_field(axes, "kind")) {
    axes <- with_sphere(axes, values)
  }
  # Heights above the sphere have a length scale of their own.
  for (own in Filter(function(axis) has_heights(axis, values), axes)) {
    name <- utils::tail(make.unique(c(names(values), axis_field(axes, "name"), "Z")), 1)
    height <- list(unit = if (!is.na(own$crs)) "m", is_height = TRUE, points = own$name)
    axes <- c(axes, list(c(new_axis(numeric(), name), height)))
  }
  with_axis_columns(axes)
}

with_axis_columns <- function(axes) {
  used <- 0L
  lapply(axes, function(axis) {
    axis$columns <- used + seq_len(axis$width)
    used <<- used + axis$width
    axis
  })
}

# Many formats give every point the height 0.
has_heights <- function(axis, values) {
  if (axis$kind != "sphere" || is.null(axis$crs)) {
    return(FALSE)
  }
  coordinates <- point_coordinates(values[[axis$name]], axis$name)
  ncol(coordinates) == 3 && !isTRUE(stats::sd(coordinates[, 3], na.rm = TRUE) == 0)
}

new_axis <- function(x, name, makes_factor = FALSE) {
  kind <- input_kind(x)
  axis <- list(name = name, inputs = name, kind = kind, width = 1L)
  if (inherits(x, "sfc")) {
    axis$crs <- sf::st_crs(x)
    axis$width <- if (kind == "sphere") 3L else ncol(point_coordinates(x, name))
    axis$unit <- if (kind == "sphere") {
      "km"
    } else {
      crs_unit(axis$crs)
    }
    if (kind == "sphere") {
      axis$to_degrees <- rep(c(stats::na.omit(degrees_in[axis$crs$units_gdal]), 1)[[1]], 2)
    }
  } else if (kind == "factor") {
    axis$levels <- factor_levels(x, name, makes_factor)
  } else if (inherits(x, "units")) {
    axis$unit <- unit_name(x)
  } else if (kind != "number") {
    axis$unit <- switch(kind, date = "days", time = "secs", duration = units(x))
    if (kind != "duration") axis$origin <- suppressWarnings(min(as.double(x), na.rm = TRUE))
  }
  axis
}

crs_unit <- function(crs) if (!is.na(crs) && !is.null(crs$units)) unit_name(crs$ud_unit)

# A matrix of coordinates, which can stand for sf points as an input.
as_bare_points <- function(xy, crs) structure(xy, points_in = crs)

are_bare_points <- function(x) !is.null(attr(x, "points_in"))

point_coordinates <- function(x, name) {
  if (are_bare_points(x)) {
    return(`attr<-`(x, "points_in", NULL))
  }
  if (length(x) == 0) {
    return(matrix(0, 0, 2))
  }
  if (!inherits(x, "sfc_POINT")) {
    bad <- which(sf::st_geometry_type(x) != "POINT" & !sf::st_is_empty(x))
    fail(
      "%s must hold points, but row %d is a %s.",
      quoted(name),
      bad[1],
      as.character(sf::st_geometry_type(x[bad[1]])),
      hint = "Take points with `sf::st_centroid()`."
    )
  }
  coordinates <- sf::st_coordinates(x)
  unname(coordinates[, intersect(c("X", "Y", "Z"), colnames(coordinates)), drop = FALSE])
}

# The numeric columns of all axes, with NA where an input is missing.
input_matrix <- function(axes, values) {
  do.call(
    cbind,
    lapply(axes, function(axis) {
      x <- axis_matrix(axis, values[axis$inputs])
      # A duration is read in its axis's unit already.
      if (!is.null(axis$scale) && axis$kind != "duration") {
        x <- axis$scale * x
      }
      if (isTRUE(axis$is_ignored)) abs(0 * x) else x
    })
  )
}

input_label <- function(name) paste("Input", quoted(name))

axis_matrix <- function(axis, values) {
  if (isTRUE(axis$is_height)) {
    return(axis_coordinates(values[[1]], axis$points, 3L)[, 3, drop = FALSE])
  }
  x <- if (is.null(axis$crs)) {
    do.call(
      cbind,
      lapply(seq_along(values), function(k) axis_numbers(values[[k]], axis$inputs[k], axis))
    )
  } else {
    points <- check_crs(values[[1]], axis$crs, input_label(axis$inputs))
    axis_coordinates(points, axis$name, if (axis$kind == "plane") axis$width)
  }
  if (axis$kind != "sphere") {
    return(x)
  }
  to_degrees <- axis$to_degrees %||% c(1, 1)
  on_sphere(to_degrees[1] * x[, 1], to_degrees[2] * x[, 2], rep_len(input_label(axis$inputs), 2))
}

# The coordinates of points, which must have `width` of them unless that is NULL.
axis_coordinates <- function(points, name, width, label = input_label(name)) {
  x <- check_finite(point_coordinates(points, name), label)
  if (is.null(width) || ncol(x) == width) {
    return(x)
  }
  if (!all(is.na(x))) {
    fail(
      "%s must have %d coordinates, as in the fit.",
      label,
      width,
      hint = "`sf::st_zm()` drops Z, from new points or from the data to fit."
    )
  }
  matrix(NA_real_, nrow(x), width)
}

check_crs <- function(x, crs, label) {
  own <- if (inherits(x, "sfc")) sf::st_crs(x) else attr(x, "points_in")
  if (is.null(own) || own != crs) {
    fail(
      "%s must be sf points in the CRS of the fit, %s, not %s.",
      label,
      format(crs),
      if (is.null(own)) described(x) else format(own),
      hint = "Convert them with `sf::st_transform()`."
    )
  }
  x
}

axis_numbers <- function(x, name, axis, label = input_label(name)) {
  if (axis$kind == "factor") {
    return(level_numbers(x, axis))
  }
  kind <- input_kind(x)
  if (kind == "factor") {
    refuse_text(x, label)
  }
  expected <- if (axis$kind %in% c("sphere", "plane")) "number" else axis$kind
  if (kind != expected && !all(is.na(x))) {
    classes <- c(number = "numeric", date = "a Date", time = "a POSIXct", duration = "a difftime")
    fail("%s must be %s, as in the fit, not a %s.", label, classes[[expected]], class(x)[1])
  }
  if (NCOL(x) > 1) {
    fail("%s has several columns.", label, hint = "Terms such as `poly()` belong in `mean`.")
  }
  x <- if (kind == "duration") {
    as.double(x) * unit_ratio(units(x), axis$unit)
  } else {
    check_numeric_column(x, label)
  }
  check_finite(x, label) - (axis$origin %||% 0)
}

# A length along an axis, for people: times get a unit that suits `size`.
format_length <- function(value, axis, size = value[1]) {
  unit <- axis$unit
  if (isTRUE(axis$kind == "time")) {
    unit <- names(seconds_in)[max(1, findInterval(abs(size), c(0, 120, 7200, 172800)))]
    value <- value / seconds_in[[unit]]
  }
  trimws(paste(format_each(value), unit))
}

# The inputs of coregp(), as numeric columns.
#
# An axis is what has one length scale: an input, or a set of coordinates. It holds
#   name, inputs (their names in the formula), columns (of x), their roles, unit, and
#   kind   "number", "date", "time", "duration", "plane" or "sphere"
#   origin the value that a date or time is counted from

# The mean radius of the Earth, in km.
earth_radius <- 6371.0088

# Of longitude and latitude. Some global grids run a little past 360.
largest_degrees <- c(390, 90)

seconds_in <- c(secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800)

input_values <- function(frame, data, argument) {
  env <- environment(frame$formula)
  lapply(frame$inputs, evaluate_column, data, env, argument, frame$variables)
}

# The columns of `data` that the inputs are made from.
input_variables <- function(frame, data) {
  as.list(data)[intersect(unlist(lapply(frame$inputs, all.vars)), frame$variables)]
}

input_kind <- function(x, name) {
  if (inherits(x, "sfc")) {
    return(if (isTRUE(sf::st_is_longlat(x))) "sphere" else "plane")
  }
  if ((is.character(x) || is.factor(x)) && !all(is.na(x))) {
    refuse_text(
      x,
      paste("Input", quoted(name)),
      "Inputs are continuous. Put a factor in `mean` instead."
    )
  }
  kinds <- c(Date = "date", POSIXt = "time", difftime = "duration")
  c(kinds[inherits(x, names(kinds), which = TRUE) > 0], "number")[[1]]
}

new_axes <- function(values, lonlat) {
  axes <- unname(Map(new_axis, values, names(values)))
  kinds <- axis_field(axes, "kind")
  if (lonlat && !"sphere" %in% kinds) {
    if (kinds[1] == "plane" && is.na(axes[[1]]$crs)) {
      axes[[1]][c("kind", "unit", "width")] <- list("sphere", "km", 3L)
    } else if (identical(kinds[1:2], c("number", "number"))) {
      pair <- check_lonlat_order(names(values)[1:2])
      sphere <- list(
        name = paste(pair, collapse = ","),
        inputs = pair,
        kind = "sphere",
        unit = "km",
        width = 3L
      )
      axes <- c(list(sphere), axes[-(1:2)])
    } else {
      fail("With `lonlat = TRUE`, the first two inputs must be degrees of longitude and latitude.")
    }
  }
  used <- 0L
  lapply(axes, function(axis) {
    axis$columns <- used + seq_len(axis$width)
    used <<- used + axis$width
    axis
  })
}

check_lonlat_order <- function(pair) {
  is_lon <- grepl("longitude|(^|[^a-z])(lon|long|lng)($|[^a-z])", tolower(pair))
  is_lat <- grepl("latitude|(^|[^a-z])lat($|[^a-z])", tolower(pair))
  if ((is_lat[1] && !is_lon[1]) || (is_lon[2] && !is_lat[2])) {
    fail(
      "With `lonlat = TRUE`, longitude comes first and latitude second, but the inputs are %s.",
      listed(pair),
      hint = "Reorder them in `formula`."
    )
  }
  pair
}

new_axis <- function(x, name) {
  kind <- input_kind(x, name)
  axis <- list(name = name, inputs = name, kind = kind, width = 1L)
  if (inherits(x, "sfc")) {
    axis$crs <- sf::st_crs(x)
    axis$width <- if (kind == "sphere") 3L else ncol(point_coordinates(x, name))
    axis$unit <- if (kind == "sphere") {
      "km"
    } else if (!is.na(axis$crs)) {
      axis$crs$units
    }
  } else if (inherits(x, "units")) {
    axis$unit <- unit_name(x)
  } else if (kind != "number") {
    axis$unit <- switch(kind, date = "days", time = "secs", duration = units(x))
    if (kind != "duration") axis$origin <- suppressWarnings(min(as.double(x), na.rm = TRUE))
  }
  axis
}

point_coordinates <- function(x, name) {
  bad <- if (!inherits(x, "sfc_POINT")) {
    which(sf::st_geometry_type(x) != "POINT" & !sf::st_is_empty(x))
  }
  if (length(bad) > 0) {
    fail(
      "%s must hold points, but row %d is a %s.",
      quoted(name),
      bad[1],
      as.character(sf::st_geometry_type(x[bad[1]])),
      hint = "Take points with `sf::st_centroid()`."
    )
  }
  if (length(x) == 0) {
    return(matrix(0, 0, 2))
  }
  coordinates <- sf::st_coordinates(sf::st_cast(x, "POINT"))
  unname(coordinates[, intersect(c("X", "Y", "Z"), colnames(coordinates)), drop = FALSE])
}

# The numeric columns of all axes, with NA where an input is missing.
input_matrix <- function(axes, values) {
  do.call(cbind, lapply(axes, function(axis) axis_matrix(axis, values[axis$inputs])))
}

axis_matrix <- function(axis, values) {
  label <- paste("Input", quoted(axis$inputs))
  if (!is.null(axis$crs)) {
    x <- check_finite(point_coordinates(check_crs(values[[1]], axis$crs, label), axis$name), label)
    if (axis$kind == "plane" && nrow(x) > 0 && ncol(x) != axis$width) {
      fail("%s must have %d coordinates, as in the fit.", label, axis$width)
    }
    return(if (axis$kind == "sphere") on_sphere(x[, 1], x[, 2], c(label, label)) else x)
  }
  columns <- Map(axis_numbers, values, axis$inputs, list(axis))
  if (axis$kind == "sphere") on_sphere(columns[[1]], columns[[2]], label) else matrix(columns[[1]])
}

check_crs <- function(x, crs, label) {
  if (!inherits(x, "sfc") || sf::st_crs(x) != crs) {
    fail(
      "%s must be sf points in the CRS of the fit, %s, not %s.",
      label,
      format(crs),
      if (inherits(x, "sfc")) format(sf::st_crs(x)) else described(x),
      hint = "Convert them with `sf::st_transform()`."
    )
  }
  x
}

axis_numbers <- function(x, name, axis) {
  label <- paste("Input", quoted(name))
  kind <- input_kind(x, name)
  expected <- if (axis$kind == "sphere") "number" else axis$kind
  if (kind != expected && !all(is.na(x))) {
    classes <- c(number = "numeric", date = "a Date", time = "a POSIXct", duration = "a difftime")
    fail("%s must be %s, as in the fit, not a %s.", label, classes[[expected]], class(x)[1])
  }
  if (NCOL(x) > 1) {
    fail("%s has several columns.", label, hint = "Terms such as `poly()` belong in `mean`.")
  }
  x <- if (kind == "duration") as.double(x, units = axis$unit) else check_numeric_column(x, label)
  check_finite(x, label) - (axis$origin %||% 0)
}

# Points in space, so that distances are chords: every kernel is then valid on the sphere.
on_sphere <- function(lon, lat, labels) {
  for (k in 1:2) {
    degrees <- if (k == 1) lon else lat
    bad <- which(abs(degrees) > largest_degrees[k])
    if (length(bad) > 0) {
      fail(
        "%s has the value %s in row %d, which is not a %s in degrees.",
        labels[k],
        quoted(degrees[bad[1]]),
        bad[1],
        c("longitude", "latitude")[k],
        hint = "Longitude comes first, then latitude."
      )
    }
  }
  lon <- lon %% 360 / 180
  earth_radius *
    cbind(cospi(lat / 180) * cospi(lon), cospi(lat / 180) * sinpi(lon), sinpi(lat / 180))
}

looks_like_lonlat <- function(values) {
  length(values) >= 2 &&
    is.numeric(values[[1]]) &&
    is.numeric(values[[2]]) &&
    grepl("^(lon|long|lng|longitude)$", names(values)[1], ignore.case = TRUE) &&
    grepl("^(lat|latitude)$", names(values)[2], ignore.case = TRUE) &&
    all(
      abs(unclass(values[[1]])) <= largest_degrees[1],
      abs(unclass(values[[2]])) <= largest_degrees[2],
      na.rm = TRUE
    )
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

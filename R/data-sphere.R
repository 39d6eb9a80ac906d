# Longitude and latitude.

# The mean radius of the Earth, in km.
earth_radius <- 6371.0088

# Of longitude and latitude. Some global grids run a little past 360.
largest_degrees <- c(390, 90)

# The angular units that a CRS may have, as GDAL names them.
degrees_in <- c(degree = 1, grad = 0.9, radian = 180 / pi)

# Joins two of the `axes` into one on the sphere: those named as longitude and latitude, or else the
# first two. `values` are the inputs, and its `to_degrees` converts the two.
with_sphere <- function(axes, values) {
  kinds <- axis_field(axes, "kind")
  if (kinds[1] == "plane" && is.na(axes[[1]]$crs)) {
    axes[[1]][c("kind", "unit", "width")] <- list("sphere", "km", 3L)
    return(axes)
  }
  pair <- coordinate_pair(names(values), coordinate_names["degrees"]) %||% 1:2
  if (!identical(kinds[pair], c("number", "number"))) {
    fail("With `lonlat = TRUE`, the first two inputs must be degrees of longitude and latitude.")
  }
  names <- check_lonlat_order(names(values)[pair])
  axes[[min(pair)]] <- list(
    name = paste(names, collapse = ","),
    inputs = names,
    kind = "sphere",
    unit = "km",
    width = 3L,
    to_degrees = unname(mapply(degrees_per_unit, values[pair], names))
  )
  axes[-max(pair)]
}

degrees_per_unit <- function(x, name) {
  if (!inherits(x, "units")) {
    return(1)
  }
  ratio <- unit_ratio(unit_name(x), "degree", NA)
  if (is.na(ratio)) {
    fail("With `lonlat = TRUE`, input %s must be an angle, not in %s.", quoted(name), unit_name(x))
  }
  ratio
}

check_lonlat_order <- function(pair) {
  words <- as_words(pair)
  is_lon <- has_word(words, coordinate_names$degrees[1])
  is_lat <- has_word(words, coordinate_names$degrees[2])
  if ((is_lat[1] && !is_lon[1]) || (is_lon[2] && !is_lat[2])) {
    fail(
      "With `lonlat = TRUE`, longitude comes first and latitude second, but the inputs are %s.",
      listed(pair),
      hint = "Reorder them in `formula`."
    )
  }
  pair
}

# The names of the two inputs that look like longitude and latitude, or NULL.
lonlat_inputs <- function(values) {
  pair <- values[coordinate_pair(names(values), coordinate_names["degrees"])]
  is_angle <- function(x, most) {
    is.numeric(x) &&
      all(abs(as.double(x)) <= most, na.rm = TRUE) &&
      (!inherits(x, "units") || !is.na(unit_ratio(unit_name(x), "degree", NA)))
  }
  if (length(pair) == 2 && all(mapply(is_angle, pair, largest_degrees))) names(pair)
}

looks_like_lonlat <- function(values) !is.null(lonlat_inputs(values))

# Points in space, so that distances are chords: every kernel is then valid on the sphere.
on_sphere <- function(lon, lat, labels) {
  for (k in 1:2) {
    degrees <- if (k == 1) lon else lat
    bad <- which(abs(degrees) > largest_degrees[k] + 1e-9)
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

# The meridian to count longitudes eastward from, so that the data do not straddle it. It leaves
# them as they are, unless another brings them much closer together, as across the date line.
western_edge <- function(lon) {
  lon <- lon[!is.na(lon)]
  around <- sort(unique(lon %% 360))
  gaps <- diff(c(around, around[1] + 360))
  if (360 - max(gaps) >= 0.8 * diff(range(lon))) {
    return(mean(range(lon)) - 180)
  }
  middle <- (around[which.max(gaps)] + max(gaps) / 2) %% 360
  if (middle > 90) middle - 360 else middle
}

east_of <- function(lon, west) lon - 360 * floor((lon - west) / 360)

# An expression in which longitudes are counted from the western edge of those in `data`, so that
# 185 and -175 degrees are one place to a trend. `longitude` names a plain column of them.
with_one_meridian <- function(expression, data, longitude) {
  column <- function(x) if (is.name(x)) data[[as.character(x)]]
  if (is.name(expression) && as.character(expression) %in% longitude) {
    lon <- column(expression)
    return(if (rlang::is_bare_numeric(lon)) counted_from(expression, lon) else expression)
  }
  if (!is.call(expression) || rlang::is_call(expression, c("$", "@", "::", "function"))) {
    return(expression)
  }
  points <- if (rlang::is_call(expression, "st_coordinates", n = 1)) column(expression[[2]])
  if (inherits(points, "sfc_POINT") && isTRUE(sf::st_is_longlat(points))) {
    lon <- counted_from(quote(xy[, 1]), sf::st_coordinates(points)[, 1])
    return(bquote((function(xy) `[<-`(xy, , 1, .(lon)))(.(expression))))
  }
  as.call(c(expression[[1]], lapply(as.list(expression)[-1], with_one_meridian, data, longitude)))
}

# east_of() as an expression, since a formula is evaluated where the package's functions are unseen.
counted_from <- function(expression, lon) {
  do.call(substitute, list(body(east_of), list(lon = expression, west = western_edge(lon))))
}

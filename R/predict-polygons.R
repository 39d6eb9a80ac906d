# predict(average_by = polygons): each polygon is the group of the rows that lie in it.

is_polygons <- function(x) inherits(x, c("sf", "sfc", "SpatVector"))

predict_polygons <- function(fit, newdata, polygons, request) {
  polygons <- read_polygons(polygons)
  if (is.null(newdata)) {
    fail("Averages over polygons need `newdata`: a raster, or a grid of points that covers them.")
  }
  table <- read_new_rows(newdata, fit$frame, "newdata")
  members <- polygon_members(sf::st_geometry(polygons), row_places(fit, table, polygons))
  is_empty <- lengths(members) == 0
  if (all(is_empty)) {
    fail("No row or cell of `newdata` lies in any polygon of `average_by`.")
  }
  if (any(is_empty)) {
    caution(
      "No row or cell of `newdata` lies in %s, such as number %d, so the result is NA there.",
      counted(sum(is_empty), "polygon"),
      which(is_empty)[1],
      hint = "A cell counts where its centre is. Small polygons need a finer grid."
    )
  }
  rows <- unlist(members)
  averages <- predict_table(
    fit,
    new_table(take(table, rows), length(rows)),
    factor(rep(seq_along(members), lengths(members)), seq_along(members)),
    request
  )
  cells <- query_cells(length(members), NULL, unique(as.integer(averages$output)))
  key <- function(polygon, output) cell_key(polygon, output, length(fit$outputs))
  found <- match(
    key(cells$row, cells$output),
    key(as.integer(averages$group), as.integer(averages$output))
  )
  values <- take(as.list(averages)[intersect(result_columns[-1], names(averages))], found)
  names(polygons)[names(polygons) == "output"] <- "output.1"
  with_geometry(result_table(fit, lapply(polygons, identity), cells, values))
}

read_polygons <- function(polygons) {
  rlang::check_installed("sf", "to average over polygons.")
  polygons <- if (inherits(polygons, "sfc")) {
    sf::st_sf(polygon = seq_along(polygons), geometry = polygons)
  } else {
    sf::st_as_sf(polygons)
  }
  types <- as.character(sf::st_geometry_type(polygons))
  bad <- which(!types %in% c("POLYGON", "MULTIPOLYGON") & !sf::st_is_empty(polygons))
  if (length(bad) > 0) {
    fail("`average_by` must hold polygons, but row %d is a %s.", bad[1], types[bad[1]])
  }
  polygons
}

# A matrix of the rows' coordinates, which must be of the same kind as the polygons'.
row_places <- function(fit, table, polygons) {
  coordinates <- coordinate_inputs(fit)
  absent <- setdiff(coordinates$names, names(table))
  if (length(absent) > 0) {
    fail("`newdata` has no column %s.", listed(absent))
  }
  if (!is.null(coordinates$crs)) {
    check_same_crs(sf::st_crs(polygons), coordinates$crs, "`average_by`", "`sf::st_transform()`")
    points <- check_crs(table[[coordinates$names]], coordinates$crs, "`newdata`")
    return(point_coordinates(points, coordinates$names)[, 1:2, drop = FALSE])
  }
  if (!is.null(lonlat_names(fit)) && isFALSE(sf::st_is_longlat(polygons))) {
    fail("The fit is in longitude and latitude, but `average_by` is projected.")
  }
  table <- with_training_units(table[coordinates$names], fit, "newdata")
  do.call(cbind, Map(check_numeric_column, table, paste("Input", quoted(names(table)))))
}

# For each polygon, the rows of `xy` inside it. A point on a border between polygons belongs to the
# one just north-east of it, so that totals count it once.
polygon_members <- function(polygons, xy) {
  inside <- function(rows, shift) {
    points <- as_points(sweep(xy[rows, , drop = FALSE], 2, shift, "+"), sf::st_crs(polygons))
    lapply(sf::st_intersects(polygons, points), function(i) rows[i])
  }
  known <- which(stats::complete.cases(xy))
  nudge <- 1e-9 * max(abs(xy[known, ]), 0) * c(1, 0.618)
  members <- inside(known, nudge)
  # Points on the outer border have no polygon on that side.
  for (side in list(c(1, -1), c(-1, 1), c(-1, -1))) {
    known <- setdiff(known, unlist(members))
    known <- known[in_box(xy[known, , drop = FALSE], sf::st_bbox(polygons))]
    members <- Map(c, members, inside(known, side * nudge))
  }
  lapply(members, sort)
}

in_box <- function(xy, box) {
  which(xy[, 1] >= box[1] & xy[, 2] >= box[2] & xy[, 1] <= box[3] & xy[, 2] <= box[4])
}

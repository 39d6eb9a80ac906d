# predict() on a raster of the terra or stars package. Its cells become rows of `newdata`, a tile at
# a time.

predict_spatial <- function(fit, newdata, average_by, request) {
  if (!is_averaged(average_by, request)) {
    return(predict_raster(fit, newdata, request))
  }
  if (is_raster(newdata)) {
    if (!is.null(average_by) && !is.character(average_by) && !is_polygons(average_by)) {
      fail("On a raster, `average_by` must be polygons or the names of layers.")
    }
    named <- c(if (is.character(average_by)) average_by, request$weights)
    newdata <- raster_table(fit, newdata, named)
  }
  predict <- if (is_polygons(average_by)) predict_polygons else predict_table
  predict(fit, newdata, average_by, request)
}

predict_raster <- function(fit, raster, request) {
  outputs <- fit$outputs[chosen_outputs(fit, request$outputs, seq_along(measured_outputs(fit)))]
  reader <- raster_reader(raster)
  layout <- raster_layout(fit, reader)
  # To make an sf point of a cell takes half as long as to predict it.
  is_computed_on <- layout$coordinates$names %in% computed_columns(fit$frame)
  points <- if (any(is_computed_on)) as_points else as_bare_points
  n_cells <- tile_rows(100 * (1 + length(fit$outputs)), fit$control)
  tiles <- in_blocks(reader$shape[2], max(n_cells %/% reader$shape[1], 1L))
  with_one_trend_warning(reader$write(tiles, function(lines) {
    cells <- raster_cells(reader, layout, lines, points)
    predicted <- predict_table(fit, cells$table, NULL, request, is_labelled = FALSE)
    as_layers(predicted, cells$is_kept, outputs)
  }))
}

# The columns that the user's own expressions see, and which must so have their own class.
computed_columns <- function(frame) {
  c(unlist(lapply(Filter(is.call, frame$inputs), all.vars)), covariate_columns(frame))
}

# All the cells that have values, as `newdata`. `also` may name more layers to take, and `given`
# the inputs that need none.
raster_table <- function(fit, raster, also = NULL, given = NULL) {
  reader <- raster_reader(raster)
  check_query_size(fit, prod(reader$shape))
  layout <- raster_layout(fit, reader, given)
  layout$also <- union(layout$also, intersect(also, reader$layers))
  raster_cells(reader, layout, seq_len(reader$shape[2]), as_points)$table
}

# What a fit takes from a raster: its `coordinates` (see coordinate_inputs()) and `layers`.
raster_layout <- function(fit, reader, given = NULL) {
  coordinates <- coordinate_inputs(fit, c(reader$layers, given))
  if (!is.null(coordinates$crs)) {
    check_same_crs(
      reader$crs(),
      coordinates$crs,
      "The raster",
      "`terra::project()` or `stars::st_warp()`"
    )
  } else if (!is.null(lonlat_names(fit)) && isFALSE(reader$is_lonlat)) {
    fail("The fit is in longitude and latitude, but the raster is projected.")
  }
  frame <- fit$frame
  needed <- setdiff(
    c(names(training_inputs(fit)), covariate_columns(frame)),
    c(coordinates$names, given)
  )
  absent <- setdiff(needed, reader$layers)
  if (length(absent) > 0) {
    fail(
      "The raster has no layer %s, which the fit needs.",
      listed(absent),
      hint = "Name the layers as the columns of the data."
    )
  }
  # Such as the groups of a random effect, or the numbers of trials.
  optional <- setdiff(intersect(names(fit$data), reader$layers), all.vars(frame$formula[[2]]))
  list(
    coordinates = coordinates,
    # With no layer to read, the first is a mask.
    layers = if (length(needed) > 0) needed else utils::head(reader$layers, 1),
    also = setdiff(optional, c(frame$output, coordinates$names))
  )
}

# The `names` of the columns that hold a fit's east and north, or of its sf points with their `crs`.
# Inputs that are `others` are not taken for coordinates unless their names say so.
coordinate_inputs <- function(fit, others = character()) {
  axis <- Find(function(axis) !is.null(axis$crs), fit$frame$axes)
  if (!is.null(axis)) {
    return(list(names = axis$name, crs = axis$crs))
  }
  numbers <- names(Filter(is.numeric, training_inputs(fit)))
  pair <- numbers[coordinate_pair(numbers)]
  if (length(pair) == 0) {
    pair <- if (length(numbers) == 2) numbers else setdiff(numbers, others)
  }
  if (length(pair) != 2) {
    fail(
      "Rasters and polygons need a fit with two coordinates among its inputs.",
      hint = "Use sf points, or name two inputs as `x` and `y` or `lon` and `lat`."
    )
  }
  list(names = pair)
}

# `what` starts a sentence.
check_same_crs <- function(crs, expected, what, remedy) {
  if (crs != expected) {
    fail(
      "%s must be in the CRS of the fit, %s, not %s.",
      what,
      format(expected),
      format(crs),
      hint = sprintf("Convert with %s.", remedy)
    )
  }
}

# The cells of some lines that have their values (`is_kept`), as a `table`. `points(xy, crs)` makes
# the column for a fit to sf points.
raster_cells <- function(reader, layout, lines, points) {
  cells <- reader$read(lines, union(layout$layers, layout$also))
  is_kept <- !Reduce(`|`, lapply(cells$values[layout$layers], is.na), logical(nrow(cells$xy)))
  table <- take(cells$values, is_kept)
  xy <- cells$xy[is_kept, , drop = FALSE]
  coordinates <- layout$coordinates
  table[coordinates$names] <- if (is.null(coordinates$crs)) {
    matrix_columns(xy)
  } else {
    list(points(xy, coordinates$crs))
  }
  list(table = new_table(table[names(table) != "output"], nrow(xy)), is_kept = is_kept)
}

as_points <- function(xy, crs) {
  if (nrow(xy) == 0) {
    return(sf::st_sfc(crs = crs))
  }
  sf::st_geometry(sf::st_as_sf(as.data.frame(xy), coords = 1:2, crs = crs))
}

# A list of layers such as `zinc_mean`, with NA in the cells that were not kept.
as_layers <- function(predicted, is_kept, outputs) {
  statistics <- as.list(predicted)[intersect(result_columns[-1], names(predicted))]
  n_kept <- sum(is_kept)
  layers <- lapply(seq_along(outputs), function(k) {
    own <- take(statistics, (k - 1) * n_kept + seq_len(n_kept))
    names(own) <- paste0(outputs[k], "_", names(own))
    if (n_kept == length(is_kept)) own else lapply(own, spread_out, is_kept)
  })
  unlist(layers, recursive = FALSE)
}

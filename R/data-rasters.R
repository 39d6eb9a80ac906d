# Rasters of the terra and stars packages. Either kind is read through a list of:
#   layers       their names
#   crs()        as sf states it
#   is_lonlat    TRUE, FALSE, or NA without a CRS
#   shape        the number of cells in a line, and the number of lines
#   read(lines, layers)  a list of the cells' `xy`, a matrix, and of their `values` by layer
#   write(tiles, predict_tile)  a raster like it, from the layers that each tile of lines gives

is_raster <- function(x) inherits(x, c("SpatRaster", "stars"))

raster_reader <- function(raster) {
  package <- if (inherits(raster, "stars")) "stars" else "terra"
  rlang::check_installed(package, "to predict on this raster.")
  loadNamespace(package)
  if (package == "stars") stars_reader(raster) else terra_reader(raster)
}

terra_reader <- function(raster) {
  width <- terra::ncol(raster)
  list(
    layers = if (terra::hasValues(raster)) names(raster) else character(),
    crs = function() {
      if (nzchar(terra::crs(raster))) sf::st_crs(terra::crs(raster)) else sf::NA_crs_
    },
    is_lonlat = if (nzchar(terra::crs(raster))) terra::is.lonlat(raster) else NA,
    shape = c(width, terra::nrow(raster)),
    read = function(lines, layers) {
      values <- if (length(layers) > 0) {
        terra::values(raster[[layers]], dataframe = TRUE, row = lines[1], nrows = length(lines))
      }
      x <- terra::xFromCol(raster, seq_len(width))
      list(
        xy = cbind(rep(x, length(lines)), rep(terra::yFromRow(raster, lines), each = width)),
        values = rlang::set_names(as.list(values), layers)
      )
    },
    # terra keeps a result that is too large for memory in a temporary file.
    write = function(tiles, predict_tile) {
      for (lines in tiles) {
        layers <- predict_tile(lines)
        if (lines[1] == 1) {
          result <- terra::rast(raster, nlyrs = length(layers))
          names(result) <- names(layers)
          terra::writeStart(result, "", datatype = "FLT8S", progress = 0)
        }
        terra::writeValues(result, unlist(layers, use.names = FALSE), lines[1], length(lines))
      }
      terra::writeStop(result)
    }
  )
}

# Bands are layers. Any other dimension, such as time, is a layer that holds its own values.
stars_reader <- function(raster) {
  raster <- stars::st_as_stars(raster)
  if ("band" %in% names(dim(raster))) {
    raster <- split(raster, "band")
  }
  dimensions <- stars::st_dimensions(raster)
  plane <- attr(dimensions, "raster")$dimensions
  if (!all(plane %in% names(dimensions))) {
    fail("A stars object in `newdata` must be a raster, with dimensions for x and y.")
  }
  places <- sf::st_coordinates(raster, center = c(TRUE, NA)[2 - names(dimensions) %in% plane])
  columns <- c(unclass(raster), places[setdiff(names(places), plane)])
  list(
    layers = names(columns),
    crs = function() sf::st_crs(raster),
    is_lonlat = sf::st_is_longlat(sf::st_crs(raster)),
    shape = c(1L, nrow(places)),
    read = function(lines, layers) {
      list(
        xy = cbind(places[[plane[1]]][lines], places[[plane[2]]][lines]),
        values = lapply(columns[layers], function(layer) layer[lines])
      )
    },
    write = function(tiles, predict_tile) {
      layers <- bind_tables(lapply(tiles, predict_tile))
      stars::st_as_stars(lapply(layers, array, dim(raster)), dimensions = dimensions)
    }
  )
}

# cross_validate(by = "block"): the squares of a grid over the places, or its cubes.

# The side of a block, in the unit of the coordinates.
block_size <- function(fit, size) {
  columns <- place_columns(fit$model)
  if (length(columns) == 0) {
    fail("Blocks need inputs, and this fit has none.")
  }
  if (is.null(size)) {
    extents <- apply(fit$model$observations$x[, columns, drop = FALSE], 2, extent_of)
    # The farthest site then lies inside the fifth block, not on the edge of a sixth.
    return(max(extents, 1e-300) / 5 * (1 + 1e-9))
  }
  size <- read_column(size)
  ratio <- 1
  if (inherits(size, c("units", "difftime"))) {
    unit <- if (inherits(size, "units")) unit_name(size) else units(size)
    ratio <- unit_ratio(unit, block_axis(fit)$unit, NA)
    if (is.na(ratio)) {
      fail("`size` is in %s, which cannot be converted to the unit of the coordinates.", unit)
    }
    size <- as.double(size)
  }
  ratio * check_numbers(size, "size", "positive", single = TRUE)
}

extent_of <- function(x) diff(range(x))

block_axis <- function(fit) {
  Find(function(axis) place_columns(fit$model)[1] %in% axis$columns, fit$frame$axes)
}

# The number of each observation's block.
observation_blocks <- function(fit, size) {
  x <- fit$model$observations$x[, place_columns(fit$model), drop = FALSE]
  blocks <- site_index(floor(sweep(x, 2, apply(x, 2, min)) / size))
  if (max(blocks) < 2) {
    fail(
      "One block of size %s holds all the data.",
      format_length(size, block_axis(fit)),
      hint = "Give a smaller `size`."
    )
  }
  blocks
}

# The inputs of plot(which = "fit"): grids to predict on, and positions to draw at.

# sf points as two columns.
plain_inputs <- function(inputs) {
  columns <- lapply(names(inputs), function(name) {
    if (!inherits(inputs[[name]], "sfc")) {
      return(inputs[name])
    }
    coordinates <- point_coordinates(inputs[[name]], name)
    rlang::set_names(matrix_columns(coordinates), c(".x", ".y", ".z")[seq_len(ncol(coordinates))])
  })
  unlist(columns, recursive = FALSE)
}

# If the longitudes lie closer together when counted from another meridian, as they do across the
# date line: the `name` of their plain input, that meridian (`west`), and the data's `own`.
longitude_cut <- function(fit, inputs) {
  name <- lonlat_names(fit)[1]
  if (!isTRUE(name %in% names(inputs))) {
    return(NULL)
  }
  lon <- as.double(inputs[[name]])
  west <- western_edge(lon)
  if (diff(range(east_of(lon, west))) < 0.8 * diff(range(lon))) {
    list(name = name, west = west, own = if (any(lon < 0)) -180 else 0)
  }
}

# The plain inputs that are longitude and latitude, or NULL.
lonlat_names <- function(fit) {
  axis <- Find(function(axis) axis$kind == "sphere", fit$frame$axes)
  if (is.null(axis$crs)) axis$inputs else c(".x", ".y")
}

# Plain inputs as a continuous axis takes them. Text stands for the input that is made from it.
plot_positions <- function(fit, inputs, cut) {
  Map(
    function(x, name) {
      if (is.character(x) || is.factor(x)) {
        input <- Find(function(input) name %in% all.vars(input), fit$frame$inputs)
        x <- eval(input, inputs, environment(fit$frame$formula))
      }
      if (is_text(x)) {
        x
      } else if (identical(name, cut$name)) {
        east_of(as.double(x), cut$west)
      } else if (inherits(x, c("Date", "POSIXct"))) {
        x
      } else {
        as.double(x)
      }
    },
    inputs,
    names(inputs)
  )
}

# At most `count` values over the range of the plain input `name`, in its class. Text other than
# ISO dates, and the codes of a factor, can take only the values that they have in the data.
span <- function(name, inputs, count, fit, cut) {
  x <- inputs[[name]]
  if (is.character(x) && !name %in% covariate_columns(fit$frame)) {
    days <- as.Date(x, "%Y-%m-%d")
    if (identical(format(days), x)) {
      step <- as.double(diff(range(days))) %/% count + 1
      return(format(seq(min(days), max(days), by = step)))
    }
  }
  if (!(is.numeric(x) || is_time(x)) || name %in% coded_columns(fit$frame)) {
    values <- sort(unique(x))
    return(values[evenly_spread(length(values), count)])
  }
  if (identical(name, cut$name)) {
    inputs[[name]] <- east_of(as.double(x), cut$west)
    return(east_of(span(name, inputs, count, fit, NULL), cut$own))
  }
  ends <- range(x, na.rm = TRUE)
  values <- seq(as.double(ends[1]), as.double(ends[2]), length.out = count)
  attributes(values) <- attributes(ends)
  values
}

# `count` copies of a value that occurs: the lower median, or the commonest of labels.
typical <- function(x, count) {
  row <- if (NCOL(x) > 1 || is.list(x)) {
    which.min(is_missing(x))
  } else if (is.numeric(x) || is_time(x)) {
    order(x)[ceiling(sum(!is.na(x)) / 2)]
  } else {
    which.max(tabulate(match(x, x), length(x)) * !is.na(x))
  }
  take(list(x), rep(row, count))[[1]]
}

# A grid of plain inputs, as `newdata`, with any other covariates at typical values and no group.
as_newdata <- function(fit, grid) {
  grid <- as.list(grid)
  for (axis in Filter(function(axis) !is.null(axis$crs), fit$frame$axes)) {
    points <- new_table(grid[intersect(c(".x", ".y", ".z"), names(grid))])
    grid[[axis$name]] <- sf::st_geometry(sf::st_as_sf(
      points,
      coords = names(points),
      crs = axis$crs
    ))
  }
  grid <- c(grid, lapply(held_covariates(fit, names(grid)), typical, length(grid[[1]])))
  groups <- setdiff(names(group_variables(fit$frame, fit$data)), names(grid))
  new_table(replace(grid, groups, list(rep(NA, length(grid[[1]])))))
}

# The covariates that are none of the `inputs`, at the rows that the fit uses.
held_covariates <- function(fit, inputs) {
  names <- setdiff(covariate_columns(fit$frame), c(inputs, names(training_inputs(fit))))
  take(fit$data[names], unique(fit$model$observations$row))
}

# A line for the caption, or NULL. The data points keep their own covariates, so without it they
# would seem to miss the curve.
held_covariates_note <- function(fit, inputs) {
  values <- vapply(
    lapply(held_covariates(fit, inputs), typical, 1L),
    function(x) toString(format(x, digits = 3)),
    ""
  )
  if (length(values) > 0) {
    sprintf(
      "Covariates held at typical values: %s",
      toString(paste(names(values), "=", values), 250)
    )
  }
}

# The title of an input's axis.
input_title <- function(x, name) {
  unit <- if (inherits(x, "difftime")) units(x) else unit_of(x)
  if (is.null(unit)) name else sprintf("%s (%s)", name, unit)
}

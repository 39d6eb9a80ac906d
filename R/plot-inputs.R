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
  axis <- Find(function(axis) axis$kind == "sphere", fit$frame$axes)
  name <- if (is.null(axis$crs)) axis$inputs[1] else ".x"
  if (!isTRUE(name %in% names(inputs))) {
    return(NULL)
  }
  lon <- as.double(inputs[[name]])
  own <- if (any(lon < 0)) -180 else 0
  west <- -180 - own
  if (diff(range(east_of(lon, west))) < 0.8 * diff(range(lon))) {
    list(name = name, west = west, own = own)
  }
}

east_of <- function(lon, west) (as.double(lon) - west) %% 360 + west

# Plain inputs as a continuous axis takes them. Text stands for the input that is made from it.
plot_positions <- function(fit, inputs, cut) {
  Map(
    function(x, name) {
      if (is.character(x) || is.factor(x)) {
        input <- Find(function(input) name %in% all.vars(input), fit$frame$inputs)
        x <- eval(input, inputs, environment(fit$frame$formula))
      }
      if (identical(name, cut$name)) {
        east_of(x, cut$west)
      } else if (is_time(x)) {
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
    return(east_of(span(name, lapply(inputs[name], east_of, cut$west), count, fit, NULL), cut$own))
  }
  ends <- range(x, na.rm = TRUE)
  values <- seq(as.double(ends[1]), as.double(ends[2]), length.out = count)
  attributes(values) <- attributes(ends)
  values
}

# The columns whose values a trend takes as the levels of a factor.
coded_columns <- function(frame) {
  variables <- unlist(lapply(frame$trends, function(own) as.list(attr(own$terms, "variables"))))
  makers <- c("factor", "as.factor", "ordered", "as.character")
  unlist(lapply(Filter(function(x) rlang::is_call(x, makers), variables), all.vars))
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

# A grid of plain inputs, as `newdata`, with any other covariates at typical values.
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
  covariates <- fit$data[setdiff(covariate_columns(fit$frame), names(grid))]
  covariates <- take(covariates, unique(fit$model$observations$row))
  new_table(c(grid, lapply(covariates, typical, length(grid[[1]]))))
}

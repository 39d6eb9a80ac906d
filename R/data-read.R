# The one path by which users' columns come in. A column may have any class. Its own methods say
# which values are missing and what numbers they are, and all later code meets only these:
# bare vectors and matrices, factors, Date, POSIXct, difftime, units, and sf points.

plain_classes <- list("Date", c("POSIXct", "POSIXt"), "difftime", "units")

# readRDS() gives objects without loading their methods, and these mean something else without them.
class_packages <- c(integer64 = "bit64", haven_labelled = "haven", units = "units", sfc = "sf")

read_column <- function(x) {
  if (length(dim(x)) == 1) {
    dim(x) <- NULL
  }
  if (!is.object(x) || is.factor(x)) {
    return(x)
  }
  for (package in class_packages[inherits(x, names(class_packages), which = TRUE) > 0]) {
    if (!isNamespaceLoaded(package)) {
      rlang::check_installed(package, "to read these data.")
    }
    loadNamespace(package)
  }
  if (is.data.frame(x)) {
    new_table(lapply(x, read_column), nrow(x))
  } else if (inherits(x, "sfc")) {
    read_points(x)
  } else if (inherits(x, "POSIXlt")) {
    as.POSIXct(x)
  } else if (!is.atomic(x) || list(class(x)) %in% plain_classes) {
    x
  } else {
    with_measure_of(bare_values(x), x)
  }
}

bare_values <- function(x) {
  read <- switch(typeof(x), character = as.character, logical = as.logical, as.double)
  values <- replace(as.vector(read(x)), as.vector(is.na(x)), NA)
  shape <- intersect(c("dim", "dimnames", "names"), names(attributes(x)))
  attributes(values) <- attributes(x)[shape]
  values
}

# Numbers as the kind of measure that `x` is: a date, a time, a duration or a quantity.
with_measure_of <- function(values, x) {
  if (inherits(x, "Date")) {
    .Date(values)
  } else if (inherits(x, "POSIXct")) {
    .POSIXct(values, attr(x, "tzone"))
  } else if (inherits(x, "difftime")) {
    .difftime(values, units(x))
  } else if (inherits(x, "units")) {
    units::set_units(values, units(x), mode = "standard")
  } else {
    values
  }
}

# Files give a missing place as an empty geometry of any type. It becomes a point of NAs. Other
# shapes stay, for point_coordinates() to refuse if they are used.
read_points <- function(x) {
  if (inherits(x, "sfc_POINT") && identical(attr(x, "n_empty"), 0L)) {
    return(x)
  }
  is_present <- !sf::st_is_empty(x)
  if (!all(vapply(x[is_present], inherits, NA, "POINT"))) {
    return(x)
  }
  points <- unclass(x)[seq_along(x)]
  nowhere <- if (any(is_present)) points[[which.max(is_present)]] else sf::st_point()
  nowhere[] <- NA_real_
  points[!is_present] <- list(nowhere)
  sf::st_sfc(points, crs = sf::st_crs(x))
}

# A plain data frame, in which the `used` columns have been read. The others are only handed back,
# so they keep their classes: a 64-bit identifier would lose digits as a number. A time series
# gains the column `time`, and the attribute `ts_frequency`.
as_plain_table <- function(data, name, used = NULL) {
  if (stats::is.ts(data)) {
    columns <- if (is.matrix(data)) matrix_columns(data) else list(y = as.vector(data))
    columns[["time"]] <- columns[["time"]] %||% as.vector(stats::time(data))
    return(structure(new_table(columns), ts_frequency = stats::frequency(data)))
  }
  if (is.matrix(data) && !is.null(colnames(data))) {
    data <- matrix_columns(data)
  }
  if (
    !is.list(data) ||
      !is.character(names(data)) ||
      (!is.data.frame(data) && length(unique(vapply(data, NROW, 1))) != 1)
  ) {
    fail("`%s` must be a data frame, not %s.", name, described(data))
  }
  columns <- lapply(data, identity)
  is_read <- names(columns) %in%
    (used %||% names(columns)) |
    vapply(columns, inherits, NA, c("POSIXlt", "sfc"))
  for (k in which(is_read & vapply(columns, is_dressed, NA))) {
    columns[[k]] <- withCallingHandlers(read_column(columns[[k]]), error = function(error) {
      fail("%s cannot be read: %s", column_label(names(columns)[k], name), conditionMessage(error))
    })
  }
  structure(new_table(columns), ts_frequency = attr(data, "ts_frequency"))
}

column_label <- function(name, argument) sprintf("Column %s of `%s`", quoted(name), argument)

is_dressed <- function(x) is.object(x) || is.array(x)

# The names that the arguments of coregp() may use as columns, or NULL for all.
named_columns <- function(arguments) {
  names <- names_within(arguments[names(arguments) != "start"])
  if (!"." %in% names) unique(names)
}

# The strings, and the variables of formulas, in a plain list.
names_within <- function(values) {
  names <- character()
  for (x in values) {
    if (is.character(x)) {
      names <- c(names, x, use.names = FALSE)
    } else if (is.call(x)) {
      names <- c(names, all.vars(x))
    } else if (is.list(x) && !is.object(x)) {
      names <- c(names, names_within(x))
    }
  }
  names
}

# The data that a fit keeps. It shares no memory with the user's, which data.table changes in place.
training_table <- function(data, arguments) {
  table <- as_plain_table(data, "data", named_columns(arguments))
  if (nrow(table) == 0) {
    fail("`data` has no rows.")
  }
  columns <- lapply(table, function(x) rlang::duplicate(x, shallow = !is.data.frame(x)))
  names(columns) <- rlang::duplicate(names(table))
  structure(new_table(columns), ts_frequency = attr(table, "ts_frequency"))
}

# plot(which = "stations"): the series at some places.

plot_stations <- function(fit, newdata, view, most = 6L) {
  names <- station_inputs(fit)
  if (is.null(names)) {
    fail(
      "`which = \"stations\"` needs one input that is time, and others that say where.",
      hint = "Name the time in `coregp()`, with `time`."
    )
  }
  view <- with_output_panels(with_inputs(replace(view, "at", list(NULL)), fit), fit)
  known <- known_stations(fit)
  shown <- if (is.null(newdata)) {
    # The better observed half, spread over the stations' own order.
    often <- sort(utils::head(order(-known$counts), max(most, length(known$counts) %/% 2)))
    view$notes <- paste("The data have", counted(length(known$counts), "station"))
    chosen <- often[evenly_spread(length(often), most)]
    list(places = take(known$places, chosen), titles = known$titles[chosen])
  } else {
    requested_stations(fit, newdata, known)
  }

  view$inputs <- setdiff(names(view$known), names)
  times <- span(view$inputs, view$known, 500, fit, NULL)
  station <- rep(seq_along(shown$titles), each = length(times))
  grid <- take(shown$places, station)
  grid[[view$inputs]] <- rep(times, length(shown$titles))
  predicted <- plot_predictions(fit, as_newdata(fit, grid), view)
  panel <- function(station, output) {
    outputs <- if (nlevels(output) > 1) paste0(levels(output), " at ") else ""
    titles <- outer(outputs, shown$titles, paste0)
    factor((station - 1L) * nlevels(output) + as.integer(output), seq_along(titles), titles)
  }
  view$n_columns <- max(nlevels(predicted$output), ceiling(length(shown$titles) / 5))
  title <- if (nlevels(predicted$output) == 1) levels(predicted$output)
  predicted$output <- panel(rep_len(station, nrow(predicted)), predicted$output)

  data <- plotted_data(fit, view)
  places <- take(plain_inputs(training_inputs(fit))[names], data$.row)
  data$output <- panel(match_places(places, shown$places), data$output)
  data <- data[!is.na(data$output) & !is.na(data$.value), , drop = FALSE]
  view$notes <- c(view$notes, held_covariates_note(fit, names(view$known)))
  plot_curves(predicted, thinned(data, 2000, data[[view$inputs]], data$.value), view) +
    ggplot2::labs(y = title)
}

# The plain inputs that say where a station is, or NULL unless there are some, and one more for
# time.
station_inputs <- function(fit) {
  time <- unlist(lapply(axes_with(fit$frame$axes, "time"), function(axis) axis$inputs))
  inputs <- names(plain_inputs(training_inputs(fit)))
  places <- setdiff(inputs, unlist(lapply(fit$frame$inputs[time], all.vars)))
  has_groups <- length(role_columns(fit$model, "group")) > 0
  if (length(places) > 0 && length(places) == length(inputs) - 1 && !has_groups) places
}

# For each row of some plain inputs, the first row of `among` that equals it.
match_places <- function(places, among) {
  codes <- Map(function(x, y) match(c(y, x), c(y, x)), places, among[names(places)])
  index <- site_index(matrix(as.double(unlist(codes)), ncol = length(codes)))
  is_among <- seq_along(index) <= length(among[[1]])
  match(index[!is_among], index[is_among])
}

# The data's `places`, as plain inputs, with their `counts` of values and their `titles`. A column
# of text with one value for each place names them.
known_stations <- function(fit) {
  rows <- fit$model$observations$row
  places <- take(plain_inputs(training_inputs(fit))[station_inputs(fit)], rows)
  first <- match_places(places, places)
  leads <- unique(first)
  is_name <- function(x) is_text(x) && identical(match(x[rows], x[rows]), first)
  named <- utils::head(Filter(is_name, as.list(fit$data)), 1)
  places <- take(places, leads)
  list(
    places = places,
    counts = tabulate(first)[leads],
    titles = place_titles(if (length(named) > 0) take(named, rows[leads]) else places)
  )
}

place_titles <- function(columns) {
  names(columns) <- sub("^[.](x|y|z)$", "\\1", names(columns))
  make.unique(values_in_words(columns), " #")
}

requested_stations <- function(fit, newdata, known, most = 30L) {
  if (!is.data.frame(newdata)) {
    fail("`newdata` must be a data frame of places, not %s.", described(newdata))
  }
  places <- plain_inputs(with_training_units(as.list(newdata), fit, "newdata"))
  absent <- setdiff(names(known$places), names(places))
  if (length(absent) > 0) {
    fail("`newdata` must give the stations' places, but it lacks %s.", listed(absent))
  }
  places <- places[names(known$places)]
  places <- take(places, unique(match_places(places, places)))
  if (!length(places[[1]]) %in% seq_len(most)) {
    fail("`newdata` has %s, but 1 to %d can be drawn.", counted(length(places[[1]]), "place"), most)
  }
  titles <- known$titles[match_places(places, known$places)]
  list(places = places, titles = ifelse(is.na(titles), place_titles(places), titles))
}

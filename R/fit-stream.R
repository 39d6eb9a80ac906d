# A long series takes new readings at its end without going over its past. Its fit's `stream` holds:
#   memories   for each component of its mixture, the filter's summary of all but the latest time
#   model      the model, with only the observations at the latest time
#   data       some rows of the data, to read new ones by
#   added      a list of the tables that were added, of which the rest of the fit knows nothing
# Forecasts need only the first three. For anything else, check_fit() takes in the added rows.

# With fewer values, starting again is as quick.
least_to_stream <- 3000L

with_stream <- function(fit, least = least_to_stream) {
  fit$stream <- NULL
  if (length(fit$model$y) < least || is.null(fit$frame$formula) || !can_filter(fit)) {
    return(fit)
  }
  data <- new_table(take(fit$data, utils::tail(seq_len(nrow(fit$data)), 100)))
  fit$stream <- c(at_latest_time(fit), list(data = data, added = list()))
  fit
}

# The `memories` and `model` of a stream.
at_latest_time <- function(fit) {
  model <- fit$model
  times <- row_times(fit, model$observations)
  is_latest <- times == max(times)
  model$observations <- without_covariates(take(model$observations, is_latest))
  model$y <- model$y[is_latest]
  model$trend[trend_fields] <- take(model$trend[trend_fields], is_latest)
  list(memories = call_filter(fit, cpp_memory, max(times[!is_latest], -Inf)), model = model)
}

trend_fields <- c("design", "offset")

# The trend's design says all that the filter needs of them.
without_covariates <- function(rows) {
  rows$covariates <- rows$covariates[, 0, drop = FALSE]
  rows$covariate_places <- NULL
  rows
}

# The fit as its stream sees it. The cost of a pass over all the data no longer applies.
latest_fit <- function(fit) {
  fields <- c("memories", "model", "data")
  fit[fields] <- fit$stream[fields]
  fit[c("stream", "flops")] <- NULL
  fit
}

has_stream <- function(fit) inherits(fit, "coregp") && is.list(fit) && is.list(fit[["stream"]])

is_behind <- function(fit) has_stream(fit) && length(fit$stream$added) > 0

# The value of `expression`, or NULL if the stream's few rows give it anything to report. The whole
# fit is the judge of that.
if_uneventful <- function(expression) {
  tryCatch(expression, coregp_error = function(error) NULL, warning = function(warning) NULL)
}

# The fit with more `data`, or NULL if those do not simply continue its series.
streamed <- function(fit, data) {
  if (!has_stream(fit)) {
    return(NULL)
  }
  latest <- check_fit(latest_fit(fit))
  data <- if_uneventful(rows_to_add(latest, data))
  latest$model <- if (!is.null(data)) if_uneventful(continued_model(latest, data))
  if (is.null(latest[["model"]])) {
    return(NULL)
  }
  fit$stream[c("memories", "model")] <- at_latest_time(latest)
  fit$stream$added <- with_table(fit$stream$added, bind_rows(latest$data[0, , drop = FALSE], data))
  fit
}

continued_model <- function(latest, data) {
  model <- latest$model
  new <- observed_query(latest, data, "data")
  if (length(new$row) == 0) {
    return(model)
  }
  prepared <- core_rows(model, new)
  observations <- join_rows(model$observations, without_covariates(new))
  times <- row_times(latest, observations)
  is_plain <- all(prepared$known) &&
    !any(is_censored(new)) &&
    min(times) == times[1] &&
    !anyDuplicated(cell_key(match(times, times), observations$output, length(model$outputs)))
  if (!is_plain) {
    return(NULL)
  }
  y <- new$observed
  for (p in unique(new$output)) {
    own <- new$output == p
    y[own] <- model_response(take(new[value_fields], own), model, latest$likelihoods, p)
  }
  model$observations <- observations
  model$y <- c(model$y, y)
  model$trend[trend_fields] <- join_rows(model$trend[trend_fields], prepared$core)
  model
}

# Appends to a list of tables. Small ones are joined, so that the list stays short.
with_table <- function(tables, table) {
  last <- length(tables)
  if (last > 0 && nrow(tables[[last]]) < 1000) {
    replace(tables, last, list(bind_rows(tables[[last]], table)))
  } else {
    c(tables, list(table))
  }
}

# The fit with the rows that its stream has taken. The last one is kept, as engines are.
caught_up <- function(fit) {
  if (!identical(cache$behind, fit)) {
    added <- Reduce(bind_rows, fit$stream$added)
    whole <- with_all_rows(replace(fit, "stream", list(NULL)), added, refit = FALSE)
    cache$behind <- fit
    cache$caught_up <- whole
  }
  cache$caught_up
}

# The stream's view of a fit that is behind, if all of `newdata` lies ahead of it; or NULL.
fit_to_forecast <- function(fit, newdata) {
  if (!is_behind(fit) || is.null(newdata)) {
    return(NULL)
  }
  latest <- check_fit(latest_fit(fit), "object")
  times <- if_uneventful(row_times(latest, new_query(latest, newdata)$rows))
  is_ahead <- times >= row_times(latest, latest$model$observations)[1]
  if (length(times) > 0 && isTRUE(all(is_ahead))) latest
}

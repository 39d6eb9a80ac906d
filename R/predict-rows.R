#' Predict from a fit
#'
#' Predictions allow for the trend having been estimated. A fit by REML or ML
#' takes the kernel and noise parameters as known. For a Bayesian fit, the
#' prediction is a mixture over their posterior, which gives the median, interval
#' and exceedance. So it does the mean and sd of an output with no link or
#' transform. Through one, they come from the normal with the mixture's mean and
#' variance, since the exact mean would be ruled by the widest component.
#'
#' Where `newdata` carries the output column, the result has one row per row of
#' it, in its order. Otherwise it has every row for the first output, then every
#' row for the second, and so on. A row with a missing input gives `NA`. A row's
#' prediction does not depend on the other rows. Very many rows are predicted in
#' tiles, which follow `future::plan()`.
#'
#' With a correlated nugget, a `"response"` at a site where its output is missing
#' shares the error of that site's sample, and so borrows from the outputs that
#' were measured there. `known_variance` belongs to past measurements, and is not
#' part of a new one.
#'
#' An average has an exact mean, and over up to 2,000 rows an exact standard
#' deviation. Over more, that comes in linear time from a fixed sample of the pairs
#' of rows, which grows until it is good to about 1%; a warning says if it falls
#' short. The interval and exceedance follow exactly for a group of one row, and
#' for a Gaussian output with no transform. Otherwise they come from a distribution
#' with those moments:
#'
#' | Output | `"response"` | `"expected"` |
#' |---|---|---|
#' | Counts | Their total is a count with a lognormal rate | Lognormal |
#' | Gamma, Tweedie | Their total is of that family, with a lognormal mean | Lognormal |
#' | Binomial | Their total is binomial, with a probit-normal probability | Beta |
#' | Beta, or yes/no with unequal weights | Beta | Beta |
#' | Yes/no | Each keeps its probability, and they share one normal factor | Beta |
#' | Transformed | Lognormal | Lognormal |
#' | Student-t | Normal | Normal |
#'
#' `total = TRUE` with the cells' areas as `weights`, and `type = "expected"`, gives
#' the abundance in each group: an index, if the groups are years. See [likelihoods] for
#' the averages of a hurdle.
#'
#' Student-t noise on the log scale has no mean on the data's scale. With a
#' warning, `mean` and `sd` are then `Inf`, as is all of `"expected"`, and the
#' average of several rows has `NA` for its median and interval. The median and
#' interval of a single `"response"` are exact.
#'
#' # Rasters and polygons
#'
#' `newdata` may be a terra `SpatRaster` or a stars raster. The result is one of the
#' same kind, with layers such as `zinc_mean` and `zinc_sd`, worked out a tile at a
#' time at the centres of the cells. Layers named as the data's columns supply
#' covariates and any further inputs, and so do the other dimensions of a stars object,
#' such as time. A cell that lacks one of these is `NA`; if the fit needs none, the
#' first layer is a mask. For a fit to sf points, the CRS must be the fit's. Plain
#' coordinates are taken to be the raster's.
#'
#' With polygons as `average_by`, each averages the rows or the cell centres that lie
#' in it, and the result is an sf object with the polygons' columns. Polygons may
#' overlap. A point on the border between two counts for one of them.
#'
#' # Terms and slopes
#'
#' `terms` predicts the sum of some parts of the latent process. Name them as
#' `print()` does, in words or as `"term1"`; `"mean"` is the trend with any offset.
#' The means of all the parts add up to the `"latent"` prediction. Their intervals
#' do not, and a term that the data can hardly tell from another is far less
#' certain alone than their sum is. So take a slow term together with `"mean"`. To
#' separate kernels of your own, give them to [coregp()] as a list, not as a sum.
#'
#' `derivative` predicts the slope of the latent process, or of its `terms`, for one
#' unit of a column: a day for a `Date`, and a second for a `POSIXct`. It includes
#' what the column does through the trend. With `threshold = 0`, `exceedance` is the
#' probability of a rise. White noise, the spherical kernel and Matérn kernels of
#' smoothness up to 1 have no slope along their inputs, and are an error. The default
#' model instead leaves such terms out, and says so. Slopes are differences
#' over a ten-thousandth of the shortest length scale, which understates their sd
#' only for a smoothness just above 1.
#'
#' @param object A `coregp` fit.
#' @param newdata Data frame or sf object with the inputs and any covariates; for
#'   a [gp_fit()] model, a matrix laid out like `x`, with or without the output
#'   column; one from [gp_stack_outputs()] gives its outputs by name. The default
#'   is the training rows. `predict()` also takes a raster.
#' @param outputs Character names or integer positions of the outputs to predict;
#'   `NULL` is all.
#' @param type String. `"response"` is a new measurement, on the data's scale and
#'   with its noise. `"latent"` is the noise-free process with its trend, on the
#'   transformed or link scale. `"expected"` is the mean of a new measurement
#'   given that process, on the data's scale: a true concentration, a rate or a
#'   probability.
#' @param level Number. The probability of the interval from `lower` to `upper`.
#' @param threshold Numbers or `NULL`: one for all outputs, one for each, or some
#'   by name. Adds the probability of being above it, on the scale of `type`.
#' @param average_by Character names of columns of `newdata`, a vector with a
#'   label for each of its rows, sf polygons, or `NULL`. Predicts the mean over each group of
#'   rows, such as a field or a month. Text that could be either is read as names;
#'   a factor is always labels.
#' @param terms Character names of the terms to predict, or `NULL` for the whole.
#' @param derivative String or `NULL`. The column of `newdata` along which to predict
#'   the slope. With this or `terms`, `type` is `"latent"`.
#' @param total Logical. Whether to predict each group's sum instead of its mean.
#' @param weights String or `NULL`. The column of `newdata` that weights the rows of a
#'   mean or a total, such as the areas of a grid's cells. With this or `total`, and no
#'   `average_by`, all rows are one group.
#' @param ... Must be empty.
#' @return A data frame with the inputs (or the groups), the factor `output`,
#'   `mean`, `sd`, `median`, `lower`, `upper` and, with a threshold,
#'   `exceedance`. It is an sf object if the inputs are sf points.
#' @seealso [predict_covariance()], [simulate.coregp()],
#'   [log_predictive_density()], [latent_factors()].
#' @examples
#' air <- transform(airquality, day = seq_along(Day))
#' fit <- coregp(cbind(log(Ozone), Temp) ~ day, air)
#' predict(fit, data.frame(day = 52:54), threshold = c(Ozone = 70))
#' predict(fit, air, outputs = "Ozone", type = "expected", average_by = "Month")
#' predict(fit, data.frame(day = 52:54), terms = c("mean", "smooth process"))
#' predict(fit, data.frame(day = 52:54), derivative = "day", terms = "term1")
#' @export
predict.coregp <- function(
  object,
  newdata = NULL,
  outputs = NULL,
  type = "response",
  level = 0.95,
  threshold = NULL,
  average_by = NULL,
  terms = NULL,
  derivative = NULL,
  total = FALSE,
  weights = NULL,
  ...
) {
  check_dots(...)
  is_plain <- isFALSE(total) && all(lengths(list(average_by, weights, terms, derivative)) == 0)
  fit <- (if (is_plain) fit_to_forecast(object, newdata)) %||% check_any_fit(object, "object")
  if (!is.null(terms) || !is.null(derivative)) {
    type <- check_latent(if (missing(type)) "latent" else type)
  }
  request <- list(
    type = check_choice(type, "type", prediction_types),
    level = check_level(level),
    total = check_flag(total, "total"),
    outputs = outputs,
    terms = terms,
    derivative = derivative,
    weights = weights
  )
  if (!is.null(threshold)) {
    threshold <- check_numbers(threshold, "threshold")
    request$threshold <- per_output(threshold, fit$outputs, "threshold", NA_real_)
  }
  predictions_of(fit, newdata, average_by, request)
}

# `request` holds the other arguments of predict(), with a `threshold` for each output or none.
predictions_of <- function(fit, newdata, average_by, request) UseMethod("predictions_of")

#' @export
predictions_of.coregp <- function(fit, newdata, average_by, request) {
  if (!is.null(request$terms)) {
    request$terms <- check_terms(request$terms, fit)
  }
  predict <- if (is_raster(newdata) || is_polygons(average_by)) predict_spatial else predict_table
  predict(fit, newdata, average_by, request)
}

is_averaged <- function(average_by, request) {
  !is.null(average_by) || request$total || !is.null(request$weights)
}

# Unless `is_labelled`, the result of single rows leaves out their inputs.
predict_table <- function(fit, newdata, average_by, request, is_labelled = TRUE) {
  query <- new_query(fit, newdata, request$outputs)
  announce_prediction(fit, length(query$rows$output))
  query$weights <- row_weights(request$weights, newdata %||% fit$data)
  if (is_averaged(average_by, request)) {
    average_by <- average_by %||% factor(rep("all", nrow(query$data)))
  }
  if (!is_labelled) {
    query$inputs <- list()
  }
  if (!is.null(request$derivative)) {
    if (!is.null(average_by)) {
      fail("`derivative` and `average_by` cannot be used together.")
    }
    return(with_geometry(predict_slopes(fit, query, request$derivative, request$terms, request)))
  }
  if (!is.null(request$terms)) {
    fit <- with_terms(fit, request$terms, query$rows$output)
  }
  result <- if (is.null(average_by)) {
    result_table(fit, query$inputs, query$rows, predict_in_tiles(fit, query$rows, request))
  } else {
    predict_averages(fit, query, average_by, request)
  }
  report_infinite_means(fit, unclass(result$output)[is.infinite(result$mean)])
  with_geometry(result)
}

check_latent <- function(type) {
  if (check_choice(type, "type", prediction_types) != "latent") {
    fail(
      "`terms` and `derivative` describe the latent process, so `type` cannot be %s.",
      quoted(type),
      hint = "Leave `type` out."
    )
  }
  type
}

# The tiles are the same under any plan, and so are the results.
predict_in_tiles <- function(fit, rows, request) {
  rows <- with_replicates(rows, fit$model, request$type == "response")
  n <- length(rows$output)
  n_components <- length(component_weights(fit))
  # Means through a link or a transform take a quadrature of 40 points.
  size <- min(50000L, tile_rows(150 + 10 * n_components, fit$control))
  if (n <= size) {
    return(predict_rows(rows, fit, request))
  }
  starts <- seq(1L, n, by = size)
  tile <- function(k) take(rows, starts[k]:min(n, starts[k] + size - 1L))
  tiles <- with_one_trend_warning(map_tasks(
    length(starts),
    tile,
    predict_rows,
    without_data(fit),
    request,
    name = "Predicting"
  ))
  bind_tables(tiles)
}

predict_rows <- function(rows, fit, request) {
  latent <- latent_mixture(fit, rows, nugget_apart = request$type == "expected")
  by_predictive(fit, rows$output, latent, function(predictive, i) {
    summarize_predictive(predictive, request)
  })
}

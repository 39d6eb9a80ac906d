# plot(which = "fit"): what to predict, and where.

plot_fit <- function(fit, newdata, view) {
  view <- with_output_panels(with_inputs(view, fit), fit)
  plot_panels(fit, newdata, plotted_data(fit, view), view)
}

# Adds the plain inputs of the data (`known`), those that are not held by `at` (`inputs`), and how
# to draw them. A factor is held at its commonest level, unless `at` gives another.
with_inputs <- function(view, fit) {
  inputs <- plain_inputs(training_inputs(fit))
  view$at <- check_at(view$at, inputs)
  factors <- lapply(
    fit$frame$inputs[axis_field(axes_with(fit$frame$axes, "level"), "name")],
    all.vars
  )
  factors <- setdiff(intersect(unlist(factors), names(inputs)), names(view$at))
  view$at[factors] <- lapply(inputs[factors], typical, 1L)
  free <- setdiff(names(inputs), names(view$at))
  if (length(free) == 0) {
    fail("This fit has no inputs left to plot against.", hint = "Try `which = \"B\"`.")
  }
  view$known <- take(inputs, unique(fit$model$observations$row))
  view$cut <- longitude_cut(fit, view$known)
  view$is_lonlat <- setequal(free, lonlat_names(fit))
  view$inputs <- if (view$is_lonlat) lonlat_names(fit) else free
  view$titles <- unlist(Map(input_title, inputs, names(inputs)))
  view
}

check_at <- function(at, inputs) {
  if (length(at) == 0) {
    return(list())
  }
  if (!is.list(at) || !rlang::is_named(at) || any(lengths(at) != 1) || anyNA(at)) {
    fail("`at` must be a list with one value for each input that it names.")
  }
  match_names(names(at), names(inputs), "input", "at")
  as.list(at)
}

prediction_subjects <- c(
  response = "a new measurement",
  latent = "the latent process",
  expected = "the expected value"
)

# A view's panels are the levels of `output` in what `predict(newdata)` gives, and show its
# `subject`. Here there is one for each output, and `label(output)` names it.
with_output_panels <- function(view, fit) {
  is_linked <- view$type == "latent" & !families_are(fit$likelihoods, "is_additive")
  titles <- if (view$type == "latent") {
    paste0(output_titles(fit), ifelse(is_linked, " (link scale)", ""))
  } else {
    fit$outputs
  }
  if (!is.null(view$threshold)) {
    titles[view$shown] <- paste(titles[view$shown], "above", format_each(view$threshold))
  }
  view$label <- function(output) factor(as.integer(output), view$shown, titles[view$shown])
  view$subject <- prediction_subjects[[view$type]]
  view$predict <- function(newdata) {
    # The median of a response stands in for a mean that does not exist.
    predicted <- as.list(suppressWarnings(
      stats::predict(fit, newdata, fit$outputs[view$shown], view$type, view$level, view$threshold),
      if (view$type == "response") "coregp_infinite_mean_warning" else character()
    ))
    predicted$mean <- ifelse(is.infinite(predicted$mean), predicted$median, predicted$mean)
    predicted$output <- view$label(predicted$output)
    predicted
  }
  view
}

# The observations of the outputs shown, with their values on the scale of the plot; link scales
# have none. Values measured elsewhere than `at` have none either.
plotted_data <- function(fit, view) {
  observations <- if (view$type == "latent") fit$model$observations else measurements(fit)
  inputs <- take(plain_inputs(training_inputs(fit)), observations$row)
  data <- new_table(c(
    plot_positions(fit, inputs, view$cut),
    list(
      output = view$label(observations$output),
      censored = is_censored(observations),
      .row = observations$row,
      .value = if (view$type == "latent") fit$model$y else observations$observed
    )
  ))
  is_linked <- view$type == "latent" & !families_are(fit$likelihoods, "is_additive")
  data$.value[is_linked[observations$output]] <- NA
  for (name in names(view$at)) {
    data$.value[inputs[[name]] != view$at[[name]]] <- NA
  }
  data[!is.na(data$output), , drop = FALSE]
}

plot_panels <- function(fit, newdata, data, view) {
  if (is_raster(newdata)) {
    newdata <- raster_table(fit, newdata, given = names(view$at))
  }
  n_inputs <- length(view$inputs)
  if (n_inputs > 2 && !is.null(newdata)) {
    fail(
      "`newdata` can be drawn for one or two inputs, but this fit has %d.",
      n_inputs,
      hint = "Hold the others with `at`, or leave it out for a slice along each input."
    )
  }
  view$notes <- c(view$notes, if (is.null(newdata)) held_covariates_note(fit, names(view$known)))
  if (is.null(newdata) && !is.null(fit$frame$grouping)) {
    view$notes <- c(view$notes, "For the population, without any group's own effects")
  }
  if (n_inputs > 2) {
    return(plot_slices(fit, view))
  }
  if (is.null(newdata)) {
    count <- c(1000, 70)[n_inputs]
    spans <- lapply(rlang::set_names(view$inputs), span, view$known, count, fit, view$cut)
    newdata <- as_newdata(fit, with_held(expand.grid(spans, stringsAsFactors = FALSE), view$at))
  } else if (length(view$at) > 0) {
    newdata <- with_held(if (is.matrix(newdata)) as.data.frame(newdata) else newdata, view$at)
  }
  predicted <- plot_predictions(fit, newdata, view)
  plot <- if (n_inputs == 1) {
    data <- data[!is.na(data$.value), , drop = FALSE]
    plot_curves(predicted, thinned(data, 5000, data[[view$inputs]], data$.value), view)
  } else {
    plot_maps(predicted, thinned(unique(data[c(view$inputs, "output")]), 2000), view)
  }
  plot + ggplot2::labs(subtitle = view$subtitle %||% held_inputs_title(view$at))
}

with_held <- function(table, at) {
  table[names(at)] <- lapply(at, rep, length(table[[1]]))
  table
}

held_inputs_title <- function(at) {
  if (length(at) > 0) paste("At", values_in_words(at))
}

# "x = 3, y = 4", for each row of a list of columns.
values_in_words <- function(columns) {
  texts <- lapply(columns, function(x) {
    vapply(seq_along(x), function(i) format(x[i], digits = 6), "")
  })
  do.call(paste, c(unname(Map(paste, names(columns), "=", texts)), sep = ", "))
}

plot_predictions <- function(fit, newdata, view) {
  predicted <- view$predict(newdata)
  groups <- setdiff(names(group_variables(fit$frame, fit$data)), names(training_inputs(fit)))
  predicted <- predicted[!names(predicted) %in% groups]
  is_input <- !names(predicted) %in% result_columns
  inputs <- plain_inputs(with_training_units(predicted[is_input], fit, "newdata"))
  new_table(c(plot_positions(fit, inputs, view$cut), predicted[!is_input]))
}

# plot(which = "fit"): curves, maps or slices.

plot_fit <- function(fit, newdata, view) {
  inputs <- plain_inputs(training_inputs(fit))
  if (length(inputs) == 0) {
    fail("This fit has no inputs to plot against.", hint = "Try `which = \"B\"`.")
  }
  if (length(inputs) > 2 && !is.null(newdata)) {
    fail(
      "`newdata` can be drawn for one or two inputs, but this fit has %d.",
      length(inputs),
      hint = "Leave it out for a slice along each input, or draw the result of `predict()`."
    )
  }
  known <- take(inputs, unique(fit$model$observations$row))
  view$cut <- longitude_cut(fit, known)
  # The data's values on the scale of the plot; link scales have none.
  observations <- fit$model$observations
  data <- new_table(c(
    plot_positions(fit, take(inputs, fit$model$observations$row), view$cut),
    list(
      output = observations$output,
      censored = is_censored(observations),
      .value = if (view$type == "latent") fit$model$y else observations$observed
    )
  ))
  is_linked <- view$type == "latent" & !families_are(fit$likelihoods, "is_additive")
  data$.value[is_linked[data$output]] <- NA
  titles <- if (view$type == "latent") {
    paste0(output_titles(fit), ifelse(is_linked, " (link scale)", ""))
  } else {
    fit$outputs
  }
  view$label <- function(output) factor(as.integer(output), view$shown, titles[view$shown])
  view$is_lonlat <- setequal(names(inputs), lonlat_names(fit))
  view$inputs <- if (view$is_lonlat) lonlat_names(fit) else names(inputs)
  view$titles <- unlist(Map(input_title, inputs, names(inputs)))
  view$notes <- if (is.null(newdata)) held_covariates_note(fit, names(inputs))
  data <- data[data$output %in% view$shown, , drop = FALSE]
  data$output <- view$label(data$output)
  if (length(inputs) > 2) {
    return(plot_slices(fit, known, view))
  }
  grid <- if (is.null(newdata)) {
    count <- c(1000, 70)[length(inputs)]
    spans <- lapply(rlang::set_names(names(known)), span, known, count, fit, view$cut)
    expand.grid(spans, stringsAsFactors = FALSE)
  }
  predicted <- plot_predictions(fit, newdata %||% as_newdata(fit, grid), view)
  if (length(inputs) == 1) {
    data <- data[!is.na(data$.value), , drop = FALSE]
    plot_curves(predicted, thinned(data, 5000, data[[view$inputs]], data$.value), view)
  } else {
    plot_maps(predicted, thinned(data, 2000), view)
  }
}

plot_predictions <- function(fit, newdata, view) {
  # The median of a response stands in for a mean that does not exist.
  predicted <- as.list(suppressWarnings(
    stats::predict(fit, newdata, fit$outputs[view$shown], view$type, view$level),
    if (view$type == "response") "coregp_infinite_mean_warning" else character()
  ))
  is_input <- !names(predicted) %in% result_columns
  inputs <- plain_inputs(with_training_units(predicted[is_input], fit, "newdata"))
  predicted <- new_table(c(plot_positions(fit, inputs, view$cut), predicted[!is_input]))
  predicted$mean <- ifelse(is.infinite(predicted$mean), predicted$median, predicted$mean)
  predicted$output <- view$label(predicted$output)
  predicted
}

band_layers <- function(view, note = NULL) {
  what <- c(
    response = "a new measurement",
    latent = "the latent process",
    expected = "the expected value"
  )
  list(
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      fill = colours[["sky"]],
      alpha = 0.4,
      na.rm = TRUE
    ),
    ggplot2::labs(
      y = NULL,
      caption = caption_lines(
        sprintf("Mean and %s of %s", interval_title(view$level), what[[view$type]]),
        view$notes,
        note
      )
    ),
    plot_theme()
  )
}

mean_line <- function() {
  ggplot2::geom_line(ggplot2::aes(y = .data$mean), colour = colours[["blue"]], na.rm = TRUE)
}

plot_curves <- function(predicted, data, view) {
  input <- view$inputs
  is_dense <- nrow(data) > 500 * length(view$shown) || length(view$shown) > 8
  ggplot2::ggplot(predicted, ggplot2::aes(.data[[input]])) +
    band_layers(view, attr(data, "note")) +
    ggplot2::geom_point(
      ggplot2::aes(y = .data$.value, shape = .data$censored),
      data,
      size = if (is_dense) 0.3 else 1.4,
      colour = "grey25",
      alpha = 0.7,
      show.legend = any(data$censored)
    ) +
    mean_line() +
    ggplot2::scale_shape_manual(values = c(`FALSE` = 16, `TRUE` = 6)) +
    ggplot2::facet_wrap("output", scales = "free_y", ncol = ceiling(length(view$shown) / 5)) +
    ggplot2::labs(x = view$titles[[input]])
}

plot_maps <- function(predicted, data, view) {
  inputs <- view$inputs
  panels <- expand.grid(
    statistic = c("mean", "sd"),
    output = levels(predicted$output),
    stringsAsFactors = FALSE
  )
  cells <- Map(
    function(statistic, output) {
      own <- predicted[
        predicted$output == output & is.finite(predicted[[statistic]]),
        ,
        drop = FALSE
      ]
      ends <- suppressWarnings(range(own[[statistic]]))
      own$.shade <- (own[[statistic]] - ends[1]) / max(diff(ends), 1e-300)
      own$.panel <- rep(
        sprintf("%s: %s\n%s to %s", output, statistic, format_each(ends[1]), format_each(ends[2])),
        nrow(own)
      )
      own
    },
    panels$statistic,
    panels$output
  )
  titles <- vapply(cells, function(own) own$.panel[1], "")
  if (length(view$shown) <= 4) {
    titles <- titles[order(panels$statistic)]
  }
  cells <- do.call(rbind, unname(cells))
  cells$.panel <- factor(cells$.panel, titles)
  data$.panel <- cells$.panel[length(cells$.panel) + 1L - match(data$output, rev(cells$output))]
  is_grid <- prod(lengths(lapply(cells[inputs], unique))) <=
    10 * nrow(predicted) / length(view$shown)
  is_sphere <- view$is_lonlat
  extents <- vapply(cells[inputs], function(x) diff(range(as.double(x))), 1)
  is_spatial <- is_sphere ||
    (all(vapply(cells[inputs], is.numeric, NA)) && abs(log(extents[1] / extents[2])) < log(3))
  labels <- if (inputs[1] != ".x") {
    unname(view$titles[inputs])
  } else if (is_sphere) {
    c("Longitude", "Latitude")
  } else {
    c("x", "y")
  }
  ggplot2::ggplot(cells, ggplot2::aes(.data[[inputs[1]]], .data[[inputs[2]]])) +
    (if (is_grid) {
      ggplot2::geom_tile(ggplot2::aes(fill = .data$.shade, colour = .data$.shade), linewidth = 0.2)
    } else {
      ggplot2::geom_point(ggplot2::aes(colour = .data$.shade), shape = 15)
    }) +
    ggplot2::geom_point(
      data = data[!is.na(data$.panel), ],
      colour = "white",
      size = 0.3,
      stroke = 0.2
    ) +
    ggplot2::scale_fill_viridis_c(
      NULL,
      breaks = 0:1,
      labels = c("lowest", "highest"),
      aesthetics = c("fill", "colour")
    ) +
    (if (is.numeric(cells[[inputs[1]]])) ggplot2::scale_x_continuous(breaks = two_breaks)) +
    ggplot2::facet_wrap(
      ".panel",
      ncol = if (length(view$shown) <= 4) {
        max(2, length(view$shown))
      } else {
        2 * ceiling(sqrt(length(view$shown) / 2))
      }
    ) +
    (if (isTRUE(is_spatial)) {
      ggplot2::coord_fixed(
        if (is_sphere) 1 / max(0.3, cospi(mean(range(cells[[inputs[2]]])) / 180)) else 1
      )
    }) +
    ggplot2::labs(
      x = labels[1],
      y = labels[2],
      caption = caption_lines(
        "White dots mark where each output was measured",
        view$notes,
        attr(data, "note")
      )
    ) +
    plot_theme()
}

# Narrow panels have room for two labels, which give a scale, and away from the next panel's.
two_breaks <- function(limits) {
  inner <- limits + c(0.1, -0.1) * diff(limits)
  breaks <- pretty(inner, 4)
  range(breaks[breaks >= inner[1] & breaks <= inner[2]])
}

plot_slices <- function(fit, inputs, view) {
  slices <- lapply(names(inputs), function(name) {
    along <- span(name, inputs, 60, fit, view$cut)
    grid <- lapply(inputs, typical, length(along))
    grid[[name]] <- along
    predicted <- plot_predictions(fit, as_newdata(fit, grid), view)
    position <- predicted[[name]]
    # One axis has to serve all inputs, so dates and times become days.
    if (inherits(position, c("Date", "POSIXt"))) {
      name <- sprintf("%s (days from %s)", name, format(min(position), "%Y-%m-%d"))
      position <- difftime(position, min(position), units = "days")
    } else {
      name <- view$titles[[name]]
    }
    data.frame(
      predicted[c("output", "mean", "lower", "upper")],
      input = name,
      position = as.double(position)
    )
  })
  table <- do.call(rbind, slices)
  table$input <- factor(table$input, unique(table$input))
  ggplot2::ggplot(table, ggplot2::aes(.data$position)) +
    band_layers(view) +
    mean_line() +
    ggplot2::scale_x_continuous(breaks = two_breaks) +
    ggplot2::facet_grid(ggplot2::vars(.data$output), ggplot2::vars(.data$input), scales = "free") +
    ggplot2::labs(x = "Each input, with the others at their medians") +
    ggplot2::theme(strip.text.y = ggplot2::element_text(angle = 0))
}

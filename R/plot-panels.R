# Predictions drawn as curves, maps or slices, with a panel for each level of `output`.

band_layers <- function(view, note = NULL) {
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
        sprintf("Mean and %s of %s", interval_title(view$level), view$subject),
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

data_points <- function(data, size) {
  list(
    ggplot2::geom_point(
      ggplot2::aes(y = .data$.value, shape = .data$censored),
      data,
      size = size,
      colour = "grey25",
      alpha = 0.7,
      show.legend = any(data$censored)
    ),
    ggplot2::scale_shape_manual(values = c(`FALSE` = 16, `TRUE` = 6))
  )
}

plot_curves <- function(predicted, data, view) {
  input <- view$inputs
  n_panels <- nlevels(predicted$output)
  is_dense <- nrow(data) > 500 * n_panels || n_panels > 8
  ggplot2::ggplot(predicted, ggplot2::aes(.data[[input]])) +
    band_layers(view, attr(data, "note")) +
    data_points(data, if (is_dense) 0.3 else 1.4) +
    mean_line() +
    ggplot2::facet_wrap(
      "output",
      scales = "free_y",
      ncol = view$n_columns %||% ceiling(n_panels / 5)
    ) +
    ggplot2::labs(x = view$titles[[input]])
}

plot_maps <- function(predicted, data, view) {
  inputs <- view$inputs
  n_panels <- nlevels(predicted$output)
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
  if (n_panels <= 4) {
    titles <- titles[order(panels$statistic)]
  }
  cells <- do.call(rbind, unname(cells))
  cells$.panel <- factor(cells$.panel, titles)
  data$.panel <- cells$.panel[length(cells$.panel) + 1L - match(data$output, rev(cells$output))]
  is_grid <- prod(lengths(lapply(cells[inputs], unique))) <= 10 * nrow(predicted) / n_panels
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
      ncol = if (n_panels <= 4) {
        max(2, n_panels)
      } else {
        2 * ceiling(sqrt(n_panels / 2))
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
        if (nrow(data) > 0) "White dots mark where each output was measured",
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

plot_slices <- function(fit, view) {
  inputs <- view$known
  slices <- lapply(view$inputs, function(name) {
    along <- span(name, inputs, 60, fit, view$cut)
    grid <- lapply(inputs, typical, length(along))
    grid[[name]] <- along
    predicted <- plot_predictions(fit, as_newdata(fit, with_held(grid, view$at)), view)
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
    ggplot2::labs(
      x = "Each input, with the others at their medians",
      subtitle = held_inputs_title(view$at)
    ) +
    ggplot2::theme(strip.text.y = ggplot2::element_text(angle = 0))
}

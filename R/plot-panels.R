# Predictions drawn as curves or slices, with a panel for each level of `output`.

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

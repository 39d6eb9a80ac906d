# Predictions over two inputs, with a map for each statistic of each level of `output`.

# With more outputs, the maps would be too small to read if each had its sd too.
most_with_sd <- 8L

plot_maps <- function(predicted, data, view) {
  inputs <- view$inputs
  outputs <- levels(predicted$output)
  statistics <- view$statistics %||% c("mean", if (length(outputs) <= most_with_sd) "sd")
  layout <- map_panels(outputs, statistics)
  panels <- layout$panels
  is_probability <- identical(statistics, "exceedance")
  cells <- new_table(bind_tables(lapply(seq_len(nrow(panels)), function(k) {
    value <- predicted[[panels$statistic[k]]]
    own <- which(predicted$output == panels$output[k] & is.finite(value))
    c(take(predicted, own), list(.value = value[own], .panel = rep(k, length(own))))
  })))
  cells$.panel <- factor(cells$.panel, seq_len(nrow(panels)), panels$title)
  ends <- lapply(split(cells$.value, cells$.panel, drop = TRUE), range)
  shades <- stats::ave(cells$.value, cells$.panel, FUN = function(x) share_of_range(x, x))
  cells$.shade <- if (is_probability) cells$.value else shades
  measured <- lapply(panels$output, function(output) which(data$output == output))
  sites <- data[unlist(measured), , drop = FALSE]
  sites$.panel <- factor(rep(panels$title, lengths(measured)), panels$title)
  is_grid <- prod(lengths(lapply(cells[inputs], unique))) <= 10 * nrow(predicted) / length(outputs)
  is_crowded <- layout$n_columns > 4
  ggplot2::ggplot(cells, ggplot2::aes(.data[[inputs[1]]], .data[[inputs[2]]])) +
    (if (is_grid) {
      ggplot2::geom_tile(ggplot2::aes(fill = .data$.shade, colour = .data$.shade), linewidth = 0.2)
    } else {
      ggplot2::geom_point(ggplot2::aes(colour = .data$.shade), shape = 15)
    }) +
    site_dots(sites, is_crowded) +
    ggplot2::scale_fill_viridis_c(
      "Probability",
      limits = 0:1,
      aesthetics = c("fill", "colour"),
      guide = if (is_probability) "colourbar" else "none"
    ) +
    ggplot2::facet_wrap(
      ".panel",
      ncol = layout$n_columns,
      labeller = ggplot2::as_labeller(function(titles) wrapped_titles(titles, layout$n_columns))
    ) +
    map_axes(cells[inputs], view) +
    ggplot2::labs(
      caption = caption_lines(
        sprintf("The %s of %s", paste(statistics, collapse = " and "), view$subject)[
          !is_probability
        ],
        if (nrow(sites) > 0) "Dots mark where each output was measured",
        if (identical(statistics, "mean")) {
          sprintf("Up to %d `outputs` also get a map of the sd", most_with_sd)
        },
        view$notes,
        attr(data, "note")
      )
    ) +
    plot_theme() +
    map_theme(is_crowded) +
    (if (!is_probability) colour_bars(ends, panels$title, if (is_crowded) 6 else 8))
}

# The `panels` in the order of drawing. Few outputs have a row for each statistic.
map_panels <- function(outputs, statistics) {
  panels <- expand.grid(statistic = statistics, output = outputs, stringsAsFactors = FALSE)
  panels$title <- panels$output
  if (length(statistics) > 1) {
    panels$title <- paste0(panels$output, ": ", panels$statistic)
  }
  if (length(outputs) <= 4) {
    return(list(panels = panels[order(panels$statistic), ], n_columns = max(2, length(outputs))))
  }
  list(panels = panels, n_columns = if (length(statistics) > 1) 4 else ceiling(sqrt(nrow(panels))))
}

share_of_range <- function(x, ends) (x - min(ends)) / max(max_less_min(ends), 1e-300)

# Titles on at most three lines, each of which fits a column of a figure 7 inches wide.
wrapped_titles <- function(titles, n_columns) {
  width <- max(100 %/% n_columns, 10)
  lines <- strwrap(gsub("_", "_ ", titles, fixed = TRUE), width + 1, simplify = FALSE)
  vapply(
    lines,
    function(own) {
      if (length(own) > 3) {
        own <- c(own[1:2], paste(own[-(1:2)], collapse = " "))
      }
      own <- cli::ansi_strtrim(gsub("_ ", "_", own, fixed = TRUE), width, "...")
      paste(own, collapse = "\n")
    },
    ""
  )
}

site_dots <- function(sites, is_crowded) {
  is_dense <- is_crowded || max(tabulate(sites$.panel)) > 400
  ggplot2::geom_point(
    data = sites,
    shape = 21,
    fill = "white",
    colour = "grey20",
    size = if (is_dense) 0.3 else 0.8,
    stroke = if (is_dense) 0 else 0.2
  )
}

map_axes <- function(places, view) {
  extents <- vapply(places, function(x) max_less_min(as.double(x)), 1)
  is_to_scale <- view$is_lonlat ||
    (all(vapply(places, is.numeric, NA)) && abs(log(extents[1] / extents[2])) < log(3))
  ratio <- if (view$is_lonlat) 1 / max(0.3, cospi(mean(range(places[[2]])) / 180)) else 1
  labels <- if (names(places)[1] != ".x") {
    unname(view$titles[names(places)])
  } else if (view$is_lonlat) {
    c("Longitude", "Latitude")
  } else {
    c("x", "y")
  }
  list(
    if (is.numeric(places[[1]])) ggplot2::scale_x_continuous(breaks = two_breaks),
    # The colour bars lie outside the panels.
    if (isTRUE(is_to_scale)) {
      ggplot2::coord_fixed(ratio, clip = "off")
    } else {
      ggplot2::coord_cartesian(clip = "off")
    },
    ggplot2::labs(x = labels[1], y = labels[2])
  )
}

map_theme <- function(is_crowded) {
  theme <- ggplot2::theme(strip.clip = "off", legend.position = "right")
  if (!is_crowded) {
    return(theme)
  }
  theme +
    ggplot2::theme(
      strip.text = ggplot2::element_text(size = 7, hjust = 0, margin = ggplot2::margin(b = 1)),
      axis.text = ggplot2::element_blank(),
      panel.spacing.y = grid::unit(3, "pt")
    )
}

# A ggplot has one legend for all its panels, but outputs differ in their units. So this layer draws
# a bar beside each panel, from its `ends`, and the theme makes room. `size` is in points.
colour_bars <- function(ends, titles, size) {
  ticks <- lapply(ends, function(own) {
    breaks <- pretty(own, if (size < 8) 2 else 4)
    breaks <- breaks[breaks >= own[1] & breaks <= own[2]]
    is_round <- length(breaks) > 1
    list(
      at = share_of_range(if (is_round) breaks else unique(own), own),
      labels = if (is_round) format(breaks, trim = TRUE) else format_each(unique(own))
    )
  })
  bars <- data.frame(.panel = factor(names(ends), titles), number = seq_along(ends))
  geom <- ggplot2::ggproto(
    NULL,
    ggplot2::Geom,
    required_aes = "label",
    draw_panel = function(data, ...) colour_bar(ticks[[data$label]], size)
  )
  room <- size * (2.2 + 0.6 * max(nchar(unlist(lapply(ticks, `[[`, "labels"))), 1))
  list(
    ggplot2::layer(
      geom,
      "identity",
      bars,
      ggplot2::aes(label = .data$number),
      "identity",
      inherit.aes = FALSE,
      show.legend = FALSE
    ),
    ggplot2::theme(
      panel.spacing.x = grid::unit(room, "pt"),
      plot.margin = ggplot2::margin(5.5, room, 5.5, 5.5)
    )
  )
}

colour_bar <- function(ticks, size) {
  beside <- function(ems) grid::unit(1, "npc") + grid::unit(ems * size, "pt")
  shades <- ggplot2::scale_fill_viridis_c(limits = 0:1)$map(seq(1, 0, length.out = 64))
  grid::grobTree(
    grid::rasterGrob(matrix(shades), beside(0.6), 0.5, grid::unit(0.8 * size, "pt"), 0.8),
    grid::textGrob(
      ticks$labels,
      beside(1.25),
      0.1 + 0.8 * ticks$at,
      hjust = 0,
      gp = grid::gpar(fontsize = size, col = "grey30")
    )
  )
}

# plot(which = "exceedance"): the probability that each output is above its threshold.
plot_exceedance <- function(fit, newdata, threshold, view) {
  if (is.null(threshold)) {
    fail("`which = \"exceedance\"` needs a `threshold`.")
  }
  view$threshold <- per_output(
    check_numbers(threshold, "threshold"),
    fit$outputs,
    "threshold",
    NA_real_
  )
  view$shown <- intersect(view$shown, which(!is.na(unlist(view$threshold))))
  if (length(view$shown) == 0) {
    fail("`threshold` has no value for any of the `outputs`.")
  }
  view$threshold <- rlang::set_names(unlist(view$threshold), fit$outputs)[view$shown]
  view <- with_output_panels(with_inputs(view, fit), fit)
  if (length(view$inputs) != 2) {
    fail(
      "A map of exceedance needs two inputs, but this fit has %d.",
      length(view$inputs),
      hint = "Hold the others with `at`, or use `predict(threshold = )`."
    )
  }
  view$statistics <- "exceedance"
  view$notes <- sprintf("The probability that %s is above the threshold", view$subject)
  plot_panels(fit, newdata, plotted_data(fit, view), view)
}

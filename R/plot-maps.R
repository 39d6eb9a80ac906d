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
  scales <- lapply(split(cells$.value, cells$.panel, drop = TRUE), colour_scale)
  shades <- stats::ave(cells$.value, cells$.panel, FUN = function(x) colour_scale(x)$shade(x))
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
        if (is_probability) {
          sprintf("The probability that %s is above the threshold", view$subject)
        } else {
          sprintf("The %s of %s", paste(statistics, collapse = " and "), view$subject)
        },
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
    (if (!is_probability) colour_bars(scales, panels$title, if (is_crowded) 6 else 8))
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

# For one panel's values: their `ends`, and a function that gives a `shade` from 0 to 1. Where a few
# high values would leave most of the map in one colour, that `is_logarithmic`.
colour_scale <- function(values) {
  ends <- range(values)
  is_skewed <- stats::median(values) - ends[1] < 0.25 * diff(ends)
  is_logarithmic <- is_skewed && ends[1] > 1e-6 * ends[2] && ends[2] > 8 * ends[1]
  along <- if (is_logarithmic) log else identity
  list(
    ends = ends,
    is_logarithmic = is_logarithmic,
    shade = function(x) (along(x) - along(ends[1])) / max(diff(along(ends)), 1e-300)
  )
}

# About `count` round values within a colour scale, or else its ends.
colour_breaks <- function(scale, count) {
  ends <- scale$ends
  breaks <- pretty(ends, count)
  if (scale$is_logarithmic) {
    decades <- 10^(floor(log10(ends[1])):log10(ends[2]))
    breaks <- c(outer(if (ends[2] > 10^(count / 2 + 0.5) * ends[1]) 1 else c(1, 3), decades))
  }
  breaks <- breaks[breaks >= ends[1] & breaks <= ends[2]]
  if (length(breaks) > 1) breaks else unique(ends)
}

# Titles on lines that fit a column of a figure 7 inches wide. They break after a space or a mark
# if they can.
wrapped_titles <- function(titles, n_columns) {
  width <- max(96 %/% n_columns, 10)
  line <- sprintf(".{1,%d}$|.{1,%d} |.{1,%d}[_.-]|.{%d}", width, width, width - 1, width)
  lines <- regmatches(titles, gregexpr(line, titles, perl = TRUE))
  vapply(lines, function(own) paste(trimws(own), collapse = "\n"), "")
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
  extents <- vapply(places, function(x) extent_of(as.double(x)), 1)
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
# a bar beside each panel, from its colour_scale(), and the theme makes room. `size` is in points.
colour_bars <- function(scales, titles, size) {
  ticks <- lapply(scales, function(scale) {
    breaks <- colour_breaks(scale, if (size < 8) 2 else 4)
    # Values close together need more digits to be told apart.
    digits <- min(
      3 + max(log10(max(abs(breaks)) / min(diff(breaks), Inf)) - 1, 0, na.rm = TRUE),
      15
    )
    list(at = scale$shade(breaks), labels = format_each(breaks, floor(digits)))
  })
  bars <- data.frame(.panel = factor(names(scales), titles), number = seq_along(scales))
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
  plot_panels(fit, newdata, plotted_data(fit, view), view)
}

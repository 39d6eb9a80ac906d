# plot(which = "diagnostics"): three checks of the leave-one-out quantile residuals.

plot_diagnostics <- function(fit, view) {
  observations <- measurements(fit)
  residual <- quantile_residuals(fit)
  kept <- which(observations$output %in% view$shown & !is.na(residual))
  places <- residual_places(fit)
  # Residuals of all outputs are on one scale, so those of many can be pooled.
  sets <- if (length(view$shown) > 4) {
    list(`All outputs` = kept)
  } else {
    split(kept, factor(observations$output[kept], view$shown, fit$outputs[view$shown]))
  }
  sets <- Filter(length, sets)
  if (length(sets) == 0) {
    fail("No value of these outputs can be predicted from the others.")
  }
  checks <- c("normal QQ plot", "calibration", places$title)
  panels <- outer(checks, names(sets), function(check, set) paste0(set, "\n", check))
  in_panels <- function(check, make) {
    table <- new_table(bind_tables(lapply(seq_along(sets), function(k) {
      columns <- make(sets[[k]])
      c(columns, list(panel = rep(panels[check, k], length(columns$x))))
    })))
    table$panel <- factor(table$panel, panels)
    table
  }
  quantiles <- in_panels(1, function(i) qq_points(residual[i], view$level))
  coverage <- in_panels(2, function(i) coverage_points(residual[i], view$level))
  located <- in_panels(3, function(i) located_points(residual[i], take(places$xy, i)))
  lines <- rbind(quantiles, coverage)
  ggplot2::ggplot(lines, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), fill = "grey88") +
    ggplot2::geom_line(ggplot2::aes(y = .data$x), colour = "grey50") +
    ggplot2::geom_point(data = quantiles, size = 0.7, colour = "grey15") +
    ggplot2::geom_line(data = coverage, colour = "grey15") +
    residual_layers(located, length(places$xy) == 2) +
    ggplot2::facet_wrap("panel", scales = "free", ncol = 3) +
    ggplot2::labs(
      x = NULL,
      y = NULL,
      caption = caption_lines(
        "Leave-one-out quantile residuals. QQ plot: residuals against normal quantiles.",
        "Calibration: the percentage of values inside an interval, against its level.",
        sprintf("Grey: where %s%% of points would lie if the model were right.", 100 * view$level)
      )
    ) +
    plot_theme() +
    ggplot2::theme(aspect.ratio = 1, legend.position = "right", strip.clip = "off")
}

# Where to draw each observation's residual: `xy` has two coordinates, or else one input.
residual_places <- function(fit) {
  rows <- measurements(fit)$row
  inputs <- plain_inputs(training_inputs(fit))
  if (length(inputs) == 0) {
    return(list(title = "residuals by row", xy = list(rows)))
  }
  xy <- plot_positions(fit, take(inputs, rows), longitude_cut(fit, take(inputs, rows)))
  is_level <- vapply(xy, is.factor, NA) | vapply(xy, is.character, NA)
  xy <- if (all(is_level)) lapply(xy, function(x) as.double(factor(x))) else xy[!is_level]
  names <- names(xy)
  is_number <- vapply(xy, is.numeric, NA)
  pair <- lonlat_names(fit) %||% names[coordinate_pair(names) %||% if (length(xy) == 2) is_number]
  if (length(pair) == 2) {
    return(list(title = "map of residuals", xy = xy[pair]))
  }
  first <- which.min(is_number)
  if (is_number[first]) {
    return(list(title = paste("residuals along", names[first]), xy = xy[first]))
  }
  # The panels share one kind of axis, which is of numbers.
  start <- min(xy[[first]])
  list(
    title = paste("residuals by days from", format(start, "%Y-%m-%d")),
    xy = list(as.double(difftime(xy[[first]], start, units = "days")))
  )
}

# The k-th of n sorted uniform values has a beta distribution, which gives the band.
qq_points <- function(residual, level) {
  n <- length(residual)
  tails <- seq_len(min(n, 100))
  k <- sort(unique(c(tails, evenly_spread(n, 500), n + 1L - tails)))
  score <- function(probability) stats::qnorm(stats::qbeta(probability, k, n + 1 - k))
  list(
    x = score(0.5),
    y = sort(residual)[k],
    lower = score((1 - level) / 2),
    upper = score((1 + level) / 2)
  )
}

coverage_points <- function(residual, level) {
  n <- length(residual)
  nominal <- seq(0, 1, by = 0.025)
  list(
    x = 100 * nominal,
    y = 100 * findInterval(stats::qnorm((1 + nominal) / 2), sort(abs(residual))) / n,
    lower = 100 * stats::qbinom((1 - level) / 2, n, nominal) / n,
    upper = 100 * stats::qbinom((1 + level) / 2, n, nominal) / n
  )
}

# The largest residuals come last, so that they are drawn on top and are never thinned out.
located_points <- function(residual, xy) {
  n <- length(residual)
  shown <- order(abs(residual))[sort(union(evenly_spread(n, 3000), max(n - 49, 1):n))]
  take(list(x = xy[[1]], y = if (length(xy) == 2) xy[[2]] else residual, value = residual), shown)
}

residual_layers <- function(located, is_map) {
  if (!is_map) {
    return(list(
      ggplot2::geom_line(ggplot2::aes(y = 0), located, colour = "grey50"),
      ggplot2::geom_point(data = located, size = 0.7, colour = "grey15", alpha = 0.7)
    ))
  }
  # A square panel is true to scale if both axes span the same length.
  extents <- c(extent_of(located$x), extent_of(located$y))
  half <- (if (max(extents) < 5 * min(extents)) rep(max(extents), 2) else extents) / 2
  corners <- data.frame(
    x = mean(range(located$x)) + c(-1, 1) * half[1],
    y = mean(range(located$y)) + c(-1, 1) * half[2],
    panel = rep(unique(located$panel), each = 2)
  )
  list(
    ggplot2::geom_blank(data = corners),
    ggplot2::geom_point(
      ggplot2::aes(fill = pmin(pmax(.data$value, -3), 3)),
      located,
      shape = 21,
      colour = "grey60",
      stroke = 0.2,
      size = if (nrow(located) > 250 * nrow(corners)) 1.1 else 1.8
    ),
    ggplot2::scale_fill_gradient2(
      "Residual",
      low = colours[["blue"]],
      high = colours[["vermilion"]],
      limits = c(-3, 3)
    )
  )
}

# plot(which = "variogram"): empirical against fitted variograms and cross-variograms.

plot_variograms <- function(fit, shown, directions) {
  directions <- variogram_directions(fit, directions)
  table <- variogram_table(fit, shown, directions)
  names <- if (is.null(directions)) "all" else sprintf("%g", directions)
  table$direction <- factor(table$direction, seq_along(names), names)
  titles <- output_titles(fit)
  label <- ifelse(
    table$first == table$second,
    titles[table$first],
    paste(titles[table$first], "and", titles[table$second])
  )
  table$pair <- factor(label, unique(label))
  ggplot2::ggplot(table, ggplot2::aes(.data$distance, colour = .data$direction)) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey70") +
    ggplot2::geom_point(
      ggplot2::aes(y = .data$empirical, size = .data$pairs),
      alpha = 0.6
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$fitted)) +
    ggplot2::scale_colour_manual(
      "Degrees from north",
      values = direction_colours,
      guide = if (is.null(directions)) "none" else "legend"
    ) +
    ggplot2::scale_size_area("Pairs", max_size = 2.5) +
    ggplot2::expand_limits(x = 0) +
    ggplot2::facet_wrap("pair", scales = "free_y") +
    ggplot2::labs(
      x = attr(table, "axis"),
      y = "Semivariance",
      caption = "Points: the detrended data. Lines: the model."
    ) +
    plot_theme()
}

direction_colours <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000")

# Degrees clockwise from north, or NULL for all directions together. A fit with rotated axes is seen
# along and across the first.
variogram_directions <- function(fit, directions) {
  if (is.null(directions)) {
    return(
      if (!is.null(rotated_axis(fit$frame))) (round(fit$kernel$values$angle) + c(0, 90)) %% 180
    )
  }
  directions <- unique(signif(check_numbers(directions, "directions") %% 180, 6))
  if (length(directions) > length(direction_colours)) {
    fail("At most %d `directions` can be drawn.", length(direction_colours))
  }
  directions
}

# The columns of x that point east and north.
compass_columns <- function(fit) {
  axes <- fit$frame$axes
  plane <- Find(function(axis) axis$kind == "plane", axes)
  chosen <- if (is.null(plane)) axes[rotatable_axes(axes, NULL)] else list(plane)
  columns <- unlist(lapply(chosen, function(axis) axis$columns))
  if (!length(columns) %in% 2:3 || "sphere" %in% axis_field(chosen, "kind")) {
    fail("`directions` needs coordinates on a plane.")
  }
  columns[1:2]
}

# For each direction, which pairs of sites lie within 22.5 degrees of it; in the order of dist().
pairs_along <- function(xy, directions) {
  lag <- function(v) outer(v, v, "-")[lower.tri(diag(length(v)))]
  azimuth <- atan2(lag(xy[, 1]), lag(xy[, 2])) * 180 / pi
  lapply(directions, function(direction) abs((azimuth - direction + 90) %% 180 - 90) <= 22.5)
}

# For each pair of outputs, direction and band of distance: half the mean product of the two
# outputs' differences between sites, and what the model expects of that on the same sites.
variogram_table <- function(fit, shown, directions = NULL) {
  model <- fit$model
  observations <- model$observations
  shown <- intersect(shown, which(families_are(fit$likelihoods, "is_additive")))
  inputs <- metric_columns(model)
  if (length(shown) == 0 || length(inputs) == 0) {
    fail("Variograms need inputs, and an output of measurements.")
  }
  residual <- model$y -
    model$trend$offset -
    rowSums(model$trend$design * trend_coefficient_rows(fit))
  site <- observation_sites(model)
  usable <- which(
    !is_censored(observations) &
      !duplicated(cell_key(site, observations$output, length(fit$outputs)))
  )
  point <- matrix(NA_integer_, max(site), length(fit$outputs))
  point[cbind(site, observations$output)[usable, , drop = FALSE]] <- usable
  metric <- variogram_metric(fit, observations$x[, inputs, drop = FALSE])
  noise <- noise_at(fit, observations) + (observations$known_variance %||% 0)

  pairs <- which(lower.tri(diag(length(shown)), diag = TRUE), arr.ind = TRUE)
  # With many outputs, their pairs would not be readable.
  if (length(shown) > 6) {
    pairs <- pairs[pairs[, 1] == pairs[, 2], ]
  }
  tables <- Map(
    function(p, q) {
      both <- point[stats::complete.cases(point[, c(p, q)]), c(p, q), drop = FALSE]
      both <- both[evenly_spread(nrow(both), 800), , drop = FALSE]
      if (nrow(both) < 4) {
        return(NULL)
      }
      covariance <- evaluate_kernel(
        fit$kernel,
        observations$x[both[, 1], ],
        observations$x[both[, 2], ]
      )
      if (p == q) {
        diag(covariance) <- diag(covariance) + noise[both[, 1]]
      }
      lower <- lower.tri(covariance)
      semivariance <- function(m) ((outer(diag(m), diag(m), "+") - m - t(m)) / 2)[lower]
      distance <- c(stats::dist(metric$x[both[, 1], , drop = FALSE]))
      band <- ceiling(15 * distance / metric$cutoff)
      values <- cbind(
        1,
        distance,
        semivariance(outer(residual[both[, 1]], residual[both[, 2]])),
        semivariance(covariance)
      )
      along <- if (is.null(directions)) {
        list(TRUE)
      } else {
        pairs_along(observations$x[both[, 1], compass_columns(fit)], directions)
      }
      by_direction <- lapply(along, function(is_along) {
        is_kept <- is_along & band <= 15
        unname(rowsum(values[is_kept, , drop = FALSE], band[is_kept]))
      })
      sums <- do.call(rbind, by_direction)
      list(
        direction = rep(seq_along(along), vapply(by_direction, nrow, 1L)),
        first = rep(p, nrow(sums)),
        second = rep(q, nrow(sums)),
        pairs = sums[, 1],
        distance = sums[, 2] / sums[, 1],
        empirical = sums[, 3] / sums[, 1],
        fitted = sums[, 4] / sums[, 1]
      )
    },
    shown[pairs[, 2]],
    shown[pairs[, 1]]
  )
  tables <- Filter(length, tables)
  if (length(tables) == 0) {
    fail("There are too few sites for a variogram.")
  }
  structure(new_table(bind_tables(tables)), axis = metric$title)
}

# Inputs in unlike units are measured in their standard deviations.
variogram_metric <- function(fit, x) {
  axes <- fit$frame$axes
  sds <- pmax(apply(x, 2, stats::sd), 1e-300)
  unit <- if (length(axes) == 1) axes[[1]]$unit
  if (length(axes) != 1 && (ncol(x) > 2 || max(sds) > 3 * min(sds))) {
    x <- sweep(x, 2, sds, "/")
    unit <- "standard deviations of the inputs"
  } else if (identical(unit, "secs") && sds > 7200) {
    x <- x / 3600
    unit <- "hours"
  }
  diagonal <- sqrt(sum(apply(x, 2, function(column) diff(range(column)))^2))
  list(
    x = x,
    cutoff = max(diagonal / 3, 1e-300),
    title = if (is.null(unit)) "Distance" else sprintf("Distance (%s)", unit)
  )
}

# plot(which = "variogram"): empirical against fitted variograms and cross-variograms.

plot_variograms <- function(fit, shown) {
  table <- variogram_table(fit, shown)
  titles <- output_titles(fit)
  label <- ifelse(
    table$first == table$second,
    titles[table$first],
    paste(titles[table$first], "and", titles[table$second])
  )
  table$pair <- factor(label, unique(label))
  ggplot2::ggplot(table, ggplot2::aes(.data$distance)) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey70") +
    ggplot2::geom_point(
      ggplot2::aes(y = .data$empirical, size = .data$pairs),
      colour = "grey25",
      alpha = 0.7
    ) +
    ggplot2::geom_line(ggplot2::aes(y = .data$fitted), colour = colours[["blue"]]) +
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

# For each pair of outputs and band of distance: half the mean product of the two outputs'
# differences between sites, and what the model expects of that on the same sites.
variogram_table <- function(fit, shown) {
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
  noise <- noise_variance(fit)[observations$output] + (observations$known_variance %||% 0)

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
      sums <- unname(rowsum(values[band <= 15, , drop = FALSE], band[band <= 15]))
      list(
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

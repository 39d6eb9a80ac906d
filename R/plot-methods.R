#' Plot a fit
#'
#' `which = "fit"` depends on the inputs. For one, it shows each output's data, mean
#' and band. For two, or for coordinates, it maps each output's mean and sd. For
#' more, it shows a slice along each input with the others at their medians.
#' Covariates are held at their median or commonest level, which the caption names.
#' Of many thousand values only some are drawn, always with the extremes. Each map has
#' its own colour bar, in its output's units and logarithmic if they are skewed, and dots
#' at that output's sites; with more than 8 outputs, the sds are left out. Across the date
#' line, longitudes run on past 180.
#'
#' `"exceedance"` maps the probability of being above `threshold`. Its default `type` is
#' `"expected"`, so that the threshold is in the data's units.
#'
#' `"diagnostics"` checks the quantile residuals of [residuals.coregp()]: a normal QQ
#' plot, the coverage of intervals at each level, and a map, or for a series the
#' residuals in order. More than four outputs are pooled.
#'
#' `at` holds some inputs, and the plot is of the rest. So `at = list(depth = 50)`
#' maps that depth, and `at = list(date = as.Date("2005-03-01"))` that day.
#'
#' `"stations"` is for space and time. It shows the series at each place in `newdata`,
#' old or new, or else at up to six of the stations.
#'
#' `"terms"` draws each term of the latent process as `"fit"` draws the whole. The trend
#' and the terms that outlast the data share a panel, since the data fix only their sum.
#' `"factors"` draws the [latent_factors()], with their largest loadings. Without `at`
#' or `newdata`, both follow the best observed station of space-time data.
#'
#' `"B"` and `"correlation"` are heat maps for each term. The latter shows only the
#' total for more than 20 outputs, and orders more than
#' 8 outputs by clustering. `"cv"` sets leave-one-out
#' predictions against the observations, with their intervals. `"variogram"` sets
#' the empirical variograms and cross-variograms of the detrended data against the
#' model's; a cross-variogram needs sites where both outputs were measured.
#'
#' In a fit with groups, `"fit"` shows the population. `"subjects"` gives a panel to
#' each of the groups that `newdata` names, or else to some that range from the least
#' to the most observed. A subject keeps the covariates of its first row.
#'
#' @param x A `coregp` fit, or the result of [cross_validate()].
#' @param which String: `"fit"`, `"stations"`, `"subjects"`, `"terms"`, `"factors"`,
#'   `"exceedance"`, `"diagnostics"`, `"B"`, `"correlation"`, `"cv"` or `"variogram"`.
#' @param type String, as in [predict.coregp()]. With `"latent"`, the data are
#'   shown on the transformed scale; counts and yes/no values are shown only with
#'   `"expected"` or `"response"`.
#' @param newdata Data frame, matrix, raster or `NULL`. The rows to draw for one or two
#'   inputs that `at` leaves free; with more, it must be `NULL`. The default is a
#'   grid over the data.
#' @param outputs Character names or integer positions of the outputs to show;
#'   `NULL` is all.
#' @param level Number. The probability of the bands.
#' @param at Named list or `NULL`. One value for each input to hold.
#' @param threshold Numbers, as in [predict.coregp()], for `"exceedance"`.
#' @param directions Numbers or `NULL`. For `"variogram"`, directions in degrees clockwise
#'   from north; each takes the pairs of sites within 22.5 degrees of it. `NULL` pools
#'   all, but shows a fit with `anisotropy` along and across its first axis.
#' @param ... Must be empty.
#' @return A ggplot.
#' @examples
#' air <- transform(airquality, day = as.Date(ISOdate(1973, Month, Day)))
#' fit <- coregp(cbind(log(Ozone), Wind, Temp) ~ day, air)
#' plot(fit, type = "response")
#' plot(fit, "terms", outputs = "Temp")
#' plot(fit, "correlation")
#' @export
plot.coregp <- function(
  x,
  which = "fit",
  type = "latent",
  newdata = NULL,
  outputs = NULL,
  level = 0.95,
  at = NULL,
  threshold = NULL,
  directions = NULL,
  ...
) {
  check_dots(...)
  fit <- check_fit(x, "x")
  if (missing(type) && identical(which, "exceedance")) {
    type <- "expected"
  }
  # A hurdle's gate is checked as a part of its output.
  usual <- if (isTRUE(which %in% c("cv", "diagnostics"))) measured_outputs(fit) else fit$outputs
  view <- list(
    type = check_choice(type, "type", prediction_types),
    level = check_level(level),
    at = at,
    shown = chosen_outputs(fit, outputs, seq_along(usual))
  )
  switch(
    check_choice(which, "which", plot_kinds),
    fit = plot_fit(fit, newdata, view),
    stations = plot_stations(fit, newdata, view),
    terms = plot_terms(fit, newdata, view),
    factors = plot_factors(fit, newdata, view),
    exceedance = plot_exceedance(fit, newdata, threshold, view),
    diagnostics = plot_diagnostics(fit, view),
    B = plot_matrices(fit, view$shown, as_correlations = FALSE),
    correlation = plot_matrices(fit, view$shown, as_correlations = TRUE),
    cv = plot.coregp_cv(cross_validate(fit, level = level), fit$outputs[view$shown]),
    variogram = plot_variograms(fit, view$shown, directions),
    subjects = plot_subjects(fit, newdata, view)
  )
}

plot_kinds <- c(
  "fit",
  "stations",
  "subjects",
  "terms",
  "factors",
  "exceedance",
  "diagnostics",
  "B",
  "correlation",
  "cv",
  "variogram"
)

#' @rdname plot.coregp
#' @export
plot.coregp_cv <- function(x, outputs = NULL, ...) {
  check_dots(...)
  scores <- x$scores
  table <- new_table(as.list(x$predictions)[c(
    "output",
    "observed",
    "mean",
    "median",
    "lower",
    "upper",
    "censored"
  )])
  if (!is.null(outputs)) {
    table <- table[
      as.integer(table$output) %in% match_outputs(outputs, levels(table$output), "outputs"),
    ]
  }
  table <- table[!is.na(table$median) & !table$censored, ]
  table <- thinned(table, 1500, table$median, table$observed)
  caption <- attr(table, "note")
  table$centre <- ifelse(is.finite(table$mean), table$mean, table$median)
  table$inside <- factor(
    table$observed >= table$lower & table$observed <= table$upper,
    c(TRUE, FALSE),
    c("inside", "outside")
  )
  inside <- if (nrow(scores) <= 9) sprintf(", %.0f%% inside", 100 * scores$coverage)
  levels(table$output) <- paste0(scores$output, "\nRMSE ", format_each(scores$rmse, 2), inside)
  ggplot2::ggplot(table[order(table$inside), ], ggplot2::aes(.data$centre, .data$observed)) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      colour = "grey85"
    ) +
    ggplot2::geom_abline(colour = "grey40") +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$inside, shape = .data$inside),
      size = 1,
      alpha = 0.8
    ) +
    ggplot2::scale_colour_manual(values = unname(colours[c("blue", "vermilion")]), drop = FALSE) +
    ggplot2::scale_shape_manual(values = c(16, 17), drop = FALSE) +
    ggplot2::facet_wrap("output", scales = "free") +
    ggplot2::labs(
      x = "Predicted when held out",
      y = "Observed",
      caption = caption,
      colour = interval_title(x$plan$level),
      shape = interval_title(x$plan$level)
    ) +
    plot_theme()
}

# From the palette of Okabe and Ito, which stays distinct with any colour vision.
colours <- c(blue = "#0072B2", sky = "#56B4E9", vermilion = "#D55E00")

interval_title <- function(level) sprintf("%s%% interval", format(100 * level))

plot_theme <- function() {
  theme <- ggplot2::theme_minimal() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      legend.position = "bottom",
      plot.background = ggplot2::element_rect(fill = "white", colour = NA)
    )
  list(theme, ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE)))
}

# An order of the outputs in which those that are alike stand together.
clustered_order <- function(correlation) {
  distance <- stats::as.dist(1 - replace(correlation, is.na(correlation), 0))
  stats::hclust(distance, "average")$order
}

correlation_fill <- function() {
  ggplot2::scale_fill_gradient2(
    "Correlation",
    low = colours[["vermilion"]],
    high = colours[["blue"]],
    limits = c(-1, 1),
    na.value = "grey90"
  )
}

plot_matrices <- function(fit, shown, as_correlations) {
  matrices <- if (as_correlations) {
    correlation_matrices(fit)
  } else {
    term_matrices(fit)
  }
  if (length(matrices) == 0) {
    fail("This fit has no coregionalization kernel, and so no B.")
  }
  if (as_correlations && length(shown) > most_for_full_rank) {
    shown <- shown[clustered_order(matrices[[1]][shown, shown])]
  }
  # More than one panel would leave no room for the names.
  if (as_correlations && length(shown) > 20) {
    matrices <- matrices[1]
  }
  labels <- fit$outputs[shown]
  table <- new_table(bind_tables(Map(
    function(b, term) {
      b <- b[shown, shown, drop = FALSE]
      correlation <- c(as_correlation(b))
      list(
        term = rep(term, length(b)),
        row = labels[row(b)],
        column = labels[col(b)],
        correlation = correlation,
        value = if (as_correlations) correlation else c(b)
      )
    },
    matrices,
    names(matrices)
  )))
  table$term <- factor(table$term, names(matrices))
  is_crowded <- length(shown) > 12
  table$label <- if (as_correlations) {
    sprintf("%.2f", table$value)
  } else {
    format_each(signif(table$value, 3 - is_crowded))
  }
  if (is_crowded) {
    table$label <- sub("^(-?)0\\.", "\\1.", table$label)
  }
  table$label[is.na(table$value)] <- ""
  table$ink <- ifelse(abs(table$correlation) > 0.75 & !is.na(table$correlation), "white", "black")
  across <- length(shown) * min(length(matrices), 2)
  ggplot2::ggplot(
    table,
    ggplot2::aes(factor(.data$column, labels), factor(.data$row, rev(labels)))
  ) +
    ggplot2::geom_tile(
      ggplot2::aes(fill = pmin(pmax(.data$correlation, -1), 1)),
      colour = "white"
    ) +
    (if (across <= 30) {
      ggplot2::geom_text(
        ggplot2::aes(label = .data$label),
        colour = table$ink,
        size = min(4, 42 / across)
      )
    }) +
    correlation_fill() +
    (if (length(matrices) > 1) ggplot2::facet_wrap("term", ncol = 2)) +
    ggplot2::coord_equal() +
    ggplot2::labs(
      x = NULL,
      y = NULL,
      title = if (as_correlations) {
        "Correlation between outputs"
      } else {
        "B: covariance between outputs"
      }
    ) +
    plot_theme() +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(),
      legend.position = "right",
      axis.text = ggplot2::element_text(size = min(9, 300 / across)),
      axis.text.x = if (length(shown) > 4) {
        ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
      } else {
        ggplot2::element_text()
      }
    )
}

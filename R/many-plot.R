# Plots of a fit of many outputs, which run along the outputs in their order.

#' @export
plot.coregp_many <- function(
  x,
  which = "fit",
  type = "latent",
  newdata = NULL,
  outputs = NULL,
  level = 0.95,
  ...
) {
  check_dots(...)
  fit <- check_many(x, "x")
  shown <- chosen_outputs(fit, outputs)
  switch(
    check_choice(which, "which", c("fit", "factors", "correlation", "cv")),
    fit = plot_samples(fit, newdata, shown[evenly_spread(length(shown), 2000)], type, level),
    factors = plot_loadings(fit, shown[evenly_spread(length(shown), 2000)]),
    correlation = plot_many_correlations(fit, shown[evenly_spread(length(shown), 200)]),
    cv = plot(
      cross_validate(fit, level = level),
      fit$outputs[shown[evenly_spread(length(shown), 9)]]
    )
  )
}

output_axis_title <- "Output, by its position"

# A panel for each of a few rows of `newdata`, or of the data with their values.
plot_samples <- function(fit, newdata, shown, type, level) {
  sites <- fit$groups[[1]]$fit
  table <- as_plain_table(newdata %||% sites$data, "newdata")
  rows <- if (is.null(newdata)) sites$model$observations$row else seq_len(nrow(table))
  rows <- rows[evenly_spread(length(rows), 6)]
  table <- take_table(table[!names(table) %in% c(fit$arguments$output, "output")], rows)
  predicted <- as.list(stats::predict(fit, table, fit$outputs[shown], type, level))[c(
    "mean",
    "lower",
    "upper"
  )]
  cells <- query_cells(length(rows), NULL, shown)
  predicted$position <- cells$output
  predicted$sample <- factor(
    cells$row,
    labels = paste(if (is.null(newdata)) "Sample" else "Row", rows)
  )
  if (is.null(newdata)) {
    values <- fitted_grid(fit)$values[rows, shown, drop = FALSE]
    predicted$value <- c(
      if (type == "latent") on_model_scale(values, fit$transforms[shown]) else values
    )
  }
  ggplot2::ggplot(new_table(predicted), ggplot2::aes(.data$position)) +
    band_layers(list(level = level, subject = prediction_subjects[[type]])) +
    (if (is.null(newdata)) {
      ggplot2::geom_point(
        ggplot2::aes(y = .data$value),
        size = 0.3,
        colour = "grey25",
        na.rm = TRUE
      )
    }) +
    mean_line() +
    ggplot2::facet_wrap("sample") +
    ggplot2::labs(x = output_axis_title)
}

plot_loadings <- function(fit, shown) {
  loadings <- latent_factors_of(fit, NULL, 0.95)$loadings
  loadings <- loadings[shown, seq_len(min(ncol(loadings), 9)), drop = FALSE]
  table <- list(
    position = shown[row(loadings)],
    factor = factor(col(loadings), labels = colnames(loadings)),
    mean = c(loadings)
  )
  ggplot2::ggplot(new_table(table), ggplot2::aes(.data$position)) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60") +
    mean_line() +
    ggplot2::facet_wrap("factor") +
    ggplot2::labs(x = output_axis_title, y = "Change for one sd of the factor") +
    plot_theme()
}

plot_many_correlations <- function(fit, shown) {
  correlation <- many_correlations(fit, fit$outputs[shown])
  table <- list(
    column = c(col(correlation)),
    row = c(row(correlation)),
    value = pmin(pmax(c(correlation), -1), 1)
  )
  positions <- function(breaks) shown[breaks]
  breaks <- evenly_spread(length(shown), 5)
  ggplot2::ggplot(new_table(table), ggplot2::aes(.data$column, .data$row, fill = .data$value)) +
    ggplot2::geom_raster() +
    correlation_fill() +
    ggplot2::scale_x_continuous(output_axis_title, breaks = breaks, labels = positions) +
    ggplot2::scale_y_reverse(NULL, breaks = breaks, labels = positions) +
    ggplot2::coord_equal() +
    ggplot2::labs(title = "Correlation between outputs") +
    plot_theme() +
    ggplot2::theme(panel.grid = ggplot2::element_blank(), legend.position = "right")
}

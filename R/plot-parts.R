# plot(which = "terms") and plot(which = "factors"): a fit's parts, drawn as the whole is.

plot_terms <- function(fit, newdata, view) {
  parts <- plotted_terms(fit)
  outputs <- output_titles(fit)[view$shown]
  view$subject <- "each part of the latent process"
  view$n_columns <- length(outputs)
  view$predict <- function(newdata) {
    tables <- Map(
      function(terms, title) {
        table <- stats::predict(fit, newdata, view$shown, level = view$level, terms = terms)
        titles <- if (length(outputs) > 1) paste0(outputs, ": ", title) else title
        table$output <- factor(as.integer(table$output), view$shown, titles)
        table
      },
      parts,
      names(parts)
    )
    as.list(do.call(rbind, unname(tables)))
  }
  plot_parts(fit, newdata, view)
}

# The terms of each panel, by its title.
plotted_terms <- function(fit) {
  names <- signal_terms(fit)
  nodes <- term_nodes(fit$kernel)[names(names)]
  # A rule gives a term a large sd where most of it is a constant that the data never see past.
  joins_trend <- vapply(nodes, function(node) isTRUE(node$relative_sd > 1), NA)
  parts <- rlang::set_names(as.list(names(names)), names)[!joins_trend]
  if (!any(joins_trend) && max(diff(fit$model$trend$first)) <= 1) {
    return(parts)
  }
  title <- paste(c(trend_name, names[joins_trend]), collapse = " + ")
  c(rlang::set_names(list(c(trend_name, names(names)[joins_trend])), title), parts)
}

plot_factors <- function(fit, newdata, view) {
  loadings <- factor_loadings(fit)
  titles <- vapply(
    seq_len(ncol(loadings)),
    function(j) {
      shown <- view$shown[order(-abs(loadings[view$shown, j] / output_scales(fit)[view$shown]))]
      shown <- utils::head(shown, 3)
      texts <- paste(fit$outputs[shown], format_each(loadings[shown, j], 2))
      paste0(colnames(loadings)[j], "\n", toString(texts))
    },
    ""
  )
  view$subject <- "each factor, under its largest loadings"
  view$predict <- function(newdata) {
    table <- as.list(latent_factors(fit, newdata, view$level)$factors)
    table$output <- factor(as.integer(table$factor), seq_along(titles), titles)
    table[names(table) != "factor"]
  }
  plot_parts(fit, newdata, view)
}

plot_parts <- function(fit, newdata, view) {
  if (is.null(view$at) && is.null(newdata) && !is.null(station_inputs(fit))) {
    stations <- known_stations(fit)
    best <- which.max(stations$counts)
    view$at <- take(stations$places, best)
    view$subtitle <- paste("At", stations$titles[best])
  }
  view <- with_inputs(view, fit)
  if (length(view$inputs) == 2) {
    view$predict <- without_flat_panels(view$predict)
    view$notes <- "Parts that are the same all over the map are left out"
  }
  view$label <- function(output) factor(rep(NA, length(output)))
  plot_panels(fit, newdata, plotted_data(fit, view), view)
}

without_flat_panels <- function(predict) {
  force(predict)
  function(newdata) {
    table <- predict(newdata)
    spreads <- tapply(table$mean, table$output, stats::sd, na.rm = TRUE)
    is_flat <- spreads <= 1e-9 * tapply(table$sd, table$output, mean, na.rm = TRUE)
    table <- take(table, !(is_flat %in% TRUE)[table$output] | all(is_flat %in% TRUE))
    table$output <- droplevels(table$output)
    table
  }
}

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

plot_factors <- function(fit, newdata, view, most = 5L) {
  loadings <- factor_loadings(fit)
  sizes <- colSums((loadings / output_scales(fit))[view$shown, , drop = FALSE]^2)
  largest <- utils::head(order(-sizes), most)
  if (ncol(loadings) > most) {
    view$notes <- sprintf("These %d of the %d factors matter most", most, ncol(loadings))
  }
  titles <- vapply(
    largest,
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
    table$output <- factor(as.integer(table$factor), largest, titles)
    take(table[names(table) != "factor"], !is.na(table$output))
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
  is_map <- length(view$inputs) == 2
  view$predict <- without_empty_panels(view$predict, is_map)
  view$notes <- c(view$notes, if (is_map) "Parts that are the same all over the map are left out")
  view$label <- function(output) factor(rep(NA, length(output)))
  plot_panels(fit, newdata, plotted_data(fit, view), view)
}

# A curve shows nothing if it is certainly zero, as a subject's terms are for the population. Nor
# does a map of one colour.
without_empty_panels <- function(predict, is_map) {
  force(predict)
  function(newdata) {
    table <- predict(newdata)
    by_panel <- function(x, summary) tapply(x, table$output, summary, na.rm = TRUE)
    is_flat <- by_panel(table$mean, stats::sd) <= 1e-9 * by_panel(table$sd, mean)
    is_empty <- (is_flat & (is_map | by_panel(table$sd, mean) == 0)) %in% TRUE
    table <- take(table, !is_empty[table$output] | all(is_empty))
    table$output <- droplevels(table$output)
    table
  }
}

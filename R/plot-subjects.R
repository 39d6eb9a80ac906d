# plot(which = "subjects"): some groups' own curves, beside the population's.

most_subjects_drawn <- 24L

plot_subjects <- function(fit, newdata, view) {
  group <- observation_groups(fit)
  view <- with_output_panels(with_inputs(replace(view, "at", list(NULL)), fit), fit)
  view$inputs <- subject_input(fit, view$known)
  grouping <- fit$frame$grouping
  factors <- grouping$factors[grouping$effects[[1]]$factors]
  own <- unique(unlist(lapply(factors, function(factor) factor$variables)))
  key <- function(table) do.call(paste, c(unname(lapply(table[own], as.character)), sep = ":"))
  labels <- key(fit$data)
  rows <- fit$model$observations$row
  shown <- chosen_subjects(labels[rows], group, newdata, key, own, view)

  # Each subject keeps the covariates of its first row. The `absent` groups are left out.
  times <- span(view$inputs, view$known, 100, fit, NULL)
  grid <- take(as.list(fit$data), rep(rows[match(shown, labels[rows])], each = length(times)))
  grid <- grid[setdiff(names(grid), c(fit$frame$output, "output"))]
  grid[[view$inputs]] <- rep(times, length(shown))
  curves <- function(absent) {
    grid[absent] <- list(rep(NA, length(times) * length(shown)))
    predicted <- plot_predictions(fit, new_table(grid), view)
    predicted$.subject <- factor(rep_len(rep(shown, each = length(times)), nrow(predicted)), shown)
    predicted
  }
  all <- names(group_variables(fit$frame, fit$data))

  data <- plotted_data(fit, view)
  data$.subject <- factor(labels[data$.row], shown)
  data <- data[!is.na(data$.subject) & !is.na(data$.value), , drop = FALSE]
  view$notes <- sprintf("%d of %d groups. Dashes show the population", length(shown), max(group))
  ggplot2::ggplot(curves(setdiff(all, own)), ggplot2::aes(.data[[view$inputs]])) +
    band_layers(view) +
    ggplot2::geom_line(
      ggplot2::aes(y = .data$mean),
      curves(all),
      colour = "grey35",
      linetype = "dashed",
      na.rm = TRUE
    ) +
    data_points(data, 1) +
    mean_line() +
    subject_facets(length(view$shown)) +
    ggplot2::labs(
      x = view$titles[[view$inputs]],
      y = if (length(view$shown) == 1) as.character(view$label(view$shown))
    )
}

subject_facets <- function(n_outputs) {
  if (n_outputs == 1) {
    return(ggplot2::facet_wrap(".subject"))
  }
  ggplot2::facet_grid(ggplot2::vars(.data$output), ggplot2::vars(.data$.subject), scales = "free_y")
}

# The name of the input to draw along: the only one, or time.
subject_input <- function(fit, inputs) {
  times <- unlist(lapply(axes_with(fit$frame$axes, "time"), function(axis) axis$inputs))
  along <- if (length(inputs) == 1) names(inputs) else intersect(times, names(inputs))
  if (length(along) != 1) {
    fail("Subjects are drawn along one input.", hint = "Name it as `time` in `coregp()`.")
  }
  along
}

# The groups that `newdata` names in its `columns`, or some from the least to the most observed.
# `labels` and `group` are for each observation, and `key()` gives the labels of any rows.
chosen_subjects <- function(labels, group, newdata, key, columns, view) {
  if (is.null(newdata)) {
    order <- order(tabulate(group))
    picked <- order[evenly_spread(length(order), if (length(view$shown) == 1) 12 else 5)]
    return(labels[match(sort(picked), group)])
  }
  newdata <- as_plain_table(newdata, "newdata")
  match_names(columns, names(newdata), "column", "newdata")
  shown <- unique(key(newdata))
  match_names(shown, unique(labels), "group", "newdata")
  if (!length(shown) %in% seq_len(most_subjects_drawn)) {
    fail("`newdata` must name 1 to %d groups, not %d.", most_subjects_drawn, length(shown))
  }
  shown
}

# predict(average_by = ): means over groups of rows. A row's `share` is its weight, scaled to a
# mean of 1 in its group. A total is the mean times the group's weight.

# The `labels` of the data's rows, the `groups` of the query's `rows`, and the `sums` of their
# weights. The rows gain their `share`, and `group` gives each its number, or 0.
grouped_rows <- function(query, average_by) {
  labels <- lapply(group_columns(average_by, query$data), read_column)
  check_not_result(names(labels), "The group")
  rows <- query$rows
  codes <- vapply(
    labels,
    function(x) as.double(match(x, sort(unique(x), method = "radix"))),
    numeric(nrow(query$data))
  )
  codes <- cbind(rows$output, matrix(codes, nrow(query$data))[rows$row, , drop = FALSE])
  weights <- query$weights[rows$row] %||% rep(1, length(rows$row))
  kept <- stats::complete.cases(codes) & weights > 0
  groups <- unname(split(which(kept), site_index(codes[kept, , drop = FALSE])))
  group <- replace(integer(length(kept)), unlist(groups), rep(seq_along(groups), lengths(groups)))
  sums <- vapply(groups, function(i) sum(weights[i]), 1)
  rows$share <- weights * c(0, lengths(groups) / sums)[group + 1L]
  list(labels = labels, rows = rows, groups = groups, group = group, sums = sums)
}

predict_averages <- function(fit, query, average_by, request) {
  grouped <- grouped_rows(query, average_by)
  groups <- grouped$groups
  is_response <- request$type == "response"
  rows <- with_replicates(grouped$rows, fit$model, is_response, joint = TRUE, grouped$group)
  latent <- latent_mixture(fit, rows, nugget_apart = request$type == "expected")
  leads <- take(rows[c("row", "output")], vapply(groups, function(i) i[1], 1L))
  scales <- if (isTRUE(request$total)) grouped$sums else rep(1, length(groups))
  variances <- linear_average_variances(fit, rows, groups, latent, request$type)
  summarize <- function(p, i) {
    # A group of one row takes that row's own prediction.
    alone <- lengths(groups[i]) == 1
    predictive_at <- function(own) new_predictive(fit, p, take(latent, unlist(own)))
    if (!is.null(request$threshold)) {
      request$threshold[[p]] <- request$threshold[[p]] / scales[i[1]]
    }
    request$variances <- variances[i[!alone], , drop = FALSE]
    parts <- list(
      summarize_predictive(predictive_at(groups[i][alone]), request),
      summarize_averages(fit, rows, groups[i][!alone], predictive_at(groups[i][!alone]), request)
    )
    take(bind_tables(parts), order(c(which(alone), which(!alone))))
  }
  values <- by_output(fit, leads$output, function(p, i) {
    # A threshold for totals is another for the mean of each weight of group.
    if (is.null(request$threshold) || length(i) == 0) {
      return(summarize(p, i))
    }
    alike <- split(i, match(scales[i], scales[i]))
    take(bind_tables(lapply(alike, summarize, p = p)), order(unlist(alike)))
  })
  scaled <- names(values) != "exceedance"
  values[scaled] <- lapply(values[scaled], `*`, scales)
  result_table(fit, grouped$labels, leads, values)
}

# The column that `weights` names, or NULL.
row_weights <- function(weights, data) {
  if (is.null(weights)) {
    return(NULL)
  }
  if (!rlang::is_string(weights)) {
    fail("`weights` must be the name of a column of `newdata`, not %s.", described(weights))
  }
  match_names(weights, colnames(data), "column", "weights")
  column <- if (is.matrix(data)) data[, weights] else data[[weights]]
  # Areas may come with their unit, which the totals do not carry.
  if (inherits(column, "units")) {
    column <- as.vector(unclass(column))
  }
  values <- check_numeric_column(column, paste("Column", quoted(weights)))
  bad <- which(!is.finite(values) | values < 0)
  if (length(bad) > 0) {
    fail("`weights` is %s in row %d, but it must be 0 or above.", quoted(values[bad[1]]), bad[1])
  }
  values
}

# The columns of predict() for groups of one output's rows. `predictive` has those rows in turn,
# and `request` the groups' linear_average_variances().
summarize_averages <- function(fit, rows, groups, predictive, request) {
  is_linear <- request$type == "latent" || predictive$is_linear
  summarize <- if (is_linear) {
    summarize_linear_averages
  } else if (is_gated(predictive)) {
    summarize_hurdle_averages
  } else {
    summarize_nonlinear_averages
  }
  summarize(fit, rows, groups, predictive, request)
}

# The variance of the latent average, with a row for each group and a column for each component.
# It is NA unless the group has several rows and a linear output. All outputs are taken together.
linear_average_variances <- function(fit, rows, groups, latent, type) {
  components <- seq_along(component_weights(fit))
  is_linear <- type == "latent" | is_linear_output(fit, rows$output, fit$model$transforms)
  is_open <- is_linear & !is.na(latent$mean[, 1])
  open <- which(vapply(groups, function(i) length(i) > 1 && all(is_open[i]), NA))
  method <- list(
    covariances = function(part, reduce) {
      core <- core_rows(fit$model, part)$core
      lapply(components, function(k) reduce(call_engine(fit, cpp_covariance, core, component = k)))
    },
    estimate = function(k) {
      estimate_linear_total(fit, take(rows, groups[[open[k]]]), take(latent, groups[[open[k]]]))
    }
  )
  variances <- matrix(NA_real_, length(groups), length(components))
  variances[open, ] <- total_variances(fit, rows, groups[open], method) / lengths(groups[open])^2
  variances
}

# In each component the average is normal, so it is a mixture like any one row.
summarize_linear_averages <- function(fit, rows, groups, predictive, request) {
  sizes <- lengths(groups)
  weights <- component_weights(fit)
  shares <- rows$share[unlist(groups)]
  group <- rep(seq_along(groups), sizes)
  mean <- rowsum(shares * predictive$latent$mean, group) / sizes
  variance <- request$variances
  if (request$type == "response") {
    variance <- variance + outer(c(rowsum(shares^2, group)) / sizes^2, predictive$noises)
    if (!is.null(predictive$varying)) {
      variance <- variance + rowsum(shares^2 * predictive$varying, group) / sizes^2
    }
  }
  average <- list(mean = unname(mean), variance = unname(variance))
  average$weight <- weights_by_row(weights, length(groups))
  summarize_normals(average, request$level, request$threshold[[predictive$output]], fit$control)
}

summarize_nonlinear_averages <- function(fit, rows, groups, predictive, request) {
  sizes <- lengths(groups)
  shares <- rows$share[unlist(groups)]
  places <- places_in_turn(sizes)
  by_group <- function(x) lapply(places, function(i) x[i])
  means <- by_group(shares * response_moments(predictive)$mean)
  moments <- list(
    means = means,
    mean = vapply(means, mean, 1),
    trials = vapply(by_group(shares * (predictive$core$trials %||% 1)), mean, 1),
    is_even = vapply(by_group(abs(shares - 1) < 1e-9), all, NA)
  )
  open <- is.finite(moments$mean)
  method <- list(
    covariances = function(part, reduce) {
      list(reduce(joint_covariance(fit, part, request$type, fit$model$transforms)))
    },
    estimate = function(k) {
      own <- new_predictive(fit, predictive$output, take(predictive$latent, places[open][[k]]))
      estimate_nonlinear_total(fit, take(rows, groups[open][[k]]), own, request$type)
    }
  )
  totals <- total_variances(fit, rows, groups[open], method)
  moments$variance <- replace(moments$mean, open, totals / sizes[open]^2)
  summarize_by_law(predictive, moments, request)
}

places_in_turn <- function(sizes) Map(seq.int, cumsum(sizes) - sizes + 1L, cumsum(sizes))

group_columns <- function(average_by, data) {
  # Text with an element for each row could be either.
  could_be_names <- is.character(average_by) &&
    (length(average_by) == 1 || (any(average_by %in% names(data)) && !anyDuplicated(average_by)))
  is_column <- any(vapply(data, identical, NA, average_by))
  is_names <- is.character(average_by) &&
    (length(average_by) != nrow(data) || (could_be_names && !is_column))
  if (is_names && (length(average_by) <= ncol(data))) {
    return(as.list(data)[match_names(
      setdiff(average_by, "output"),
      names(data),
      "column",
      "average_by"
    )])
  }
  if (!is.atomic(average_by) || length(average_by) != nrow(data)) {
    fail(
      "`average_by` must name columns of `newdata` or label each of its %s, not be %s.",
      counted(nrow(data), "row"),
      described(average_by)
    )
  }
  list(group = average_by)
}

# predict(average_by = ): means over groups of rows.

predict_averages <- function(fit, query, average_by, request) {
  labels <- group_columns(average_by, query$data)
  check_not_result(names(labels), "The group")
  rows <- query$rows
  codes <- vapply(
    labels,
    function(x) as.double(match(x, sort(unique(x), method = "radix"))),
    numeric(nrow(query$data))
  )
  codes <- cbind(rows$output, matrix(codes, nrow(query$data))[rows$row, , drop = FALSE])
  kept <- stats::complete.cases(codes)
  groups <- unname(split(which(kept), site_index(codes[kept, , drop = FALSE])))
  group <- replace(integer(length(kept)), unlist(groups), rep(seq_along(groups), lengths(groups)))
  rows <- with_replicates(rows, fit$model, request$type == "response", joint = TRUE, group)
  request$has_replicates <- TRUE
  each <- predict_in_tiles(fit, rows, request)
  moments <- list(means = lapply(groups, function(i) each$mean[i]))
  moments$mean <- vapply(moments$means, mean, 1)
  # A group of one row takes that row's own prediction, and needs no variance.
  alone <- lengths(groups) == 1
  moments$variance <- replace(moments$mean, alone, NA)
  open <- is.finite(moments$variance)
  moments$variance[open] <- total_variances(fit, rows, groups[open], request$type) /
    lengths(groups[open])^2
  first <- vapply(groups, function(i) i[1], 1L)
  leads <- take(rows[c("row", "output")], first)
  values <- by_output(fit, leads$output, function(p, i) {
    summarize_average(fit, p, take(moments, i), request)
  })
  values <- Map(replace, values, list(alone), take(each[names(values)], first[alone]))
  result_table(fit, labels, leads, values)
}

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

# For each group of rows, the variance of its sum. Small groups share a covariance matrix, except
# where that is approximate, and so would make one group's result depend on the others.
total_variances <- function(fit, rows, groups, type, size = 300L) {
  sizes <- lengths(groups)
  is_apart <- sizes > size | fit$solver == "vecchia"
  batch <- ifelse(is_apart, -seq_along(groups), cumsum(sizes * !is_apart) %/% size)
  batches <- split(seq_along(groups), batch)
  advance <- progress_bar(fit$control, "Averaging", length(batches))
  totals <- numeric(length(groups))
  for (own in batches) {
    part <- take(rows, unlist(groups[own]))
    totals[own] <- if (length(own) == 1) {
      total_variance(fit, part, type)
    } else {
      covariance <- joint_covariance(fit, part, type, fit$model$transforms)
      within <- split(seq_len(nrow(covariance)), rep(own, sizes[own]))
      vapply(within, function(i) sum(covariance[i, i]), 1)
    }
    if (!is.null(advance)) {
      advance()
    }
  }
  pmax(totals, 0)
}

# The sum of all entries of the rows' covariance, from pairs of blocks so that memory stays bounded.
total_variance <- function(fit, rows, type, size = 1500L) {
  blocks <- in_blocks(length(rows$output), size)
  total <- 0
  for (a in seq_along(blocks)) {
    for (b in seq_len(a)) {
      covariance <- joint_covariance(
        fit,
        take(rows, union(blocks[[a]], blocks[[b]])),
        type,
        fit$model$transforms
      )
      own <- seq_along(blocks[[a]])
      total <- total + if (a == b) sum(covariance) else 2 * sum(covariance[own, -own])
    }
  }
  total
}

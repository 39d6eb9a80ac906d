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
  advance <- progress_bar(fit$control, "Averaging", length(groups))
  means <- predict_in_tiles(fit, rows, request[c("type", "level")])$mean
  rows <- with_replicates(rows, fit$model, request$type == "response", joint = TRUE)
  moments <- list(
    mean = vapply(groups, function(i) mean(means[i]), 1),
    variance = vapply(
      groups,
      function(i) {
        if (!is.null(advance)) {
          advance()
        }
        if (is.finite(mean(means[i]))) {
          total_variance(fit, take(rows, i), request$type) / length(i)^2
        } else {
          mean(means[i])
        }
      },
      1
    )
  )
  leads <- take(rows[c("row", "output")], vapply(groups, function(i) i[1], 1L))
  values <- by_output(fit, leads$output, function(p, i) {
    summarize_average(fit, p, take(moments, i), request)
  })
  result_table(fit, labels, leads, values)
}

group_columns <- function(average_by, data) {
  is_names <- is.character(average_by) &&
    (all(average_by %in% names(data)) || length(average_by) != nrow(data))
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
  max(total, 0)
}

summarize_average <- function(fit, p, moments, request) {
  mean <- moments$mean
  sd <- sqrt(moments$variance)
  if (request$type == "latent" || channel_of(fit, p)$is_linear) {
    shape <- list(mean, sd)
    law <- list(stats::qnorm, stats::pnorm)
  } else if (support_of(fit$likelihoods[[p]]) == "binary") {
    size <- pmin(pmax(mean * (1 - mean) / sd^2 - 1, 1e-2), 1e8)
    shape <- list(mean * size, (1 - mean) * size)
    law <- list(stats::qbeta, stats::pbeta)
  } else {
    spread <- log1p((sd / pmax(mean, 1e-300))^2)
    shape <- list(log(mean) - spread / 2, sqrt(spread))
    law <- list(stats::qlnorm, stats::plnorm)
  }
  quantiles <- lapply(interval_probabilities(request$level), law[[1]], shape[[1]], shape[[2]])
  exceedance <- if (!is.null(request$threshold)) {
    list(exceedance = law[[2]](request$threshold[[p]], shape[[1]], shape[[2]], lower.tail = FALSE))
  }
  c(list(mean = mean, sd = sd), quantiles, exceedance)
}

# predict(average_by = ): means over groups of rows.

predict_averages <- function(fit, query, average_by, request) {
  labels <- lapply(group_columns(average_by, query$data), read_column)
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
  latent <- latent_mixture(fit, rows, nugget_apart = request$type == "expected")
  leads <- take(rows[c("row", "output")], vapply(groups, function(i) i[1], 1L))
  values <- by_output(fit, leads$output, function(p, i) {
    # A group of one row takes that row's own prediction.
    alone <- lengths(groups[i]) == 1
    predictive_at <- function(own) new_predictive(fit, p, take(latent, unlist(own)))
    parts <- list(
      summarize_predictive(predictive_at(groups[i][alone]), request),
      summarize_averages(fit, rows, groups[i][!alone], predictive_at(groups[i][!alone]), request)
    )
    take(bind_tables(parts), order(c(which(alone), which(!alone))))
  })
  result_table(fit, labels, leads, values)
}

# The columns of predict() for groups of one output's rows. `predictive` has those rows in turn.
summarize_averages <- function(fit, rows, groups, predictive, request) {
  is_linear <- request$type == "latent" || predictive$is_linear
  summarize <- if (is_linear) summarize_linear_averages else summarize_nonlinear_averages
  summarize(fit, rows, groups, predictive, request)
}

# In each component the average is normal, so it is a mixture like any one row.
summarize_linear_averages <- function(fit, rows, groups, predictive, request) {
  sizes <- lengths(groups)
  weights <- component_weights(fit)
  mean <- rowsum(predictive$latent$mean, rep(seq_along(groups), sizes)) / sizes
  open <- !is.na(mean[, 1])
  places <- places_in_turn(sizes)[open]
  method <- list(
    covariances = function(part, reduce) {
      core <- core_rows(fit$model, part)$core
      lapply(seq_along(weights), function(k) {
        reduce(call_engine(fit, cpp_covariance, core, component = k))
      })
    },
    estimate = function(k) {
      estimate_linear_total(
        fit,
        take(rows, groups[open][[k]]),
        take(predictive$latent, places[[k]])
      )
    }
  )
  totals <- total_variances(fit, rows, groups[open], method)
  variance <- mean
  variance[open, ] <- totals / sizes[open]^2
  if (request$type == "response") {
    variance <- variance + outer(1 / sizes, predictive$noises)
  }
  average <- list(mean = unname(mean), variance = unname(variance))
  average$weight <- weights_by_row(weights, length(groups))
  summarize_normals(average, request$level, request$threshold[[predictive$output]], fit$control)
}

summarize_nonlinear_averages <- function(fit, rows, groups, predictive, request) {
  sizes <- lengths(groups)
  means <- unname(split(response_moments(predictive)$mean, rep(seq_along(groups), sizes)))
  moments <- list(means = means, mean = vapply(means, mean, 1))
  open <- is.finite(moments$mean)
  places <- places_in_turn(sizes)[open]
  method <- list(
    covariances = function(part, reduce) {
      list(reduce(joint_covariance(fit, part, request$type, fit$model$transforms)))
    },
    estimate = function(k) {
      own <- new_predictive(fit, predictive$output, take(predictive$latent, places[[k]]))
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

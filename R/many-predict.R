# Predictions, covariances, draws and densities from a fit of many outputs.

#' @export
predictions_of.coregp_many <- function(fit, newdata, average_by, request) {
  is_apart <- !is.null(request$terms) || !is.null(request$derivative)
  if (is_apart || is_raster(newdata) || is_polygons(average_by)) {
    refuse_many("Terms, derivatives, rasters and polygons are")
  }
  asked <- many_query(fit, newdata, request$outputs)
  if (is_averaged(average_by, request)) {
    asked$query$weights <- row_weights(request$weights, newdata %||% asked$query$data)
    return(predict_many_averages(fit, asked, average_by, request))
  }
  moments <- marginal_moments(fit, asked$query$rows, asked$cells, request$type)
  values <- summarize_cells(fit, asked$cells, moments, request)
  many_table(fit, asked$query$inputs, asked$cells, values)
}

# `what` starts a sentence.
refuse_many <- function(what) {
  fail(
    "%s not available for the model of many outputs; see `?many_outputs`.",
    what,
    hint = "For up to a few hundred outputs, give `rank` to get the general model."
  )
}

many_table <- function(fit, inputs, cells, values) {
  with_geometry(result_table(list(outputs = fit$outputs), inputs, cells, values))
}

summarize_cells <- function(fit, cells, moments, request) {
  thresholds <- unlist(request$threshold, use.names = FALSE)[cells$output]
  summarize <- function(predictive, i) {
    request$threshold <- if (!is.null(thresholds)) list(thresholds[i[1]])
    summarize_predictive(predictive, request)
  }
  by_transform(fit, cells$output, moments, request$type == "response", summarize, thresholds %||% 0)
}

# An average is predicted as one more site would be. Its variance in each group is the one that the
# group's own fit gives.
predict_many_averages <- function(fit, asked, average_by, request) {
  query <- asked$query
  outputs <- unique(asked$cells$output)
  is_linear <- request$type == "latent" || all(fit$transforms[outputs] == "none")
  if (!is_linear || length(asked$cells$site) != length(outputs) * length(query$rows$row)) {
    refuse_many("Averages through a transform, or of rows that name their outputs, are")
  }
  query$rows <- with_replicates(query$rows, fit$groups[[1]]$fit$model, FALSE)
  average_by <- average_by %||% factor(rep("all", nrow(query$data)))
  grouped <- grouped_rows(query, average_by)
  rows <- unlist(grouped$groups)
  sizes <- lengths(grouped$groups)
  shares <- grouped$rows$share[rows] / rep(sizes, sizes)
  average <- function(x, power) {
    rowsum(shares^power * x[rows, , drop = FALSE], rep(seq_along(sizes), sizes))
  }
  sites <- site_moments(fit, query$rows)
  sites <- Map(average, sites[c("design", "scores", "noise")], c(1, 1, 2))
  latent <- list(type = "latent", level = 0.95)
  sites$variance <- do.call(
    cbind,
    lapply(fit$groups, function(group) {
      predict_averages(group$fit, query, average_by, latent)$sd^2
    })
  )
  cells <- query_cells(length(sizes), NULL, outputs)
  cells <- list(
    site = cells$row,
    row = query$rows$row[rows[cumsum(sizes)]][cells$row],
    output = cells$output
  )
  scales <- if (request$total) grouped$sums[cells$site] else 1
  moments <- Map(`*`, cell_moments(fit, sites, cells), list(scales, scales^2, scales^2))
  many_table(fit, grouped$labels, cells, summarize_cells(fit, cells, moments, request))
}

# Of the cells on the model's scale, as predict_covariance() gives it.
#' @export
covariance_of.coregp_many <- function(fit, newdata, outputs, type) {
  check_size <- function(n) check_matrix_size(n, n, fit$control, "A covariance matrix", 5)
  asked <- many_query(fit, newdata, outputs, check_size)
  rows <- asked$query$rows
  cells <- asked$cells
  sites <- site_moments(fit, rows)
  parts <- lapply(seq_along(fit$groups), function(g) {
    group <- fit$groups[[g]]
    between <- latent_covariance_of(group$fit, rows)
    diag(between) <- diag(between) + (type == "response") * sites$noise[, g]
    if (g == length(fit$groups)) {
      between <- between + tcrossprod(loading_errors(fit, sites$scores))
    }
    root <- group_root(group, fit, cells$output)
    between[cells$site, cells$site, drop = FALSE] * outer_product(root, root, fit$control)
  })
  covariance <- Reduce(`+`, parts)
  gap <- cell_gaps(fit, rows, cells, type)
  i <- which(!is.na(gap))
  covariance[i, ] <- covariance[, i] <- 0
  covariance[cbind(i, i)] <- fit$gaps$variance[gap[i]]
  covariance
}

# A column for each draw, as draw_measurements() gives them.
#' @export
draws_of.coregp_many <- function(fit, newdata, outputs, nsim, type) {
  check_size <- function(n) check_matrix_size(n, nsim, fit$control, "A joint draw", 6 + 30 / nsim)
  asked <- many_query(fit, newdata, outputs, check_size)
  rows <- asked$query$rows
  cells <- asked$cells
  n_sites <- length(rows$row)
  normals <- function(n, count) matrix(stats::rnorm(n * count), n, count)
  sites <- site_moments(fit, rows)
  moments <- marginal_moments(fit, rows, cells, type, sites)
  draws <- matrix(moments$mean, length(cells$site), nsim)
  wanted <- unique(cells$output)
  places <- list(site = cells$site, output = match(cells$output, wanted))
  for (g in seq_along(fit$groups)) {
    own <- fit$groups[[g]]$fit
    root <- group_root(fit$groups[[g]], fit, wanted)
    centre <- c(latent_mixture(own, rows)$mean)
    errors <- loading_errors(fit, sites$scores) * (g == length(fit$groups))
    # Each draw takes a process over the sites for each column of the root.
    for (block in in_blocks(nsim, max(1, 4e6 %/% max(n_sites * ncol(root), 1)))) {
      count <- length(block) * ncol(root)
      processes <- draw_rows(own, rows, count, "latent") -
        centre +
        errors %*% normals(ncol(errors), count) +
        sqrt((type == "response") * sites$noise[, g]) * normals(n_sites, count)
      for (k in seq_along(block)) {
        columns <- processes[, (k - 1) * ncol(root) + seq_len(ncol(root)), drop = FALSE]
        draws[, block[k]] <- draws[, block[k]] + cell_products(columns, root, places, fit$control)
      }
    }
  }
  i <- which(!is.na(moments$gap))
  draws[i, ] <- moments$mean[i] + sqrt(moments$variance[i]) * normals(length(i), nsim)
  for (name in if (type != "latent") setdiff(fit$transforms[wanted], c("none", NA))) {
    i <- which(fit$transforms[cells$output] == name)
    noise <- (type == "expected") * moments$noise[i]
    draws[i, ] <- transforms[[name]]$moments(c(draws[i, ]), rep(noise, nsim))$mean
  }
  draws
}

# The columns of held_out_columns(), for cells whose values were `observed`.
many_held_out <- function(fit, rows, cells, observed, level) {
  moments <- marginal_moments(fit, rows, cells, "response")
  by_transform(fit, cells$output, moments, TRUE, function(predictive, i) {
    transform <- predictive$transform
    z <- transform$forward(observed[i])
    normal <- list(predictive$normal$mean, sqrt(predictive$normal$variance))
    c(
      summarize_predictive(predictive, list(type = "response", level = level)),
      list(
        residual = (z - normal[[1]]) / normal[[2]],
        log_density = stats::dnorm(z, normal[[1]], normal[[2]], log = TRUE) +
          transform$log_slope(observed[i], rounding_step(observed[i]))
      )
    )
  })
}

#' @export
densities_of.coregp_many <- function(fit, newdata, y) {
  asked <- many_query(fit, newdata, NULL)
  if (is.null(y)) {
    data <- if (is.null(newdata)) fit$data else as_plain_table(newdata, "newdata")
    y <- response_values_of(response_frame(fit$arguments, fit$data), data, "newdata")
    y <- if (is.null(newdata)) {
      fitted_grid(fit)$values[asked$query$rows$row, ]
    } else {
      response_matrix(y)
    }
  }
  y <- check_numeric_column(c(as.matrix(y)), "`y`")
  if (length(y) != length(asked$cells$site)) {
    fail(
      "There are %s for %s.",
      counted(length(y), "observed value"),
      counted(length(asked$cells$site), "prediction")
    )
  }
  cells <- take(asked$cells, !is.na(y))
  many_held_out(fit, asked$query$rows, cells, y[!is.na(y)], 0.95)$log_density
}

# The components have seen every value, so each fold is a whole new fit.
#' @export
validation_of.coregp_many <- function(fit, plan, folds, ...) {
  by <- plan$by
  level <- plan$level
  if (plan$independent) {
    refuse_many("`independent` is")
  }
  if (!by %in% c("value", "site") || length(folds) > 1) {
    refuse_many("Cross-validation other than in a number of folds of values or sites is")
  }
  grid <- fitted_grid(fit)
  sites <- fit$groups[[1]]$fit
  asked <- many_query(fit, NULL, NULL)
  observed <- grid$values[cbind(asked$cells$row, asked$cells$output)]
  is_held <- !is.na(observed) & asked$cells$row %in% sites$model$observations$row
  cells <- take(asked$cells, is_held)
  observed <- observed[is_held]
  place <- observation_places(sites$model)[match(cells$row, sites$model$observations$row)]
  unit <- if (by == "site") place else seq_along(observed)
  folds <- check_count(
    folds %||% min(10L, max(unit)),
    "folds",
    if (by == "site") 2L else 5L,
    max(unit)
  )
  fold <- sample(rep_len(seq_len(folds), max(unit)))[unit]
  held <- unname(split(seq_along(fold), fold))
  task <- function(k) c(take(cells, held[[k]]), list(observed = observed[held[[k]]]))
  parts <- map_tasks(folds, task, predict_many_fold, grid, level, name = "Cross-validating")
  values <- take(bind_tables(parts), order(unlist(held)))
  known <- list(fold = fold, observed = observed, censored = logical(length(fold)))
  structure(
    list(
      predictions = many_table(fit, asked$query$inputs, cells, c(known, values)),
      scores = scores_by_output(fit$outputs, c(cells, list(observed = observed)), values),
      plan = list(by = by, refit = TRUE, level = level, has_folds = TRUE)
    ),
    class = "coregp_cv"
  )
}

predict_many_fold <- function(held, grid, level) {
  grid$values[cbind(held$row, held$output)] <- NA
  rest <- suppressWarnings(fit_many(grid), "coregp_warning")
  rest$arguments <- grid$arguments
  rows <- new_query(rest$groups[[1]]$fit, NULL)$rows
  held$site <- match(held$row, rows$row)
  many_held_out(rest, rows, held, held$observed, level)
}

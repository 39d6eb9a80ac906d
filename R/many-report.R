# The methods that describe a fit of many outputs. None forms a matrix between outputs unasked.

#' @export
print.coregp_many <- function(x, ...) {
  fit <- check_many(x, "x")
  cli::cat_line(many_heading(fit))
  print_section("Groups of components", group_table(fit))
  invisible(x)
}

many_heading <- function(fit) {
  sites <- fit$groups[[1]]$fit
  n_components <- ncol(fit$scores)
  fields <- c(
    Outputs = listed(fit$outputs),
    Model = sprintf(
      "%s and %d smaller, in %s with a kernel each",
      counted(fit$rank, "leading component"),
      n_components - fit$rank,
      counted(length(fit$groups), "group")
    ),
    Kernels = model_in_words(sites),
    Gaps = if (length(fit$gaps$site) > 0) {
      paste(counted(length(fit$gaps$site), "missing value"), "filled in from the other outputs")
    },
    Solver = solver_summary(sites),
    Search = if (fit$converged) "converged" else "NOT converged for some groups"
  )
  c(
    sprintf(
      "Gaussian process for %s, from %s",
      counted(length(fit$outputs), "output"),
      counted(nrow(fit$scores), if (fit$arguments$deterministic) "run" else "sample")
    ),
    labelled_lines(fields)
  )
}

# For each group: its share of the standardized outputs' variance, and the share of that which is
# left when a site is predicted from the others.
group_table <- function(fit) {
  squares <- colSums(fit$scores^2)
  rows <- lapply(fit$groups, function(group) {
    y <- group$fit$model$y
    left_out <- call_engine(group$fit, cpp_leave_out, seq_along(y))$mean
    list(
      components = paste(unique(range(group$columns)), collapse = " to "),
      variance = sum(squares[group$columns]) / sum(squares),
      unexplained = mean((y - left_out)^2, na.rm = TRUE) / mean(y^2)
    )
  })
  new_table(bind_tables(rows))
}

#' @export
summary.coregp_many <- function(object, ...) {
  check_dots(...)
  fit <- check_many(object, "object")
  groups <- group_table(fit)
  scales <- lapply(fit$groups, function(group) scale_table(group$fit))
  texts <- lapply(scales, function(own) own$text)
  result <- list(
    heading = many_heading(fit),
    rank = fit$rank,
    groups = groups,
    scales = new_table(c(
      list(parameter = scales[[1]]$label),
      rlang::set_names(texts, groups$components)
    )),
    variance = new_table(list(
      output = fit$outputs,
      variance = fit$spreads^2,
      noise = unname(noise_of(fit))
    )),
    converged = fit$converged
  )
  structure(result, class = "summary.coregp_many")
}

#' @export
print.summary.coregp_many <- function(x, ...) {
  cli::cat_line(x$heading)
  print_section("Groups of components", x$groups)
  print_section("Length scales and shapes, by group", x$scales)
  print_section(
    "Variance of each output and of its noise; see $variance",
    ranges_over_outputs(x$variance[-1])
  )
  invisible(x)
}

#' @export
noise_of.coregp_many <- function(fit) {
  noise <- vapply(fit$groups, function(group) noise_variance(group$fit), 1)
  rlang::set_names(fit$scales^2 * drop(group_variances(fit) %*% noise), fit$outputs)
}

#' @export
sigma.coregp_many <- function(object, ...) {
  check_dots(...)
  sqrt(noise_of(check_many(object, "object")))
}

#' @export
coef.coregp_many <- function(object, ...) {
  check_dots(...)
  by_group <- lapply(check_many(object, "object")$groups, function(group) {
    table <- scale_table(group$fit)
    rlang::set_names(parameter_values(group$fit)[table$index], table$label)
  })
  unlist(rlang::set_names(by_group, paste0("group", seq_along(by_group))))
}

#' @export
nobs.coregp_many <- function(object, ...) {
  fit <- check_many(object, "object")
  nrow(fit$scores) * length(fit$outputs) - length(fit$gaps$site)
}

#' @export
formula.coregp_many <- function(x, ...) {
  check_dots(...)
  fit <- check_many(x, "x")
  spelt_formula(response_frame(fit$arguments, fit$data))
}

#' @export
fitted.coregp_many <- function(object, ...) {
  check_dots(...)
  many_fitted(check_many(object, "object"))$fitted
}

#' @export
residuals.coregp_many <- function(object, ...) {
  check_dots(...)
  values <- many_fitted(check_many(object, "object"))
  values$observed - values$fitted
}

# Matrices with a row for each sample that the fit uses, and a column for each output.
many_fitted <- function(fit) {
  asked <- many_query(fit, NULL, NULL)
  rows <- asked$query$rows
  moments <- marginal_moments(fit, rows, asked$cells, "expected")
  means <- summarize_cells(fit, asked$cells, moments, list(type = "response", level = 0.95))$mean
  used <- fit$groups[[1]]$fit$model$observations$row
  fitted <- matrix(means, length(rows$row), dimnames = list(rows$row, fit$outputs))
  list(
    fitted = fitted[match(used, rows$row), , drop = FALSE],
    observed = fitted_grid(fit)$values[used, , drop = FALSE]
  )
}

# Over the sites, of the outputs' fitted processes.
many_correlations <- function(fit, outputs) {
  shown <- chosen_outputs(fit, outputs)
  check_matrix_size(length(shown), length(shown), fit$control, "A correlation matrix", 8)
  sites <- site_moments(fit, fit$groups[[1]]$fit$model$observations)
  scores <- sites$scores - rep(colMeans(sites$scores), each = nrow(sites$scores))
  values <- outer_product(fit$loadings[shown, , drop = FALSE], scores, fit$control)
  correlation <- as_correlation(outer_product(values, values, fit$control))
  structure(correlation, dimnames = rep(list(fit$outputs[shown]), 2))
}

#' @export
correlations_of.coregp_many <- function(fit, level, outputs) {
  correlation <- many_correlations(fit, outputs)
  pairs <- which(lower.tri(correlation) & !is.na(correlation), arr.ind = TRUE)
  unknown <- rep(NA_real_, nrow(pairs))
  new_table(list(
    term = rep("total", nrow(pairs)),
    output1 = colnames(correlation)[pairs[, 2]],
    output2 = colnames(correlation)[pairs[, 1]],
    estimate = pmin(pmax(correlation[pairs], -1), 1),
    lower = unknown,
    upper = unknown
  ))
}

# The leading components, with a variance of 1 over the sites.
#' @export
latent_factors_of.coregp_many <- function(fit, newdata, level) {
  if (fit$rank == 0) {
    fail("No component of these outputs stands out from their noise, so there are no factors.")
  }
  query <- many_query(fit, newdata, 1L)$query
  sites <- site_moments(fit, query$rows)
  leading <- seq_len(fit$rank)
  sds <- sqrt(colMeans(fit$scores[, leading, drop = FALSE]^2))
  variances <- lapply(seq_along(fit$groups), function(g) {
    outer(sites$variance[, g], diag(fit$groups[[g]]$covariance))
  })
  each <- rep(sds, each = nrow(sites$scores))
  latent <- list(
    mean = c(sites$scores[, leading]) / each,
    variance = c(do.call(cbind, variances)[, leading]) / each^2
  )
  loadings <- outer(fit$scales, sds) * fit$loadings[, leading, drop = FALSE]
  dimnames(loadings) <- list(fit$outputs, paste("factor", leading))
  factor_result(
    query,
    summarize_normals(new_mixture(list(latent)), level, NULL, fit$control),
    loadings
  )
}

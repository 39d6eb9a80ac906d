# What a fit of many outputs knows at new sites; see R/many-fit.R.
#
# Its errors are a sum of independent parts, each a process over the sites times a covariance
# between the outputs. There is one for each group. With noise, one more is for the errors of the
# loadings.

# For `newdata`, the `query` of its sites, and the wanted `cells`: for each, its `site` among the
# query's rows, its `row` and its `output`. `check_size(n)` may refuse their number.
many_query <- function(fit, newdata, outputs, check_size = identity) {
  sites <- fit$groups[[1]]$fit
  wanted <- chosen_outputs(fit, outputs, NULL)
  labels <- NULL
  if (!is.null(newdata)) {
    newdata <- as_plain_table(newdata, "newdata", sites$frame$columns)
    column <- fit$arguments$output %||% if (!"output" %in% names(fit$data)) "output"
    if (isTRUE(column %in% names(newdata))) {
      labels <- output_index(newdata[[column]], fit$outputs, column, "newdata")
    }
    newdata[intersect(c(column, "output"), names(newdata))] <- NULL
  }
  query <- new_query(sites, newdata)
  n_sites <- length(query$rows$row)
  n <- if (is.null(labels)) as.double(n_sites) * length(wanted %||% fit$outputs) else n_sites
  check_size(n)
  check_memory(8 * 30 * n, fit$control, paste("Predicting", counted(n, "value")))
  cells <- query_cells(n_sites, labels, wanted, length(fit$outputs))
  cells <- list(site = cells$row, row = query$rows$row[cells$row], output = cells$output)
  list(query = query, cells = cells)
}

# At the query's `rows`, a row each: the trend's `design`, the components' `scores`, and for each
# group its `variance` and its `noise`. Those are NA where a row is incomplete.
site_moments <- function(fit, rows) {
  parts <- with_one_trend_warning(lapply(fit$groups, function(group) {
    own <- with_scores(group$fit, fit$scores[, group$columns, drop = FALSE])
    prepared <- core_rows(own$model, rows)
    is_trend <- seq_len(ncol(prepared$core$design)) <= ncol(fit$trend)
    design <- prepared$core$design[, is_trend, drop = FALSE]
    means <- if (nrow(design) > 0) call_engine(own, cpp_design_means, prepared$core)
    means <- means %||% prepared$core$design
    scores <- means[, !is_trend, drop = FALSE] +
      (design - means[, is_trend, drop = FALSE]) %*% group$coefficients
    list(
      design = spread_out(design, prepared$known),
      scores = spread_out(scores, prepared$known),
      variance = latent_mixture(own, rows)$variance,
      noise = noise_at(group$fit, rows)
    )
  }))
  joined <- function(name) do.call(cbind, lapply(parts, `[[`, name))
  c(parts[[1]]["design"], lapply(rlang::set_names(c("scores", "variance", "noise")), joined))
}

# Each output's loadings are in effect a regression on the leading scores, whose errors are the last
# group's noise. Times that group's covariance, the square of this is what their errors add.
loading_errors <- function(fit, scores) {
  last <- fit$groups[[length(fit$groups)]]
  leading <- seq_len(if (last$columns[1] > fit$rank) fit$rank else 0)
  sizes <- sqrt(colSums(fit$scores[, leading, drop = FALSE]^2))
  sweep(scores[, leading, drop = FALSE], 2, sqrt(noise_variance(last$fit)) / sizes, `*`)
}

group_variances <- function(fit) do.call(cbind, lapply(fit$groups, `[[`, "variances"))

# The latent `mean` and `variance` of some cells on the model's scale, and their `noise` variance.
cell_moments <- function(fit, sites, cells) {
  last <- length(fit$groups)
  sites$variance[, last] <- sites$variance[, last] + rowSums(loading_errors(fit, sites$scores)^2)
  variances <- group_variances(fit)
  scales <- fit$scales[cells$output]
  at_cells <- function(by_site, by_output) cell_products(by_site, by_output, cells, fit$control)
  list(
    mean = at_cells(sites$design, fit$trend) + scales * at_cells(sites$scores, fit$loadings),
    variance = scales^2 * at_cells(sites$variance, variances),
    noise = scales^2 * at_cells(sites$noise, variances)
  )
}

# For each cell, its site's row of one matrix times its output's row of another.
cell_products <- function(by_site, by_output, cells, control) {
  outputs <- unique(cells$output[!is.na(cells$output)])
  if (as.double(nrow(by_site)) * length(outputs) > 4 * length(cells$site)) {
    return(rowSums(by_site[cells$site, , drop = FALSE] * by_output[cells$output, , drop = FALSE]))
  }
  all <- outer_product(by_site, by_output[outputs, , drop = FALSE], control)
  all[cells$site + nrow(all) * (match(cells$output, outputs) - 1)]
}

# For each cell, the gap in the data that it is, or NA. The other outputs of its sample have then
# told all that is known of a measurement there, and without noise of the process too.
cell_gaps <- function(fit, rows, cells, type) {
  if (
    length(fit$gaps$site) == 0 ||
      length(cells$site) == 0 ||
      (type != "response" && !fit$arguments$deterministic)
  ) {
    return(rep(NA_integer_, length(cells$site)))
  }
  known <- fit$groups[[1]]$fit$model$observations$x
  site <- site_index(rbind(known, replace(rows$x, is.na(rows$x), limits$magnitude)))
  key <- function(site, output) cell_key(site, output, length(fit$outputs))
  match(
    key(site[nrow(known) + cells$site], cells$output),
    key(site[fit$gaps$site], fit$gaps$output)
  )
}

# As cell_moments(), with the fills at any gaps.
marginal_moments <- function(fit, rows, cells, type, sites = site_moments(fit, rows)) {
  moments <- cell_moments(fit, sites, cells)
  gap <- cell_gaps(fit, rows, cells, type)
  i <- which(!is.na(gap))
  moments$mean[i] <- fit$gaps$mean[gap[i]]
  moments$variance[i] <- fit$gaps$variance[gap[i]]
  moments$noise[i] <- 0
  c(moments, list(gap = gap))
}

# R with R R' = a group's covariance between these outputs, on the model's scale.
group_root <- function(group, fit, outputs) {
  spectrum <- in_core(cpp_spectrum(group$covariance, core_settings(fit$control)))
  loadings <- fit$scales[outputs] * fit$loadings[outputs, group$columns, drop = FALSE]
  outer_product(loadings, sqrt(pmax(spectrum$values, 0)) * t(spectrum$vectors), fit$control)
}

# Applies summarize(predictive, cells) to the cells of each transform, as by_predictive() does to
# those of each output. `apart` can split them further. Unless `is_response`, the noise is held
# apart from the latent value, as a nugget is.
by_transform <- function(fit, output, moments, is_response, summarize, apart = 0) {
  transform <- match(fit$transforms, names(transforms))[replace(output, is.na(output), 1L)]
  kind <- cell_key(match(apart, unique(apart)), transform, length(transforms))
  kinds <- if (length(kind) > 0) unique(kind) else 1
  plain <- list(likelihoods = list(gaussian_likelihood(0)), control = fit$control, outputs = kinds)
  by_output(plain, match(kind, kinds), function(k, i) {
    own <- take(moments[c("mean", "variance", "noise")], i)
    own$variance <- own$variance + is_response * own$noise
    latent <- c(new_mixture(list(own)), list(nugget = matrix((!is_response) * own$noise)))
    summarize(new_predictive(plain, 1L, latent, names(transforms)[c(transform[i], 1)[1]]), i)
  })
}

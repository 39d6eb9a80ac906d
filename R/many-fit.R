# The model for many outputs at shared sites; ?many_outputs describes it for users.
#
# The detrended, standardized outputs are split into principal components, and those into a few
# groups of like size. The components of a group share a kernel, which is an ordinary fit to their
# sum. Given that, one factorization predicts them all and estimates their covariance. So this is a
# sum of terms B k, each of whose B is held as loadings × covariance × loadings'.
#
# A fit holds its `data` and `arguments`, the `outputs` and their `transforms`, and:
#   scales      what each output was divided by, and `spreads`, its sd about the trend
#   trend       the least-squares coefficients, a row for each output, in the groups' trend basis
#   scores      sites × components; `loadings` is outputs × components
#   rank        how many components stand out from the rest, which make the last group
#   groups      each has its `fit`, its `columns` among the components, their `covariance` in units
#               of that fit's, their trend `coefficients`, and the `variances` it gives the outputs
#   gaps        for each missing cell: its `site`, `output`, and its fill's `mean` and `variance`

fit_many <- function(grid) {
  control <- grid$control
  y <- on_model_scale(grid$values, grid$transforms)
  prepared <- prepare_sites(grid, y)
  design <- prepared$model$trend$design
  n <- nrow(design)
  standard <- standardized_columns(y[prepared$model$observations$row, , drop = FALSE])
  filled <- filled_gaps(standard$y, control)
  y <- filled$y * rep(standard$scales, each = n) + rep(standard$centres, each = n)
  trend <- crossprod(y, design) / n
  residuals <- standardized_columns(y - outer_product(design, trend, control), FALSE, y)
  spreads <- residuals$scales
  dimensions <- dim(y) - c(ncol(design), 0)
  fit <- principal_components(residuals$y, dimensions, control)
  if (!grid$arguments$deterministic) {
    noise <- noise_sds(fit)
    residuals$scales <- residuals$scales * noise
    fit <- principal_components(residuals$y / rep(noise, each = n), dimensions, control)
  }
  fit$groups <- lapply(component_groups(fit$sizes, fit$rank), fit_group, fit, prepared)
  output <- (filled$cell - 1L) %/% n + 1L
  fit$gaps <- list(
    site = (filled$cell - 1L) %% n + 1L,
    output = output,
    mean = y[filled$cell],
    variance = filled$variance * standard$scales[output]^2
  )
  fit[c("outputs", "transforms")] <- grid[c("outputs", "transforms")]
  fit[c("scales", "spreads", "trend", "control")] <- list(residuals$scales, spreads, trend, control)
  fit$converged <- all(vapply(fit$groups, function(group) group$fit$converged, NA))
  fit$format_version <- format_version
  structure(fit, class = c("coregp_many", "coregp"))
}

outer_product <- function(a, b, control) in_core(cpp_outer_product(a, b, core_settings(control)))

on_model_scale <- function(values, names) {
  for (name in setdiff(names, "none")) {
    values[, names == name] <- transforms[[name]]$forward(values[, names == name])
  }
  values
}

# As prepare_fit(), for one output at the sites that can be used. A mixture of the outputs stands
# in for them all, so that rows count as copies only if they are so in every output.
prepare_sites <- function(grid, y) {
  mixture <- drop(replace(y, is.na(y), 0) %*% pseudo_random(seq_len(ncol(y)), 0))
  grid$sites$.score <- replace(mixture, is_sparse(y), NA)
  left_out <- rowSums(!is.na(y)) * is_sparse(y)
  if (any(left_out > 0)) {
    caution(
      "Dropped %s in %s with under half of the outputs.",
      counted(sum(left_out), "observed value"),
      counted(sum(left_out > 0), "sample"),
      hint = "The general model, which `rank` gives, would use them; see `?many_outputs`.",
      class = "coregp_dropped_warning"
    )
  }
  prepared <- prepare_fit(replace(grid$arguments, "control", list(grid$control)), grid$sites)
  model <- prepared$model
  observations <- model$observations
  point <- site_index(cbind(observations$x, observations$covariates))
  if (grid$arguments$deterministic && anyDuplicated(point)) {
    values <- grid$values[observations$row, , drop = FALSE]
    differences <- colSums(abs(values - values[match(point, point), , drop = FALSE]), na.rm = TRUE)
    for (p in utils::head(order(-differences / colSums(abs(values), na.rm = TRUE)), 1)) {
      observations$observed <- values[, p]
      check_single_valued(take(observations, !is.na(values[, p])), grid$outputs[p])
    }
  }
  if (length(model$y) < ncol(model$trend$design) + 3) {
    fail("There are only %s, too few for this trend.", counted(length(model$y), "complete row"))
  }
  prepared
}

# A column whose spread is only the rounding error of its `values` becomes zero.
standardized_columns <- function(y, centre = TRUE, values = y) {
  centres <- if (centre) colMeans(y, na.rm = TRUE) else numeric(ncol(y))
  sizes <- colMeans(abs(values), na.rm = TRUE)
  y <- y - rep(centres, each = nrow(y))
  scales <- sqrt(colMeans(y^2, na.rm = TRUE))
  scales[scales <= 1e-14 * sizes] <- 0
  list(
    y = y * rep(ifelse(scales > 0, 1 / scales, 0), each = nrow(y)),
    centres = centres,
    scales = scales
  )
}

# The `scores`, `loadings`, `sizes` and `rank`.
principal_components <- function(y, dimensions, control) {
  components <- in_core(cpp_components(y, core_settings(control)))
  sizes <- sqrt(colSums(components$scores^2))
  if (length(sizes) == 0) {
    fail("Every output is constant, or equals its trend exactly, so there is nothing to fit.")
  }
  c(components, list(sizes = sizes, rank = leading_rank(sizes, dimensions)))
}

# Roughly the sd of each standardized output's noise. Unless that is made the same for all, the
# noisiest outputs pass for components. Dividing by one less the leverage keeps an output from
# explaining itself.
noise_sds <- function(components) {
  is_leading <- seq_along(components$sizes) <= components$rank
  squares <- components$loadings^2
  rest <- squares[, !is_leading, drop = FALSE] %*% components$sizes[!is_leading]^2
  leverage <- rowSums(squares[, is_leading, drop = FALSE])
  pmin(pmax(sqrt(drop(rest) / nrow(components$scores)) / pmax(1 - leverage, 1e-3), 0.02), 1)
}

# The singular values that rise above those of noise in a matrix of these `dimensions`, by the
# threshold of Gavish and Donoho (2014). Beyond 40 components, more groups would cost more than
# they gain.
leading_rank <- function(sizes, dimensions) {
  shape <- min(dimensions) / max(dimensions)
  all <- c(sizes, numeric(max(min(dimensions) - length(sizes), 0)))
  threshold <- (0.56 * shape^3 - 0.95 * shape^2 + 1.82 * shape + 1.43) * stats::median(all)
  min(sum(sizes > max(threshold, 0.01 * sizes[1])), 40L)
}

# Smaller components are rougher and noisier, so a group holds only those within a factor of 5.
component_groups <- function(sizes, rank) {
  step <- floor(log(sizes[1] / sizes, 5))
  unname(split(seq_along(sizes), replace(step, seq_along(sizes) > rank, Inf)))
}

# A sum of processes that have one kernel has that kernel too.
fit_group <- function(columns, components, prepared) {
  scores <- components$scores[, columns, drop = FALSE]
  observations <- replace(prepared$model$observations, "observed", list(rowSums(scores)))
  prepared$model <- new_model(observations, layout_of(prepared$model), prepared$likelihoods)
  group <- list(fit = fit_prepared(prepared), columns = columns)
  gram <- call_engine(with_scores(group$fit, scores), cpp_design_gram)
  is_trend <- seq_len(ncol(gram)) <= ncol(gram) - length(columns)
  cross <- gram[is_trend, !is_trend, drop = FALSE]
  group$coefficients <- if (any(is_trend)) {
    solve(gram[is_trend, is_trend], cross, tol = 0)
  } else {
    cross
  }
  # With noise, the leading components have taken a degree of freedom each from the rest.
  taken <- if (columns[1] > components$rank && !prepared$arguments$deterministic) {
    components$rank
  } else {
    0
  }
  squares <- gram[!is_trend, !is_trend, drop = FALSE] - crossprod(cross, group$coefficients)
  group$covariance <- squares / max(nrow(scores) - sum(is_trend) - taken, 1)
  loadings <- components$loadings[, columns, drop = FALSE]
  mixed <- outer_product(loadings, group$covariance, group$fit$control)
  group$variances <- pmax(rowSums(mixed * loadings), 0)
  group
}

# A group's fit with `scores` as further columns of its trend's design, where a solver treats them
# as it does the response. A vast prior precision keeps them out of the trend itself.
with_scores <- function(fit, scores) {
  trend <- fit$model$trend
  trend$design <- cbind(trend$design, scores)
  trend$first[2] <- trend$first[2] + ncol(scores)
  trend$prior_precision <- c(trend$prior_precision, rep(1e100, ncol(scores)))
  fit$model$trend <- trend
  fit
}

check_many <- function(fit, name = "fit") {
  fit <- check_format(fit, "fit")
  is_whole <- function(group) {
    n_sites <- length(check_fit(group$fit, name)$model$y)
    all(n_sites == nrow(fit$scores), group$columns %in% seq_len(ncol(fit$scores)))
  }
  sizes <- lapply(fit[c("transforms", "scales", "trend", "loadings")], NROW)
  is_sound <- length(fit$groups) > 0 && is.matrix(fit$scores) && is.list(fit$gaps)
  if (!is_sound || any(sizes != length(fit$outputs)) || !all(vapply(fit$groups, is_whole, NA))) {
    fail("`%s` is damaged: parts of it are missing or do not match.", name, hint = "Fit it again.")
  }
  fit
}

# The fit's data, read again.
fitted_grid <- function(fit) read_grid(fit$arguments, fit$data)

# Rows that were entered twice. Replicates that agree exactly tell a fit that there is no noise, so
# copies must go. But rounded values also tie by chance, and those are data. An output's ties count
# as copies when there are far more of them than chance explains.

# Which of the cells are copies of earlier ones.
find_copies <- function(cells, likelihoods) {
  # Where there is no noise, repeats must agree.
  is_noisy <- !is_noise_free(likelihoods)
  is_copy <- follows_row <- logical(length(cells$row))
  # Equal for equal rows, and seldom otherwise: most data need no closer look.
  checksum <- cells$observed
  for (j in seq_len(ncol(cells$x))) {
    checksum <- checksum + sqrt(j + 0.1) * cells$x[, j]
  }
  for (i in rows_by_output(cells$output, length(likelihoods))[is_noisy]) {
    if (anyDuplicated(checksum[i]) == 0) {
      next
    }
    own <- take(cells, i)
    point <- site_index(cbind(own$x, own$covariates, own$offset, own$trials))
    is_tie <- duplicated(site_index(cbind(point, own$observed, own$known_variance, own$censoring)))
    if (!any(is_tie)) {
      next
    }
    always_ties <- all(is_tie == duplicated(point))
    chance <- replace(tie_chance(own$observed, point), is_censored(own) & duplicated(point), 1)
    # The chance of so many ties is below that of a Poisson count with the same mean.
    if (stats::ppois(sum(is_tie) - 1, sum(chance), lower.tail = FALSE) < 1e-3) {
      is_copy[i] <- is_tie & (always_ties | chance < 0.5)
    }
    follows_row[i] <- is_tie & always_ties
  }
  # An output of few values, such as yes and no, cannot show its own copies.
  is_copy | (follows_row & cells$row %in% cells$row[is_copy])
}

# For each value, a generous bound on the chance that a true replicate equals one of the earlier
# values at its `point`.
tie_chance <- function(y, point) {
  value <- match(y, unique(y))
  if (max(value) <= 2) {
    return(as.double(duplicated(point)))
  }
  # How common the value is at other points, as zeros are in rainfall.
  pair <- site_index(cbind(point, value))
  elsewhere <- length(y) - tabulate(point)[point]
  chance <- (tabulate(value)[value] - tabulate(pair)[pair]) / pmax(elsewhere, 1)

  order <- order(point, method = "radix")
  steps <- abs(diff(y[order]))[diff(point[order]) == 0]
  if (any(steps > 0)) {
    # Rounding makes a tie of any difference below the resolution. The lower quartile of the other
    # differences shows how dense they are near zero.
    quartile <- stats::quantile(steps[steps > 0], 0.25, names = FALSE)
    resolution <- pmax(last_digit(unique(y))[value], min(diff(sort(unique(y)))))
    chance <- pmax(chance, 1 / pmax(1, 3 * (quartile / resolution - 1)))
  }
  1 - (1 - chance)^(occurrence(point) - 1)
}

# The place of each value's last significant digit, such as 0.01 for 3.25; or 0 if it has over 8.
last_digit <- function(y) {
  result <- numeric(length(y))
  for (digits in 8:1) {
    fits <- y != 0 & abs(signif(y, digits) - y) <= 1e-12 * abs(y)
    result[fits] <- 10^(floor(log10(abs(y[fits]))) - digits + 1)
  }
  replace(result, y == 0, Inf)
}


drop_copies <- function(cells, likelihoods) {
  is_copy <- find_copies(cells, likelihoods)
  if (!any(is_copy)) {
    return(cells)
  }
  caution(
    "Dropped duplicates, from row %d on: the fit already holds %s that they repeat exactly.",
    min(cells$row[is_copy]),
    counted(sum(is_copy), "value"),
    hint = paste(
      "Rounding does not explain so many ties, so they look like rows entered twice. To keep them",
      "as replicates, use `coregp_control(check_values = FALSE)`."
    ),
    class = "coregp_dropped_warning"
  )
  take(cells, !is_copy)
}

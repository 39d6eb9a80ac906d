# Starting values for delays, in which the likelihood has many optima.

# Starting values for the first delay kernel: its parameters' `index`, and a list of `values` with
# the matching `shifts` of the inputs. The likeliest come first.
delay_candidates <- function(table, spec, statistics) {
  node <- nodes_with(spec, "shifts_input")[1][[1]]
  if (is.null(node)) {
    return(list(index = integer(), values = list(numeric())))
  }
  index <- own_indices(node)
  current <- table$value[index]
  is_kept <- (table$held | table$started)[index]
  scanned <- if (!all(is_kept)) {
    scan_delays(statistics$x[, node$columns[1]], statistics$standard, statistics$by_output)
  }
  scanned <- lapply(scanned, function(delays) ifelse(is_kept, current, current[1] + delays))
  values <- unique(if (any(current != 0)) c(list(current), scanned) else c(scanned, list(current)))
  shifts <- lapply(values, function(delays) list(column = node$columns[1], delays = delays))
  list(index = index, values = values, shifts = shifts)
}

# Joins the outputs one at a time, each by its strongest cross-correlation with one already placed.
# Further candidates each move one output to its next-best lag.
scan_delays <- function(time, values, by_output) {
  n_bins <- min(4L * max(lengths(by_output)), 4096L)
  grid <- seq(min(time), max(time), length.out = n_bins)
  spectra <- lapply(by_output, function(i) series_spectra(time[i], values[i], grid))
  usable <- which(lengths(spectra) > 0)
  delays <- numeric(length(by_output))
  placed <- usable[1]
  best <- vector("list", length(delays))
  moves <- list()
  while (length(left <- setdiff(usable, placed)) > 0) {
    for (p in left) {
      peaks <- lag_peaks(spectra[[placed[1]]], spectra[[p]], grid)
      peaks$lag <- peaks$lag + delays[placed[1]]
      if (is.null(best[[p]]) || peaks$score[1] > best[[p]]$score[1]) best[[p]] <- peaks
    }
    p <- left[which.max(vapply(best[left], function(peaks) peaks$score[1], 1))]
    delays[p] <- best[[p]]$lag[1]
    rivals <- which(best[[p]]$score > 0.3 * best[[p]]$score[1])[-1]
    moves <- c(moves, lapply(best[[p]]$lag[rivals], function(lag) list(p, lag)))
    placed <- c(p, placed)
  }
  moved <- lapply(utils::head(moves, 8), function(move) replace(delays, move[[1]], move[[2]]))
  c(list(delays), moved)
}

# The transforms of an output's coverage of the grid, its values there, and their squares: for the
# series itself, and for its changes, which place the lag of a slow drift more sharply.
series_spectra <- function(time, values, grid) {
  if (length(unique(time)) < 3) {
    return(NULL)
  }
  level <- stats::approx(time, values, grid, ties = mean)$y
  span <- max(4L, length(grid) %/% 64L)
  lapply(list(level, c(rep(NA, span), diff(level, span))), function(series) {
    columns <- cbind(!is.na(series), series, series^2)
    columns[is.na(columns)] <- 0
    stats::mvfft(rbind(columns, matrix(0, stats::nextn(2L * length(grid)) - length(grid), 3)))
  })
}

# The three lags of `b` behind `a` that would explain the most, allowing for their overlap.
lag_peaks <- function(a, b, grid) {
  steps <- seq(-(length(grid) %/% 2L), length(grid) %/% 2L)
  gain <- function(a, b) {
    sums <- Re(stats::mvfft(
      Conj(a[, c(1, 2, 1, 3, 1, 2)]) * b[, c(1, 1, 2, 1, 3, 2)],
      inverse = TRUE
    ))
    sums <- sums[steps %% nrow(sums) + 1L, ] / nrow(sums)
    means <- sums / pmax(sums[, 1], 1)
    product <- (means[, 4] - means[, 2]^2) * (means[, 5] - means[, 3]^2)
    explained <- (means[, 6] - means[, 2] * means[, 3])^2 / pmax(product, 1e-12)
    -pmax(sums[, 1] - 4, 0) * log1p(-pmin(explained, 0.98))
  }
  score <- gain(a[[1]], b[[1]]) + gain(a[[2]], b[[2]])
  peaks <- which(diff(sign(diff(c(-1, score, -1)))) < 0)
  peaks <- utils::head(peaks[order(-score[peaks], abs(steps[peaks]))], 3)
  list(lag = steps[peaks] * (grid[2] - grid[1]), score = score[peaks])
}

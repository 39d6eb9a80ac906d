# The missing cells of a grid, filled in from the other outputs by iterated principal components.
#
# Each round refits the shrunken components to the values and the present fills. The shrinkage
# starts strong and weakens for as long as that helps to recover some known cells, which are hidden
# for the purpose. Their errors then say how far the fills can be trusted.

# `y` has columns of mean 0 and variance 1, or of zeros. Gives `y` without gaps, and for each gap
# its `cell` in `y` and its `variance`.
filled_gaps <- function(y, control) {
  gaps <- which(is.na(y))
  if (length(gaps) == 0) {
    return(list(y = y, cell = gaps, variance = numeric()))
  }
  known <- which(!is.na(y))
  count <- min(max(length(gaps), 500), length(known) %/% 20)
  hidden <- known[unique(1 + floor((seq_len(count)^2 * sqrt(2)) %% 1 * length(known)))]
  truth <- y[hidden]
  refit <- function(y, open, ridge) {
    for (round in 1:4) {
      fitted <- in_core(cpp_shrunk_components(y, ridge, core_settings(control)))
      y[open] <- fitted[open]
    }
    list(y = y, misfit = colMeans((y - fitted)^2), ridge = ridge, error = y[hidden] - truth)
  }
  open <- c(gaps, hidden)
  best <- refit(replace(y, open, 0), open, 0.02 * length(y))
  while (best$ridge > 1e-13 * length(y)) {
    trial <- refit(best$y, open, best$ridge / 5)
    if (mean(trial$error^2) >= mean(best$error^2)) {
      break
    }
    best <- trial
  }
  # An output's fills are taken to be as much worse than others' as its known values are fitted
  # worse.
  misfit <- function(cell) best$misfit[(cell - 1) %/% nrow(y) + 1] + 1e-3 * mean(best$misfit)
  list(
    y = refit(replace(best$y, hidden, truth), gaps, best$ridge)$y,
    cell = gaps,
    variance = misfit(gaps) * mean(best$error^2 / misfit(hidden))
  )
}

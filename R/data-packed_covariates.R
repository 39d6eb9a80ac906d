# New rows of a wide design, such as a factor's, without their zeros. `covariates` then holds each
# row's other entries, and `covariate_places` their columns; both are padded, with 0 and 1. Rows
# without `covariate_places` hold their design in full, as a model's observations always do.

# A design of more columns than this is packed.
widest_unpacked <- 12L

# `design_at(i)` gives rows `i` of a design of `n` rows and `width` columns. It is called for a tile
# at a time.
packed_design <- function(n, width, design_at) {
  tiles <- lapply(in_blocks(n, max(1L, 1000000L %/% width)), function(i) {
    design <- design_at(i)
    # One missing value stands for all of a row's.
    if (anyNA(design)) {
      is_missing <- !stats::complete.cases(design)
      design[is_missing, ] <- 0
      design[is_missing, 1] <- NA
    }
    index <- which(design != 0 | is.na(design))
    row <- (index - 1L) %% length(i) + 1L
    cell <- cbind(row, occurrence(row))
    shape <- c(length(i), max(cell[, 2], 1L))
    list(
      covariates = replace(array(0, shape), cell, design[index]),
      covariate_places = replace(array(1L, shape), cell, (index - 1L) %/% length(i) + 1L)
    )
  })
  bind_packed(tiles)
}

# The rows of several packed designs, in turn.
bind_packed <- function(parts) {
  width <- max(vapply(parts, function(part) ncol(part$covariates), 1L))
  bind <- function(name, padding) {
    do.call(
      rbind,
      lapply(parts, function(part) {
        cbind(part[[name]], matrix(padding, nrow(part[[name]]), width - ncol(part[[name]])))
      })
    )
  }
  list(covariates = bind("covariates", 0), covariate_places = bind("covariate_places", 1L))
}

# The design's rows `i`, times a matrix with a row for each column that they use. `change` is first
# applied to the design's entries, and must keep zeros.
design_times <- function(rows, i, matrix, change = identity) {
  if (is.null(rows$covariate_places)) {
    return(change(rows$covariates[i, seq_len(nrow(matrix)), drop = FALSE]) %*% matrix)
  }
  result <- 0
  for (k in seq_len(ncol(rows$covariates))) {
    result <- result +
      change(rows$covariates[i, k]) * matrix[rows$covariate_places[i, k], , drop = FALSE]
  }
  result
}

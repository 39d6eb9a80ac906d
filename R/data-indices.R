# Numbering and grouping rows.

# The distinct rows of a matrix, numbered in sorted order.
site_index <- function(x) {
  columns <- unname(matrix_columns(x))
  order <- do.call(order, c(columns, method = "radix"))
  differs <- Reduce(`|`, lapply(columns, function(column) diff(column[order]) != 0))
  index <- integer(nrow(x))
  index[order] <- cumsum(c(TRUE, differs))[seq_along(order)]
  index
}

# For each element, how many times its value has occurred so far.
occurrence <- function(key) {
  order <- order(key, method = "radix")
  result <- integer(length(key))
  result[order] <- sequence(rle(key[order])$lengths)
  result
}

# At most `most` evenly spread positions from 1 to `n`.
evenly_spread <- function(n, most) unique(round(seq(1, n, length.out = min(n, most))))

# One number for each pair of a place (a row or a site) and an output.
cell_key <- function(place, output, n_outputs) as.double(place) * n_outputs + output

# For each output, the positions that hold it.
rows_by_output <- function(output, n_outputs) {
  if (n_outputs == 1) {
    return(list(which(output == 1)))
  }
  unname(split(seq_along(output), output_factor(output, as.character(seq_len(n_outputs)))))
}

output_factor <- function(output, outputs) {
  `attributes<-`(output, list(levels = outputs, class = "factor"))
}

# The positions from 1 to `n`, in runs of at most `size`.
in_blocks <- function(n, size) {
  lapply(seq_len(ceiling(n / size)), function(k) ((k - 1) * size + 1):min(k * size, n))
}

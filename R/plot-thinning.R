# Too many points are slow to draw and hide each other, so plots show some of them.

# About `most` rows of each output. Most are evenly spread `along` a column. The rest are the lowest
# and highest of `values` in each short stretch of it, so that no outlier goes unseen. The attribute
# `note` is a line for the caption, if rows were left out.
thinned <- function(table, most, along = seq_len(nrow(table)), values = NULL) {
  kept <- lapply(split(seq_len(nrow(table)), table$output), function(i) {
    if (length(i) <= most) {
      return(i)
    }
    i <- i[order(along[i])]
    extremes <- if (!is.null(values)) {
      stretch <- ceiling(seq_along(i) / length(i) * most / 10)
      order <- order(stretch, values[i])
      order[!duplicated(stretch) | !duplicated(stretch, fromLast = TRUE)]
    }
    i[sort(union(evenly_spread(length(i), most - length(extremes)), extremes))]
  })
  kept <- unlist(kept, use.names = FALSE)
  note <- if (length(kept) < nrow(table)) {
    sprintf(
      "Thinned to %s of %s%s",
      format(length(kept), big.mark = ","),
      counted(nrow(table), "value"),
      if (is.null(values)) "" else ", keeping the extremes"
    )
  }
  structure(table[kept, , drop = FALSE], note = note)
}

# Lines of a caption, wrapped to fit under a plot; NULLs are left out.
caption_lines <- function(...) {
  if (length(c(...)) > 0) paste(strwrap(c(...), 90), collapse = "\n")
}

# A job is refused if it cannot fit in `memory_limit`, and announced if it will be slow.
# bench/memory.R sets the estimates of memory against real peaks.

# `what` starts a sentence.
check_memory <- function(bytes, control, what, hint = "Ask for fewer at a time,") {
  if (bytes > control$memory_limit) {
    fail(
      "%s needs %s, over the limit of %s.",
      what,
      format_bytes(bytes),
      format_bytes(control$memory_limit),
      hint = paste(hint, "or raise `memory_limit` in `coregp_control()`."),
      class = "coregp_memory_error"
    )
  }
}

# `copies` is how many matrices of this size the job holds at its peak.
check_matrix_size <- function(rows, cols, control, what, copies = 1) {
  check_memory(
    8 * copies * as.numeric(rows) * cols,
    control,
    sprintf("%s of %s by %s", what, counted(rows, "row"), counted(cols, "column"))
  )
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
}

# How many rows to work on at a time, if each needs `numbers` numbers. A tile takes a quarter of the
# limit at most, and gains no speed beyond 256 MB.
tile_rows <- function(numbers, control) {
  as.integer(max(100, min(control$memory_limit / 4, 2.56e8) / (8 * numbers)))
}

# The solvers' costs count flops of a matrix product, of which a core does about this many a second.
flops_per_second <- 5e10

# `what` starts a sentence, and `why` ends it; neither is evaluated for a quick job.
announce_if_slow <- function(flops, control, what, why, hint = NULL) {
  if (!isTRUE(flops > 60 * flops_per_second)) {
    return()
  }
  # Each further thread is worth less than the first.
  seconds <- flops / flops_per_second / core_settings(control)$threads^0.8
  if (seconds > 60) {
    rlang::inform(
      c(sprintf("%s may take about %s: %s.", what, format_duration(seconds), why), as_hints(hint)),
      class = c("coregp_slow_message", "coregp_message")
    )
  }
}

format_duration <- function(seconds) {
  units <- c(minute = 60, hour = 3600, day = 86400)
  unit <- units[max(1, which(seconds >= 2 * units))]
  counted(signif(round(seconds / unit), 2), names(unit))
}

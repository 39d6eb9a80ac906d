#' @export
format.coregp_kernel <- function(x, ..., digits = 4L) {
  x <- check_kernel(x, "x")
  kernel_table(x)
  kernel_lines(x, digits)
}

#' @export
print.coregp_kernel <- function(x, ...) {
  cli::cat_line(format(x, ...))
  invisible(x)
}

kernel_lines <- function(node, digits) {
  if (node$type == "select") {
    lines <- kernel_lines(node$parts[[1]], digits)
    noun <- if (length(node$columns) == 1) "column" else "columns"
    lines[1] <- paste(lines[1], "on", noun, listed(node$columns))
    return(lines)
  }
  branches <- if (cli::is_utf8_output()) {
    c("\u251c\u2500 ", "\u2502  ", "\u2514\u2500 ", "   ")
  } else {
    c("|- ", "|  ", "`- ", "   ")
  }
  below <- lapply(seq_along(node$parts), function(i) {
    lines <- kernel_lines(node$parts[[i]], digits)
    own <- if (i < length(node$parts)) branches[1:2] else branches[3:4]
    paste0(rep(own, c(1, length(lines) - 1)), lines)
  })
  values <- lapply(node$values, format_values, digits)
  if (node$type == "coregionalization") {
    values <- c(list(n_outputs = nrow(node$values$W), rank = ncol(node$values$W)), values)
  }
  c(paste0(node$type, format_arguments(values)), unlist(below))
}

format_arguments <- function(values) {
  values <- values[lengths(values) > 0]
  if (length(values) == 0) {
    ""
  } else {
    paste0("(", paste(names(values), "=", values, collapse = ", "), ")")
  }
}

format_values <- function(x, digits = 4L, most = 6L) {
  shown <- c(format_each(utils::head(c(x), most), digits), if (length(x) > most) "...")
  if (length(x) > 1) paste0("[", paste(shown, collapse = ", "), "]") else shown
}

format_each <- function(x, digits = 3L) vapply(x, format, "", digits = digits, USE.NAMES = FALSE)

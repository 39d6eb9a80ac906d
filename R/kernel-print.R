#' @export
format.coregp_kernel <- function(x, ..., digits = 4L) {
  x <- check_whole_kernel(x, "x")
  kernel_lines(x, digits)
}

#' @export
print.coregp_kernel <- function(x, ...) {
  cli::cat_line(format(x, ...))
  invisible(x)
}

kernel_lines <- function(node, digits) {
  if (declares(node, "selects_columns")) {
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
  values <- c(
    declares_at(node, "dimensions", node$values),
    lapply(node$values, format_values, digits)
  )
  c(paste0(node$type, format_arguments(values)), unlist(below))
}

# A kernel on one line, without its values, such as "(rbf + linear) * B(rank 1)".
kernel_formula <- function(node, is_factor = FALSE) {
  has_factors <- declares(node, "multiplies") || (is_factor && declares(node, "selects_columns"))
  text <- declares(node, "formula")(node, vapply(node$parts, kernel_formula, "", has_factors))
  if (is_factor && declares(node, "adds")) sprintf("(%s)", text) else text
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

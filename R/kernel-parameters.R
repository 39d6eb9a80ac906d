#' Read and replace a kernel's parameters
#'
#' A name is the path to a value, such as `kernel1.length_scale[2]` or
#' `kernel2.W[2,1]`. Each sum or product adds a level; [select_dimensions()] and
#' [delay_kernel()] add none.
#'
#' @param kernel A kernel.
#' @param parameters Named numeric vector, or a named list of single numbers:
#'   some or all of the parameters.
#' @return `kernel_parameters()` gives a named numeric vector, and
#'   `update_kernel_parameters()` a new kernel.
#' @examples
#' kernel <- rbf_kernel(length_scale = c(1, 2)) + white_noise_kernel(0.1)
#' kernel_parameters(kernel)
#' update_kernel_parameters(kernel, c("kernel1.length_scale[2]" = 5))
#' @export
kernel_parameters <- function(kernel) {
  check_required()
  kernel <- check_kernel(kernel)
  table <- kernel_table(kernel)
  rlang::set_names(table$value, table$name)
}

#' @rdname kernel_parameters
#' @export
update_kernel_parameters <- function(kernel, parameters) {
  check_required()
  kernel <- check_kernel(kernel)
  table <- kernel_table(kernel)
  if (length(parameters) == 0) {
    return(kernel)
  }
  parameters <- check_named_values(parameters, "parameters")
  index <- match_names(names(parameters), table$name, "parameter", "parameters")
  for (i in seq_along(index)) {
    check_numbers(parameters[[i]], names(parameters)[i], table$description[[index[i]]]$sign)
  }
  set_kernel_values(kernel, replace(table$value, index, parameters), given = index)
}

check_named_values <- function(x, name) {
  if (rlang::is_bare_list(x) && all(lengths(x) == 1, !vapply(x, is.object, NA))) {
    x <- unlist(x)
  }
  if (!is.numeric(x) || !rlang::is_named(x) || anyDuplicated(names(x))) {
    fail("`%s` must be a numeric vector with distinct parameter names.", name)
  }
  x
}

# Parallel vectors, with an entry for each parameter in the order that C++ reads them.
kernel_table <- function(kernel) {
  rows <- list()
  # `is_taken` says whether a kernel around this one already has values under the same path.
  visit <- function(node, path, depth, is_taken) {
    check_node(node, depth)
    has_values <- length(node$values) > 0
    if (is_taken && has_values && length(node$parts) > 0) {
      path <- paste0(path, "kernel1.")
    }
    if (has_values) {
      rows[[length(rows) + 1L]] <<- node_table(node, path)
    }
    is_level <- declares(node, "adds") || declares(node, "multiplies")
    for (i in seq_along(node$parts)) {
      below <- if (is_level) sprintf("%skernel%d.", path, i) else path
      visit(node$parts[[i]], below, depth + 1L, !is_level && (is_taken || has_values))
    }
  }
  visit(kernel, "", 1L, FALSE)
  if (length(rows) == 0) {
    check_node(NULL)
  }
  bind_tables(rows)
}

node_table <- function(node, path) {
  values <- node$values
  descriptions <- declares(node, "parameters")
  descriptions[node$held] <- lapply(descriptions[node$held], c, is_held = TRUE)
  for (name in names(node$properties)) {
    descriptions[[name]][names(node$properties[[name]])] <- node$properties[[name]]
  }
  kind <- rep(names(values), lengths(values))
  position <- sequence(lengths(values))
  is_per_output <- kind %in% parameters_with(node, "is_per_output")
  is_indexed <- is_per_output | rep(lengths(values) > 1, lengths(values))
  name <- paste0(path, kind, ifelse(is_indexed, paste0("[", position, "]"), ""))
  output <- ifelse(is_per_output, position, NA_integer_)
  for (own in parameters_with(node, "is_loading")) {
    output[kind == own] <- row(values[[own]])
    name[kind == own] <- sprintf("%s%s[%d,%d]", path, own, row(values[[own]]), col(values[[own]]))
  }
  rows <- list(
    name = name,
    label = node$labels %||% name,
    output = output,
    value = as.double(unlist(values, use.names = FALSE)),
    given = kind %in% node$given
  )
  c(rows, description_columns(descriptions[kind]))
}

# `given` lists the values that now count as set by the user.
set_kernel_values <- function(kernel, values, given = seq_along(values)) {
  used <- 0L
  visit <- function(node) {
    for (name in names(node$values)) {
      own <- used + seq_along(node$values[[name]])
      used <<- used + length(own)
      node$values[[name]][] <- values[own]
      if (any(own %in% given)) node$given <- union(node$given, name)
    }
    node$parts <- lapply(node$parts, visit)
    node
  }
  visit(kernel)
}

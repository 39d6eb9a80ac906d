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
    check_numbers(parameters[[i]], names(parameters)[i], value_signs[[table$kind[index[i]]]])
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
  visit <- function(node, path, depth, in_delay) {
    check_node(node, depth)
    if (node$type == "delay" && in_delay) {
      path <- paste0(path, "kernel1.")
    }
    if (length(node$values) > 0) {
      rows[[length(rows) + 1L]] <<- node_table(node, path)
    }
    is_level <- node$type %in% c("sum", "product")
    for (i in seq_along(node$parts)) {
      below <- if (is_level) sprintf("%skernel%d.", path, i) else path
      visit(node$parts[[i]], below, depth + 1L, !is_level && (in_delay || node$type == "delay"))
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
  kind <- rep(names(values), lengths(values))
  position <- sequence(lengths(values))
  is_indexed <- kind %in% c("kappa", "delays") | rep(lengths(values) > 1, lengths(values))
  name <- paste0(path, kind, ifelse(is_indexed, paste0("[", position, "]"), ""))
  output <- ifelse(kind %in% c("kappa", "delays"), position, NA_integer_)
  if (length(values$W) > 0) {
    if (!identical(nrow(values$W), length(values$kappa))) {
      check_node(NULL)
    }
    name[kind == "W"] <- sprintf("%sW[%d,%d]", path, row(values$W), col(values$W))
    output[kind == "W"] <- row(values$W)
  }
  rows <- list(
    name = name,
    label = node$labels %||% name,
    output = output,
    value = as.double(unlist(values, use.names = FALSE)),
    given = kind %in% node$given
  )
  c(rows, description_columns(kernel_parameter_descriptions[kind]))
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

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
  kernel <- check_whole_kernel(kernel)
  table <- kernel_table(kernel)
  rlang::set_names(table$value, table$name)
}

#' @rdname kernel_parameters
#' @export
update_kernel_parameters <- function(kernel, parameters) {
  check_required()
  kernel <- check_whole_kernel(kernel)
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
  nodes <- valued_nodes(kernel)
  field <- function(name) lapply(nodes, .subset2, name)
  # These have an element for each kind of value in each node, such as a whole W.
  values <- unlist(field("values"), recursive = FALSE)
  kinds <- list(description = unlist(lapply(nodes, node_descriptions), recursive = FALSE))
  node <- rep.int(seq_along(nodes), lengths(field("values")))
  given <- unlist(lapply(nodes, function(own) names(own$values) %in% own$given))
  sizes <- lengths(values, use.names = FALSE)

  kind <- rep.int(seq_along(values), sizes)
  position <- sequence(sizes) - 1L
  height <- vapply(values, NROW, 1L, USE.NAMES = FALSE)[kind]
  row <- position %% height + 1L
  is_per_output <- declared(kinds, "is_per_output")[kind]
  index <- character(length(kind))
  is_indexed <- is_per_output | sizes[kind] > 1
  index[is_indexed] <- sprintf("[%d]", row[is_indexed])
  is_loading <- declared(kinds, "is_loading")[kind]
  index[is_loading] <- sprintf("[%d,%d]", row, position %/% height + 1L)[is_loading]
  name <- paste0(unlist(field("path"))[node[kind]], names(values)[kind], index)
  labels <- field("labels")
  rows <- list(
    name = name,
    label = replace(name, lengths(labels)[node[kind]] > 0, unlist(labels)),
    output = replace(row, !is_per_output, NA),
    value = as.double(unlist(values, use.names = FALSE)),
    given = given[kind]
  )
  c(rows, take(description_columns(kinds$description), kind))
}

# The nodes that have values, parents first, each with the `path` that their names start with.
# `is_taken` says whether a kernel around this one already has values under the same path.
valued_nodes <- function(node, path = "", is_taken = FALSE) {
  node <- unclass(node)
  has_values <- length(node$values) > 0
  if (is_taken && has_values && length(node$parts) > 0) {
    path <- paste0(path, "kernel1.")
  }
  node$path <- path
  found <- if (has_values) list(node)
  description <- kernel_types[[node$type]]
  is_level <- description$adds || description$multiplies
  for (i in seq_along(node$parts)) {
    below <- if (is_level) sprintf("%skernel%d.", path, i) else path
    found <- c(found, valued_nodes(node$parts[[i]], below, !is_level && (is_taken || has_values)))
  }
  found
}

node_descriptions <- function(node) {
  descriptions <- declares(node, "parameters")
  for (name in node$held) {
    descriptions[[name]]$is_held <- TRUE
  }
  for (name in names(node$properties)) {
    descriptions[[name]][names(node$properties[[name]])] <- node$properties[[name]]
  }
  descriptions
}

kernel_values <- function(kernel) {
  as.double(unlist(lapply(all_nodes(kernel), .subset2, "values"), use.names = FALSE))
}

# `given` lists the values that now count as set by the user.
set_kernel_values <- function(kernel, values, given = seq_along(values)) {
  is_given <- seq_along(values) %in% given
  used <- 0L
  visit <- function(kernel) {
    node <- unclass(kernel)
    for (name in names(node$values)) {
      own <- used + seq_along(node$values[[name]])
      used <<- used + length(own)
      node$values[[name]][] <- values[own]
      if (any(is_given[own]) && !name %in% node$given) node$given <- c(node$given, name)
    }
    for (i in seq_along(node$parts)) {
      node$parts[[i]] <- visit(node$parts[[i]])
    }
    `oldClass<-`(node, oldClass(kernel))
  }
  visit(kernel)
}

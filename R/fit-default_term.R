# How a rule of ?default_model states a term.

#   name         in plain words, as print() shows it
#   kernel       its input kernel, perhaps with_rules()
#   rank         of its B, unless the user gives one
#   relative_sd  how many times as large as an ordinary term's its sd is likely to be. This moves
#                the start and the prior of B.
default_term <- function(name, kernel, rank, relative_sd = 1) {
  list(name = name, kernel = kernel, rank = rank, relative_sd = relative_sd)
}

# Up to so many outputs, B can be any covariance matrix. Beyond, it has rank 3 plus a diagonal.
most_for_full_rank <- 8L

default_rank <- function(n_outputs) if (n_outputs <= most_for_full_rank) n_outputs - 1L else 3L

# A leaf kernel with rules for some of its parameters, by name and in the units of the model's x.
# One number is held. Two are the 95% range of the prior, from whose middle the search starts.
with_rules <- function(leaf, ...) {
  leaf$rules <- list(...)
  leaf
}

# Gives a leaf, whose values are in the units of x, those that its rules state.
apply_rules <- function(leaf) {
  for (name in names(leaf$rules)) {
    rule <- leaf$rules[[name]]
    is_held <- length(rule) == 1
    leaf$values[[name]][] <- if (is_held) rule else sqrt(rule[1]) * sqrt(rule[2])
    leaf$given <- union(leaf$given, name)
    leaf$held <- c(leaf$held, if (is_held) name)
    leaf$properties[[name]] <- c(
      list(has_rule = TRUE, keeps_start = TRUE, adds_optima = FALSE),
      if (!is_held) list(prior_range = rule)
    )
  }
  leaf
}

# The name in plain words of each of a fit's terms, named as term_nodes() names them. A term that
# the user gave is "term1" and so on.
term_names <- function(fit) {
  numbers <- unique(names(term_nodes(fit$kernel)))
  names <- rlang::set_names(numbers)
  choices <- fit$frame$choices
  if (is.null(fit$arguments$fidelity)) {
    names[seq_along(choices$terms)] <- vapply(choices$terms, function(term) term$name, "")
  }
  of_groups <- fitted_group_terms(fit)
  names[names(of_groups)] <- axis_field(of_groups, "name")
  if (!is.null(choices$nugget)) {
    names[length(names)] <- "nugget"
  }
  names
}

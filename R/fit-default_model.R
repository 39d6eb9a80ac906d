# The model that coregp() chooses by rule, from the layout and size of the data; see ?default_model.
#
# A fit keeps the choice as `frame$choices`, so that more rows do not change its model:
#   terms     a list from default_term(); NULL if the user gave the kernel
#   leaders   if the columns of the first term, or of the subjects' level and curve, have kernels of
#             their own, the outputs in the order in which they lead them
#   clock     if subjects change on a clock of their own, its clock_origin()
#   nugget    the rank of an added nugget, or NULL

# `cells` are the observations, with no replicate numbers yet.
choose_model <- function(arguments, frame, cells, likelihoods) {
  check_automatic(arguments)
  # A fit's values mean something only in its own model.
  earlier <- start_choices(arguments$start, frame$outputs)
  if (
    !arguments$optimize &&
      !is.null(earlier) &&
      is_auto(arguments$kernel) == !is.null(earlier$terms)
  ) {
    return(if (isFALSE(arguments$nugget)) earlier[names(earlier) != "nugget"] else earlier)
  }
  # So do values that name the terms that the rules would add.
  arguments$optimize <- arguments$optimize || names_added_terms(arguments)
  check_seasonal(
    arguments$seasonal,
    frame$axes,
    is_auto(arguments$kernel) && takes_rules(arguments)
  )
  layout <- data_layout(frame, cells, likelihoods)
  choices <- if (is_auto(arguments$kernel)) default_terms(arguments, layout) else list()
  choices$nugget <- nugget_rank(arguments, frame, layout, choices$terms)
  choices
}

# Whether `start` or `fixed` names a term beyond those of the given kernels, as `coef()` of a
# default fit does.
names_added_terms <- function(arguments) {
  given <- if (rlang::is_bare_list(arguments$kernel)) length(arguments$kernel) else 1L
  terms <- named_terms(arguments)
  is.null(c(arguments$own_kernel, arguments$fidelity)) &&
    !all(terms %in% paste0("term", seq_len(given)))
}

# The terms, such as "term1" or "term1b", whose parameters `start` and `fixed` name.
named_terms <- function(arguments) {
  start <- arguments$start
  names <- as.character(c(if (!is_from_fit(start)) names(start), arguments$fixed))
  unique(regmatches(names, regexpr("^term[0-9]+[a-z]?(?=[.])", names, perl = TRUE)))
}

is_auto <- function(x) identical(x, "auto")

check_automatic <- function(arguments) {
  if (is.character(arguments$kernel) && !is_auto(arguments$kernel)) {
    fail(
      "`kernel` must be \"auto\" or a kernel, not %s.",
      described(arguments$kernel),
      hint = "Call a constructor, as in `matern32_kernel()`."
    )
  }
  if (!is_auto(arguments$nugget) && !rlang::is_bool(arguments$nugget)) {
    fail("`nugget` must be \"auto\", TRUE or FALSE, not %s.", described(arguments$nugget))
  }
}

start_choices <- function(start, outputs) {
  frame <- start_frame(start)
  if (identical(frame$outputs, outputs)) frame$choices
}

# What the rules depend on.
data_layout <- function(frame, cells, likelihoods) {
  n_outputs <- length(frame$outputs)
  n_columns <- ncol(cells$x) - 1L
  site <- if (n_outputs > 1) site_index(cells$x[, seq_len(n_columns), drop = FALSE]) else 1L
  cell <- cell_key(site, cells$output, n_outputs)
  is_distinct <- !duplicated(cell)
  is_plain <- !any(is_approximated(cells, likelihoods)) && is.null(cells$known_variance)
  # Whatever the nugget, a solver sees only the means of plain replicates.
  n <- if (is_plain && n_outputs > 1) sum(is_distinct) else length(cells$row)
  list(
    axes = frame$axes,
    grouping = frame$grouping,
    ts_frequency = frame$ts_frequency,
    x = cells$x,
    output = cells$output,
    n = n,
    counts = tabulate(cells$output, n_outputs),
    n_inputs = length(metric_axes(frame$axes)),
    is_series = n_columns == 1 + length(grouping_roles(frame$grouping)),
    n_shared_sites = sum(tabulate(site[is_distinct[seq_along(site)]]) > 1),
    # What the Kronecker solver needs of the data.
    is_grid = n_outputs > 1 &&
      is_plain &&
      is.null(frame$grouping) &&
      is.null(frame$noises) &&
      length(unique(tabulate(match(cell, cell[is_distinct])))) == 1 &&
      n > 0.8 * max(site) * n_outputs,
    is_noise_free = is_noise_free(likelihoods),
    needs_own_nugget = !all(families_are(likelihoods, "absorbs_nugget"))
  )
}

# Each family of rules has a file, R/fit-default_*.R. It gives the `terms` and perhaps `leaders`, or
# NULL if the data are not of its kind.
default_terms <- function(arguments, layout) {
  if (isTRUE(arguments$deterministic) && arguments$optimize) {
    return(simulator_terms(arguments, layout))
  }
  if (!takes_rules(arguments)) {
    return(list(terms = list(smooth_term(min(length(layout$counts) - 1L, 3L)))))
  }
  population_terms(arguments, layout) %||%
    series_terms(arguments, layout) %||%
    station_terms(arguments, layout) %||%
    field_terms(arguments, layout)
}

takes_rules <- function(arguments) {
  arguments$optimize && is.null(arguments$fidelity) && is.null(arguments$own_kernel)
}

# Whether the rules may go beyond one smooth term. Among many inputs no two sites are close, so a
# short scale could not be told from noise. The state-space solvers' work grows as the square of the
# outputs times the terms. A rough term would give the likelihood of a delay corners.
allows_more_terms <- function(arguments, layout) {
  all(
    layout$n_inputs %in% 1:4,
    length(layout$counts) <= 12,
    !needs_one_term(arguments),
    length(arguments$rank) <= 1,
    isFALSE(arguments$delay)
  )
}

needs_one_term <- function(arguments) {
  rlang::is_string(arguments$solver) && isTRUE(cpp_solvers()[[arguments$solver]]$needs_one_term)
}

nugget_rank <- function(arguments, frame, layout, terms) {
  n_noisy <- sum(!layout$is_noise_free)
  rank <- min(max(arguments$rank %||% chosen_ranks(terms) %||% 3L), n_noisy - 1L)
  given <- if (!is_auto(arguments$kernel)) input_kernels(arguments$kernel, "kernel", frame)
  if (isFALSE(arguments$nugget) || any(vapply(given, has_noise, NA))) {
    return(NULL)
  }
  if (isTRUE(arguments$nugget)) {
    return(
      if (n_noisy > 1) {
        max(rank, 1L)
      } else if (layout$needs_own_nugget) {
        0L
      }
    )
  }
  is_wanted <- all(
    arguments$optimize,
    layout$n_shared_sites > 0,
    is.numeric(rank) && rank > 0,
    # Without a shared term the outputs are wholly separate.
    length(arguments$kernel) > 0 || !is.null(frame$grouping),
    # A nugget beside a delay would rule out the state-space solver.
    isFALSE(arguments$delay)
  )
  # Its parameters grow with the outputs, and matter less than those of the process.
  if (is_wanted) as.integer(if (length(layout$counts) > 30) 1L else rank)
}

chosen_ranks <- function(terms) unlist(lapply(terms, function(term) term$rank))

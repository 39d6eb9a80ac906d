# The model that coregp() chooses by rule, from the layout and size of the data; see ?default_model.
#
# A fit keeps the choice as `frame$choices`, so that more rows do not change its model:
#   kernels   the input kernel of each term; NULL if the user gave them
#   rank      of each of those terms
#   leaders   if the first term's columns have length scales of their own, the outputs in the order
#             in which they lead them
#   nugget    the rank of an added nugget, or NULL

# Up to so many outputs, B can be any covariance matrix. Beyond, it has rank 3 plus a diagonal.
most_for_full_rank <- 8L

# `cells` are the observations, with no replicate numbers yet.
choose_model <- function(arguments, frame, cells, likelihoods) {
  check_automatic(arguments)
  # A fit's values mean something only in its own model.
  earlier <- start_choices(arguments$start, frame$outputs)
  if (
    !arguments$optimize &&
      !is.null(earlier) &&
      is_auto(arguments$kernel) == !is.null(earlier$kernels)
  ) {
    return(if (isFALSE(arguments$nugget)) earlier[names(earlier) != "nugget"] else earlier)
  }
  layout <- data_layout(frame, cells, likelihoods)
  choices <- if (is_auto(arguments$kernel)) default_terms(arguments, layout) else list()
  choices$nugget <- nugget_rank(arguments, frame, layout, choices$rank)
  choices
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
  frame <- if (inherits(start, "coregp")) check_fit(start, "start")$frame else attr(start, "frame")
  if (identical(frame$outputs, outputs)) frame$choices
}

# What the rules depend on.
data_layout <- function(frame, cells, likelihoods) {
  n_outputs <- length(frame$outputs)
  n_columns <- ncol(cells$x) - 1L
  site <- if (n_outputs > 1) site_index(cells$x[, seq_len(n_columns), drop = FALSE]) else 1L
  is_distinct <- !duplicated(cell_key(site, cells$output, n_outputs))
  is_exact <- !any(is_approximated(cells, likelihoods))
  list(
    n = length(cells$row),
    counts = tabulate(cells$output, n_outputs),
    n_inputs = length(frame$axes),
    is_series = n_columns == 1,
    n_shared_sites = sum(tabulate(site[is_distinct[seq_along(site)]]) > 1),
    # What the Kronecker solver needs of the data.
    is_grid = n_outputs > 1 &&
      is_exact &&
      all(is_distinct) &&
      is.null(cells$known_variance) &&
      length(site) > 0.8 * max(site) * n_outputs,
    is_noise_free = is_noise_free(likelihoods),
    needs_own_nugget = !all(families_are(likelihoods, "absorbs_nugget"))
  )
}

default_terms <- function(arguments, layout) {
  n_outputs <- length(layout$counts)
  is_plain <- arguments$optimize && is.null(arguments$fidelity) && is.null(arguments$own_kernel)
  if (!is_plain) {
    return(list(kernels = list(matern32_kernel())))
  }
  choices <- list(
    kernels = c(
      list(matern32_kernel()),
      if (has_two_scales(arguments, layout)) list(matern12_kernel())
    ),
    rank = if (n_outputs <= most_for_full_rank) n_outputs - 1L
  )
  if (has_own_scales(arguments, layout)) {
    choices$leaders <- order(-layout$counts)
  }
  choices
}

has_two_scales <- function(arguments, layout) {
  # One term keeps the Kronecker solver, which is worth more than a second scale on large data.
  is_kronecker <- arguments$solver == "kronecker" ||
    (arguments$solver == "auto" && layout$is_grid && !layout$is_series && layout$n > 2000)
  # Among many inputs no two sites are close, so a short scale could not be told from noise. Under a
  # delay, a rough term would give the likelihood corners.
  length(arguments$rank) == 2 ||
    (!is_kronecker &&
      layout$n_inputs <= 4 &&
      length(layout$counts) <= 12 &&
      isFALSE(arguments$delay))
}

# This multiplies the work on kernels by about the number of outputs, and needs priors to hold the
# length scales together.
has_own_scales <- function(arguments, layout) {
  names_parameters <- !is.null(arguments$fixed) ||
    (length(arguments$start) > 0 &&
      !inherits(arguments$start, "coregp") &&
      is.null(attr(arguments$start, "frame")))
  n_outputs <- length(layout$counts)
  all(
    arguments$method == "Bayes",
    arguments$solver != "kronecker",
    is.null(arguments$rank),
    isFALSE(arguments$delay),
    !names_parameters,
    n_outputs %in% 2:6,
    layout$n <= 800
  )
}

nugget_rank <- function(arguments, frame, layout, default_rank) {
  n_noisy <- sum(!layout$is_noise_free)
  rank <- min(max(arguments$rank %||% default_rank %||% 3L), n_noisy - 1L)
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
    length(arguments$kernel) > 0,
    # A nugget beside a delay would rule out the state-space solver.
    isFALSE(arguments$delay)
  )
  # Its parameters grow with the outputs, and matter less than those of the process.
  if (is_wanted) as.integer(if (length(layout$counts) > 30) 1L else rank)
}

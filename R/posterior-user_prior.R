# The `prior` argument: ranges that replace the default priors.

# The user's `prior`, as the `index` of each parameter that it names and a `lower` and `upper` end.
prior_ranges <- function(prior, table) {
  matches <- match_parameters(as.character(names(prior)), table$label, "prior")
  rows <- Map(
    function(index, range, name) {
      index <- index[!table$held[index]]
      if (length(index) == 0) {
        fail(
          "`prior` names %s, which the fit does not estimate.",
          quoted(name),
          hint = "Leave it out of `prior`, or out of `fixed`."
        )
      }
      if (range[1] <= 0 && any(parameter_roles[table$role[index]] != "real")) {
        fail(
          "The prior for %s must be above 0, but starts at %s.",
          quoted(name),
          quoted(range[1]),
          hint = "It is on the log scale, so give a small positive number."
        )
      }
      is_outside <- range[2] <= table$lower[index] | range[1] >= table$upper[index]
      if (any(is_outside)) {
        k <- index[is_outside][1]
        fail(
          "The prior for %s is outside the values that it can take with these data, %s to %s.",
          quoted(table$label[k]),
          format_each(table$lower[k]),
          format_each(table$upper[k]),
          hint = "Give it in the data's units."
        )
      }
      list(
        index = index,
        lower = rep(range[1], length(index)),
        upper = rep(range[2], length(index))
      )
    },
    matches,
    prior,
    names(prior)
  )
  # A name that matches fewer parameters is the more particular, and so comes first.
  none <- list(index = integer(), lower = numeric(), upper = numeric())
  bind_tables(c(list(none), rows[order(lengths(matches))]))
}

check_prior <- function(prior, method) {
  if (is.null(prior) || (rlang::is_bare_list(prior) && length(prior) == 0)) {
    return(NULL)
  }
  if (!rlang::is_bare_list(prior) || !rlang::is_named(prior) || anyDuplicated(names(prior))) {
    fail(
      "`prior` must be a list with distinct parameter names, not %s.",
      described(prior),
      hint = "Write it as in `list(length_scale = c(100, 5000))`."
    )
  }
  if (method != "Bayes") {
    fail("`prior` needs `method = \"Bayes\"`, not %s.", quoted(method))
  }
  for (name in names(prior)) {
    range <- check_numbers(in_seconds(prior[[name]]), name)
    if (length(range) != 2 || range[1] >= range[2]) {
      fail(
        "The prior for %s must be a lower and a higher number, not %s.",
        quoted(name),
        described(unname(range)),
        hint = "They are the ends of a 95% range. To hold a value, use `start` and `fixed`."
      )
    }
    if (startsWith(name, "mean[")) {
      fail(
        "Trend coefficients take no prior.",
        hint = "Put a known part of the trend in `offset()`."
      )
    }
  }
  prior
}

check_method <- function(method) check_choice(method, "method", c("Bayes", "REML", "ML"))

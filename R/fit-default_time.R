# The default terms for series in time: those that fill gaps, and those that carry on past the data.

series_terms <- function(arguments, layout) {
  if (length(layout$axes) > 1 || length(axes_with(layout$axes, "time")) == 0) {
    return(NULL)
  }
  choices <- field_terms(arguments, layout)
  if (allows_more_terms(arguments, layout) && !never_varies(layout$x[, 1, drop = FALSE])) {
    terms <- c(choices$terms, lasting_terms(layout), cycle_terms(arguments, layout))
    choices$terms <- with_shared_prior(terms, layout$counts)
  } else if (asks_for_cycles(arguments$seasonal)) {
    choices$terms <- c(choices$terms, cycle_terms(arguments, layout))
  }
  choices
}

# More terms should not make noise less likely beforehand, or a scarce output's errors would pass
# for signal. So they share the prior variance of one. Beside a scarce output it is as little as a
# quarter of that: under these priors, a sum of four or five variances is typically about four times
# the sum of their medians.
with_shared_prior <- function(terms, counts) {
  shares <- vapply(terms, function(term) term$relative_sd^2 * (term$share_in_record %||% 1), 1)
  total <- sqrt(sum(shares) / max(min(counts) / max(counts), 1 / 4))
  lapply(terms, function(term) replace(term, "relative_sd", term$relative_sd / total))
}

# A Matern process whose length scale is r times the record does not turn back within it. With
# smoothness 1/2 it is a random walk, and a share 1 / (3 r) of its variance shows in the record.
# With 3/2 it is a line whose slope wanders, and that share is 1 / (4 r^2).
lasting_terms <- function(layout, r = 30) {
  axis <- axes_with(layout$axes, "time")[[1]]
  span <- diff(range(layout$x[, axis$columns]))
  lasting <- function(name, leaf, share) {
    kernel <- select_dimensions(with_rules(leaf, length_scale = r * span), axis$inputs)
    term <- default_term(name, kernel, default_rank(length(layout$counts)), 1 / sqrt(share))
    c(term, list(share_in_record = share))
  }
  list(
    lasting("level", matern12_kernel(), 1 / (3 * r)),
    lasting("trend", matern32_kernel(), 1 / (4 * r^2))
  )
}

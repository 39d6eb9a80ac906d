# A few costly runs can fit a level of fidelity exactly, if it differs from a multiple of the one
# below by little more than a slope. That optimum is too narrow to be found from elsewhere. So each
# level is also tried with its length scales held far beyond the data, and then let go.

# `result` is the search's so far, and `table` holds a `fresh` start. `jobs` has the fit's
# `own` search, and a `plain` one without priors, which could keep the multiple from its exact
# value.
with_straight_levels <- function(result, table, spec, model, jobs) {
  term <- additive_terms(spec, length(table$held))
  is_length <- !table$held & !table$started & declared(table, "is_per_column")
  evaluations <- result$evaluations
  for (own in unname(split(which(is_length), term[is_length]))[-1]) {
    # Any so few runs fit exactly, which would then prove nothing.
    levels <- unique(table$output[term == term[own[1]] & !table$held & !is.na(table$output)])
    n_coefficients <- length(metric_columns(model)) + 1 + length(model$outputs) - length(levels)
    if (max(output_counts(model)[levels], 0) <= n_coefficients) {
      next
    }
    start <- ifelse(term == term[own[1]] & !table$held, table$fresh, result$values)
    start[own] <- 10 * table$unit[own]
    straight <- jobs$plain$search(list(start), !table$held & !is_length)
    result <- jobs$own$search(
      list(result$values),
      !table$held,
      list(probes = NULL, earlier = list(straight$values))
    )
    evaluations <- evaluations + straight$evaluations + result$evaluations
  }
  replace(result, "evaluations", evaluations)
}

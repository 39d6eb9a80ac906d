# The kernel between the levels of a factor, which only R/fit-term_inputs.R makes. Its formula is in
# the header of the same name.

# So many levels lead a part that the later ones can take multiples of.
most_leading_levels <- 4L

# The `row` and `col` of each departure.
level_departures <- function(n_levels) {
  which(lower.tri(matrix(0, n_levels, min(n_levels - 1L, most_leading_levels))), arr.ind = TRUE)
}

kernel_types$levels <- describe_kernel(
  variance_parameter,
  describe_parameter(
    "share",
    "variance",
    bounds = c(1e-12, 1e6),
    prior = c(0.005, 5),
    pools = function(sizes) 1
  ),
  describe_parameter(
    "departure",
    "real",
    bounds = c(-1e3, 1e3),
    prior = c(-1.6, 1.6),
    pools = function(sizes) level_departures(sizes[["share"]] + 1L)[, "col"]
  ),
  most_columns = 1,
  reads_values = FALSE,
  dimensions = function(values) list(rank = min(length(values$share), most_leading_levels))
)

# On the column of a factor's `axis`, with labels that start with `path`.
levels_kernel <- function(axis, path) {
  entries <- level_departures(length(axis$levels))
  levels <- paste0(axis$name, "=", axis$levels)
  names <- c(
    sprintf("variance[%s]", axis$name),
    sprintf("share[%s]", levels[-1]),
    sprintf("departure[%s,%d]", levels[entries[, "row"]], entries[, "col"])
  )
  values <- list(
    variance = 1,
    share = rep(0.3, length(levels) - 1),
    departure = numeric(nrow(entries))
  )
  leaf <- new_kernel("levels", values, labels = paste0(path, "levels.", names), factor = axis$name)
  on_columns(leaf, axis$columns)
}

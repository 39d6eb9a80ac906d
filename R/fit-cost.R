# The memory and time that a fit takes, beside what its solver declares; see check-resources.R.

# What R and the engine hold for `n` observations whose trend has `width` columns. The design is
# dense in its orthogonal basis.
data_bytes <- function(n, width) 8 * (as.numeric(n) * (24 + 8 * width) + 12 * width^2)

check_data_size <- function(n, width, control) {
  is_wide <- width > widest_unpacked
  check_memory(
    data_bytes(n, width),
    control,
    paste0(
      "A fit to ",
      counted(n, "observation"),
      if (is_wide) paste(" with a trend of", counted(width, "column"))
    ),
    if (is_wide) "Give `mean` fewer terms or levels," else "Use fewer observations,"
  )
}

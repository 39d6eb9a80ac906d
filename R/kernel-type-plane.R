# A linear kernel on standardized inputs, which only R/fit-default_simulator.R makes. Its formula is
# in src/kernels/plane.h.

kernel_types$plane <- describe_kernel(
  variance_parameter,
  describe_parameter("centre", "real", is_held = TRUE, is_hidden = TRUE),
  describe_parameter("extent", is_held = TRUE, is_hidden = TRUE)
)

# For the columns of `x`, over which its mean variance is 1.
plane_kernel <- function(x) {
  centre <- colMeans(x)
  sds <- sqrt(colMeans(sweep(x, 2, centre)^2))
  # A constant column counts for nothing.
  extent <- ifelse(sds > 4e-16 * abs(centre), sds * sqrt(ncol(x)), limits$magnitude^1.5)
  values <- list(variance = 1, centre = unname(centre), extent = unname(extent))
  new_kernel("plane", values, c("centre", "extent"))
}

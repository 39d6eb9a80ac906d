# The kernels of random effects, which only R/fit-group_terms.R makes. Their formulas are in
# the headers of the same names.

kernel_types$group <- describe_kernel(variance_parameter, is_white = TRUE, reads_values = FALSE)

# Its columns are standardized, so a tilt is a slope for each sd of them, over the effect itself.
kernel_types$effect <- describe_kernel(
  variance_parameter,
  describe_parameter("tilt", "real", prior = c(-1.5, 1.5), keeps_start = TRUE)
)

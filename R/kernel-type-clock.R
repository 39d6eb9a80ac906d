# The clock on which subjects change. Only the default model makes one, and src/kernels/clock.h has
# its formula.

kernel_types$clock <- describe_kernel(
  describe_parameter("slowing", bounds = c(1e-3, 100), prior = c(0.01, 5), is_shape = TRUE),
  describe_parameter("origin", "real", is_held = TRUE, is_hidden = TRUE),
  describe_parameter("scale", is_length = TRUE, is_held = TRUE, is_hidden = TRUE),
  warps_time = TRUE,
  formula = function(node, parts) sprintf("clock(%s)", parts)
)

# Puts `kernel` on the clock of the `subject` effect, whose standardized time starts at `origin`.
clock_kernel <- function(kernel, subject, origin) {
  values <- list(slowing = 0.2, origin = origin, scale = unname(subject$scale))
  new_kernel(
    "clock",
    values,
    c("origin", "scale"),
    list(kernel),
    columns = c(subject$axis$columns, subject$columns),
    labels = c("slowing", "clock_origin", "clock_scale")
  )
}

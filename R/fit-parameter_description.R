# What a kernel or a likelihood declares about each of its parameters. Other code asks the
# description, and never tests a parameter's name.

# The optimizer's transforms, in the order of Role in src/inference/parameter_map.h:
#   positive  searched on the log scale
#   variance  searched as a square, so that it can reach zero
#   real      searched as it is
parameter_roles <- c("positive", "variance", "real")

default_bounds <- list(positive = c(1e-7, 1e3), variance = c(1e-14, 1e10), real = c(-1e5, 1e5))

default_priors <- list(positive = c(1e-3, 1), variance = c(2e-3, 10), real = c(-5, 5))

# A parameter's `unit` is the size that it would have if it explained the data alone.
#   kind         its name in coef()
#   role         one of `parameter_roles`
#   sign         the values that a user may give, as for check_numbers()
#   bounds       the range of the search: in multiples of the unit, or as it is if `is_shape`
#   start        a function that gives its starting values, and `unit` one that gives its unit. The
#                default unit is the first start. For a likelihood they take the output's
#                `variance`, each start's `noise_share` of it and the `level` of its values; for a
#                kernel, see R/kernel-description.R.
#   prior        the 95% range of its default prior, on the scale of `bounds`. Length scales, W,
#                kappa and noise have the joint prior of R/posterior-prior.R instead.
#   is_shape     whether it is a pure number, such as degrees of freedom
#   is_length    whether it is a length along the inputs, and so can be given as a difftime
#   is_noise     whether it is the variance of Gaussian noise; the scale of other additive noise
#                declares `is_noise_sd`
#   ...          further properties, for declared()
describe_parameter <- function(
  kind,
  role = "positive",
  sign = if (role == "real") "any" else "positive",
  bounds = default_bounds[[role]],
  start = NULL,
  prior = if (is_shape) c(0.2, 20) else default_priors[[role]],
  unit = NULL,
  is_shape = FALSE,
  is_length = FALSE,
  is_noise = FALSE,
  ...
) {
  c(mget(setdiff(names(formals()), "...")), list(...))
}

# The columns that a list of descriptions, one for each row, gives to a table of parameters.
description_columns <- function(descriptions) {
  table <- list(description = unname(descriptions))
  c(
    list(
      kind = declared(table, "kind", ""),
      role = match(declared(table, "role", ""), parameter_roles)
    ),
    table
  )
}

# One property for each row of a table from parameter_table(). A description without it gives
# `default`. A fit does not save descriptions; described_parameters() restores them.
declared <- function(table, property, default = FALSE) {
  values <- lapply(table$description, .subset2, property)
  values[lengths(values) == 0] <- list(default)
  values <- c(default[0], values, recursive = TRUE, use.names = FALSE)
  if (length(default) > 1) matrix(values, length(default)) else values
}

described_parameters <- function(fit) {
  c(fit$parameters, parameter_table(fit$kernel, fit$likelihoods)[c("description", "value")])
}

# Whether gradients are given with respect to each parameter's log.
is_logged <- function(table) parameter_roles[table$role] != "real"

# Whether each parameter is the variance of an input kernel, which all outputs share.
is_kernel_variance <- function(table) {
  parameter_roles[table$role] == "variance" & is.na(table$output)
}

# Whether each parameter is one of a coregionalization kernel.
is_between_outputs <- function(table) {
  declared(table, "is_per_output") & !declared(table, "is_length")
}

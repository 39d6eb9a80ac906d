# The default term for a simulator without noise.

simulator_terms <- function(arguments, layout) {
  n_outputs <- length(layout$counts)
  smooth <- default_term("smooth process", simulator_kernel(layout), default_rank(n_outputs))
  choices <- list(terms = c(list(smooth), if (takes_rules(arguments)) level_terms(layout)))
  if (takes_rules(arguments) && allows_own_scales(arguments, layout, 12) && layout$n <= 1500) {
    choices$leaders <- order(-layout$counts)
  }
  choices
}

# The RBF kernel is by far the best for an analytic function, but is overconfident about any other.
# A product along the inputs suits a function in which few of them interact. The plane spares both
# from imitating a slope.
simulator_kernel <- function(layout) {
  axes <- metric_axes(layout$axes)
  # Those would need the dense solver, and so many runs leave little for them to gain.
  if (max(layout$counts) > 2000 || length(axes) == 0) {
    return(matern52_kernel())
  }
  along <- lapply(layout$axes, function(axis) select_dimensions(matern52_kernel(), axis$inputs))
  columns <- unlist(lapply(axes, function(axis) axis$columns))
  sum_kernel(
    rbf_kernel(),
    if (length(axes) %in% 2:20) product_kernel(along) else matern52_kernel(),
    plane_kernel(layout$x[, columns, drop = FALSE])
  )
}

# The `likelihood` argument, for coregp(deterministic = ).
simulator_likelihoods <- function(likelihoods, deterministic) {
  if (!check_flag(deterministic, "deterministic")) {
    return(likelihoods)
  }
  is_open <- vapply(likelihoods, function(own) length(unlist(own$values)) == 0, NA)
  is_noisy <- !families_are(likelihoods, "is_gaussian") | !(is_open | is_noise_free(likelihoods))
  if (any(is_noisy)) {
    fail(
      "With `deterministic = TRUE` there is no noise, but `likelihood` gives some to output %s.",
      quoted(names(likelihoods)[is_noisy][1]),
      hint = "Leave one of the two out."
    )
  }
  resolve_likelihoods(gaussian_likelihood(0), names(likelihoods))
}

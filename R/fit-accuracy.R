# What an approximate solver found when it checked itself; see Accuracy in src/inference/accuracy.h.

# NULL for an exact solver, and for a fit saved before solvers checked themselves.
fit_accuracy <- function(fit) {
  if (!solver_abilities(fit)$is_exact && !is.null(fit$state$accuracy)) {
    rlang::set_names(fit$state$accuracy, c("rmse", "sd"))
  }
}

accuracy_in_words <- function(accuracy) {
  shares <- sprintf("%.1f%%", pmax(0.1, ceiling(1000 * accuracy) / 10))
  sprintf(
    "adds up to about %s to the error of predictions, and moves their sds by up to %s",
    shares[1],
    shares[2]
  )
}

# The aims are 5% and 10%, and the check overstates the errors about twice.
check_accuracy <- function(accuracy) {
  if (any(accuracy > c(0.1, 0.2))) {
    caution(
      "The finest affordable approximation %s.",
      accuracy_in_words(accuracy),
      hint = "Raise `neighbours` in `coregp_control()` to some thousands, or use fewer inputs.",
      class = "coregp_accuracy_warning"
    )
  }
}

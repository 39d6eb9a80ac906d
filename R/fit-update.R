#' @rdname coregp-methods
#' @export
# nolint start: object_name_linter.
update.coregp <- function(object, formula., ...) {
  # nolint end
  fit <- check_any_fit(object, "object")
  fit$frame <- fit$frame %||% response_frame(fit$arguments, fit$data)
  changes <- list(...)
  if (length(changes) > 0 && !rlang::is_named(changes)) {
    fail("The arguments of `update()` must be named.")
  }
  fit_again(fit, changes, formula.)
}

# Repeats the call that made a fit, with `changes` to its arguments. `formula` may be missing.
fit_again <- function(fit, changes, formula) UseMethod("fit_again", fit$frame)

#' @export
fit_again.coregp_matrix_frame <- function(fit, changes, formula) {
  if (!missing(formula)) {
    fail("A `gp_fit()` model has no formula.")
  }
  observations <- fit$model$observations
  x <- structure(observations$x, outputs = fit$outputs)
  arguments <- c(
    list(x = x, y = observations$observed, known_variance = observations$known_variance),
    fit$arguments
  )
  arguments[names(changes)] <- changes
  do.call(gp_fit, arguments)
}

#' @export
fit_again.coregp_formula_frame <- function(fit, changes, formula) {
  arguments <- c(fit$arguments, list(data = fit$data))
  if (is.null(arguments$lonlat)) {
    arguments$lonlat <- NULL
  }
  if (!missing(formula)) {
    arguments$formula <- updated_formula(fit$frame, formula)
  }
  if (rlang::is_formula(changes$mean) && rlang::is_formula(arguments$mean)) {
    changes$mean <- merge_environments(stats::update(arguments$mean, changes$mean), changes$mean)
  }
  arguments[names(changes)] <- changes
  do.call(coregp, arguments)
}

updated_formula <- function(frame, change) {
  if (!rlang::is_formula(change)) {
    fail("`formula.` must be a formula, not %s.", described(change))
  }
  merge_environments(stats::update(spelt_formula(frame), change), change)
}

# `formula`, seeing first its own kept values and then whatever `other` sees.
merge_environments <- function(formula, other) {
  own <- environment(formula)
  kept <- if (identical(own, topenv(own))) list() else as.list(own)
  environment(formula) <- list2env(kept, parent = environment(other) %||% globalenv())
  formula
}

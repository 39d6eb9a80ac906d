#' Likelihoods
#'
#' A likelihood says how an output's measurements \eqn{y} scatter around its
#' latent process \eqn{f}. One likelihood serves every output, each with its own
#' parameters; `switched_likelihood()` gives each output a different one.
#'
#' | Likelihood | For | Model | In `coef()` |
#' |---|---|---|---|
#' | `gaussian_likelihood()` | Measurements | \eqn{f} plus normal noise | `noise` |
#' | `student_t_likelihood()` | Outliers | \eqn{f} plus \eqn{t} noise | `scale`, `df` |
#' | `bernoulli_likelihood()` | Yes or no | Probability `plogis(f)` or `pnorm(f)` | |
#' | `binomial_likelihood()` | Successes in `trials` | The same for each trial | |
#' | `poisson_likelihood()` | Counts | Variance \eqn{\mu} | |
#' | `negative_binomial_likelihood()` | Counts | Variance \eqn{\mu + \mu^2/}`size` | `size` |
#' | `gamma_likelihood()` | Positive amounts | Variance \eqn{\mu^2/}`shape` | `shape` |
#' | `tweedie_likelihood()` | Amounts or 0 | Variance \eqn{\phi \mu^p} | `power`, `dispersion` |
#' | `hurdle_likelihood()` | Amounts or 0 | Presence times amount | Those of `positive` |
#' | `beta_likelihood()` | Proportions | Variance \eqn{\mu (1 - \mu) / (1 + \phi)} | `precision` |
#'
#' Counts and amounts have a log link: the mean is \eqn{\mu = e^f}, and an `offset()`
#' adds to its log. A proportion has the mean `plogis(f)`, and must be above 0 and
#' below 1. Only the first two take a transform or censoring.
#'
#' Gaussian outputs with no censoring are fitted exactly. Anything else is
#' fitted by variational inference, which finds the best Gaussian approximation
#' to the posterior, and whose objective is a lower bound on the log-likelihood.
#' It runs on every solver but the Kronecker one. It tends to understate the
#' latent variance a little where data say little, as with yes/no values.
#'
#' An estimated `df` stays between 2.1 and 1000, so that predictions have a
#' standard deviation. Under a log transform, Student-t noise has no finite mean
#' on the data's scale: use the `median` and the interval of `predict()`.
#'
#' Where the trend alone separates yes from no, or fits a group of zero counts or
#' of censored values perfectly, its coefficients would be infinite. They then
#' get a weak normal prior, with a standard deviation of 2.5 on the scale of the
#' latent process, and the fit warns of it.
#'
#' # Successes in trials
#'
#' A binomial response counts successes, and `trials` in [coregp()] names the column
#' of their totals. Predictions are of successes too, in the trials of `newdata`.
#' Without that column they are for one trial, so `type = "expected"` is then the
#' probability. If the counts scatter more than a binomial's, `nugget = TRUE` gives
#' each row an error of its own on the link scale.
#'
#' # Amounts with zeros
#'
#' A Tweedie value is the sum of a Poisson number of gamma lumps. One process sets
#' both how often it is zero and how large it is otherwise, and the `power` \eqn{p}
#' lies between 1 and 2. Its `dispersion` \eqn{\phi} is that of `mgcv::tw()`.
#'
#' A hurdle has two processes, each with its own trend: one for the logit of the
#' chance of a value above zero, and one for the size of such values. They are
#' correlated as any two outputs are. For an output `y`, the fit calls the first
#' `y_present` and the second `y`. Both have the `offset()`. Predictions, draws,
#' residuals and scores of `y` are of their product, except that `type = "latent"` is
#' the second process alone. `outputs = "y_present"` predicts the first. The sds and
#' intervals of averages, and the correlations in [predict_covariance()], come from
#' 1,000 to 10,000 draws, which are the same at every call. The interval of one
#' value is close to exact. [gp_fit()] takes no hurdle.
#'
#' @param variance,scale,df,size Positive numbers or `NULL`: one for all
#'   outputs, one for each, or some by name. A value is a starting value, or
#'   with `optimize = FALSE` the value. `NULL` takes one from the data. A
#'   `variance` of exactly 0 is held at 0.
#' @param link String: `"logit"` or `"probit"`.
#' @param ... For `switched_likelihood()`, one likelihood per output, by
#'   position or by name, or one list of them. Otherwise, must be empty.
#' @return A list of class `coregp_likelihood`.
#' @examples
#' air <- transform(airquality, day = seq_along(Day), hot = Temp > 85)
#' fit <- coregp(
#'   cbind(Ozone, hot) ~ day, air,
#'   likelihood = switched_likelihood(
#'     Ozone = negative_binomial_likelihood(), hot = bernoulli_likelihood()
#'   )
#' )
#' predict(fit, data.frame(day = 55))
#' @name likelihoods
NULL

#' @rdname likelihoods
#' @export
switched_likelihood <- function(...) {
  parts <- list(...)
  if (length(parts) == 1 && rlang::is_bare_list(parts[[1]])) {
    parts <- parts[[1]]
  }
  is_single <- function(part) inherits(part, "coregp_likelihood") && part$family != "switched"
  if (length(parts) == 0 || !all(vapply(parts, is_single, NA))) {
    fail("`switched_likelihood()` takes one likelihood per output, as in `gaussian_likelihood()`.")
  }
  structure(list(family = "switched", parts = parts), class = "coregp_likelihood")
}

new_likelihood <- function(family, values = list()) {
  for (name in names(values)) {
    sign <- families[[family]]$parameters[[name]]$sign
    if (!is.null(values[[name]])) values[[name]] <- check_numbers(values[[name]], name, sign)
  }
  structure(list(family = family, values = values), class = "coregp_likelihood")
}

#' @export
format.coregp_likelihood <- function(x, ...) {
  if (x$family != "switched") {
    own <- paste0(x$family, format_arguments(lapply(x$values, format_values)))
    return(if (is_hurdle(x)) sprintf("hurdle(%s)", own) else own)
  }
  labels <- filled_names(names(x$parts), seq_along(x$parts))
  c("switched", paste0("  ", labels, ": ", vapply(x$parts, format, "")))
}

#' @export
print.coregp_likelihood <- function(x, ...) {
  cli::cat_line(format(x))
  invisible(x)
}

# A list with a likelihood for each output, whose values are single numbers or NULL.
resolve_likelihoods <- function(likelihood, outputs) {
  if (rlang::is_bare_list(likelihood)) {
    likelihood <- switched_likelihood(likelihood)
  }
  if (!inherits(likelihood, "coregp_likelihood")) {
    fail(
      "`likelihood` must be a likelihood, such as `gaussian_likelihood()`, not %s.",
      described(likelihood)
    )
  }
  is_switched <- likelihood$family == "switched"
  parts <- if (is_switched) likelihood$parts else rep(list(likelihood), length(outputs))
  result <- per_output(parts, outputs, "likelihood")
  if (length(parts) != length(outputs)) {
    fail(
      "`switched_likelihood()` has %s for %s, %s.",
      counted(length(parts), "likelihood"),
      counted(length(outputs), "output"),
      listed(outputs)
    )
  }
  for (p in seq_along(outputs)) {
    values <- result[[p]]$values
    for (name in names(values)) {
      value <- values[[name]]
      values[name] <- if (is_switched) {
        per_output(value, outputs[p], name)
      } else {
        per_output(value, outputs, name)[p]
      }
    }
    result[[p]]$values <- values
  }
  result
}

likelihood_table <- function(likelihoods) {
  values <- lapply(likelihoods, function(likelihood) likelihood$values)
  output <- rep(seq_along(values), lengths(values))
  descriptions <- lapply(unname(likelihoods), likelihood_parameters)
  columns <- description_columns(unlist(descriptions, recursive = FALSE))
  name <- sprintf(
    "%s[%s]%s",
    columns$kind,
    names(likelihoods)[output],
    declared(columns, "suffix", "")
  )
  value <- likelihood_values(likelihoods)
  c(list(name = name, label = name, output = output, value = value, given = !is.na(value)), columns)
}

# NA for those that are not set.
likelihood_values <- function(likelihoods) {
  values <- unlist(lapply(likelihoods, .subset2, "values"), recursive = FALSE, use.names = FALSE)
  vapply(values, `%||%`, 1, NA_real_)
}

set_likelihood_values <- function(likelihoods, values) {
  used <- 0L
  lapply(likelihoods, function(likelihood) {
    own <- used + seq_along(likelihood$values)
    used <<- used + length(own)
    likelihood$values[] <- as.list(values[own])
    likelihood
  })
}

# For C++. `values` has a row for each parameter, and a column for each component of a mixture.
core_likelihood <- function(likelihood, values = matrix(as.double(unlist(likelihood$values)))) {
  powers <- vapply(family_of(likelihood)$parameters, function(own) own$power, 1)
  list(
    family = likelihood$family,
    values = values[seq_along(powers), , drop = FALSE],
    powers = powers
  )
}

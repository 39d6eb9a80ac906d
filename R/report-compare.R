#' @rdname coregp-methods
#' @export
AIC.coregp <- function(object, ..., k = 2) {
  if (warn_incomparable(list(object, ...))) suppressWarnings(NextMethod()) else NextMethod()
}

#' @rdname coregp-methods
#' @export
BIC.coregp <- function(object, ...) {
  if (warn_incomparable(list(object, ...))) suppressWarnings(NextMethod()) else NextMethod()
}

#' @rdname coregp-methods
#' @export
anova.coregp <- function(object, ...) {
  fits <- lapply(list(object, ...), check_fit, "...")
  if (length(fits) < 2) {
    fail("`anova()` compares two or more fits.", hint = "For one fit, see `summary()`.")
  }
  # The test needs each likelihood's maximum, which a posterior mode is not.
  if (any(vapply(fits, function(fit) !is.null(fit$posterior), NA))) {
    fits <- lapply(fits, function(fit) {
      if (fit$optimized) stats::update(fit, method = "ML", prior = NULL) else fit
    })
  }
  reason <- incomparable(fits)
  if (is.null(reason) && length(unique(lapply(fits, output_forms))) > 1) {
    reason <- c(
      "they have different transforms, so neither contains the other",
      "Compare them with `AIC()`."
    )
  }
  if (!is.null(reason)) {
    fail("These fits cannot be compared: %s.", reason[1], hint = reason[2])
  }
  values <- lapply(fits, stats::logLik)
  df <- vapply(values, attr, 1, "df")
  change <- c(NA, diff(df))
  statistic <- 2 * c(NA, diff(as.double(values))) * ifelse(change < 0, -1, 1)
  table <- data.frame(
    df = df,
    AIC = vapply(values, stats::AIC, 1),
    BIC = vapply(values, stats::BIC, 1),
    logLik = as.double(values),
    Chisq = statistic,
    Df = abs(change),
    `Pr(>Chisq)` = ifelse(
      change == 0,
      NA,
      stats::pchisq(pmax(statistic, 0), abs(change), lower.tail = FALSE)
    ),
    check.names = FALSE
  )
  labels <- lapply(as.list(substitute(list(object, ...)))[-1], function(x) {
    if (is.name(x)) as.character(x)
  })
  row.names(table) <- make.unique(ifelse(
    lengths(labels) > 0,
    as.character(labels),
    paste("model", seq_along(fits))
  ))
  heading <- sprintf("Likelihood-ratio tests (%s)\n", objective_name(fits[[1]]))
  structure(table, heading = heading, class = c("anova", "data.frame"))
}

output_forms <- function(fit) fit$model$transforms[order(fit$outputs, method = "radix")]

# Returns whether it warned.
warn_incomparable <- function(fits) {
  reason <- incomparable(lapply(Filter(function(fit) inherits(fit, "coregp"), fits), check_fit))
  if (!is.null(reason)) {
    caution("These fits cannot be compared: %s.", reason[1], hint = reason[2])
  }
  !is.null(reason)
}

# Why the fits' objectives are not on one scale, and the way out; or NULL.
incomparable <- function(fits) {
  if (length(fits) < 2) {
    return(NULL)
  }
  differ <- function(describe) {
    described <- lapply(fits, describe)
    !all(vapply(
      described,
      function(one) isTRUE(all.equal(one, described[[1]], tolerance = 1e-10)),
      NA
    ))
  }
  by_name <- function(fit, values) unname(values[order(fit$outputs, method = "radix")])
  is_reml <- function(fit) fit$model$method == "REML" && length(fit$state$coefficients) > 0
  if (differ(data_signature)) {
    c("they are fits to different data", "Fit them to the same observations.")
  } else if (differ(function(fit) by_name(fit, families_are(fit$likelihoods, "is_discrete")))) {
    c("one has densities where another has probabilities", "Score both with `cross_validate()`.")
  } else if (differ(is_reml)) {
    c("some use REML and some ML", "Fit them all with `method = \"ML\"`.")
  } else if (is_reml(fits[[1]]) && differ(trend_signature)) {
    c("REML likelihoods depend on the trend, and theirs differ", "Fit them with `method = \"ML\"`.")
  }
}

# The values, and those censored on each side, whatever their order.
data_signature <- function(fit) {
  observed <- fit$model$observations$observed
  censoring <- fit$model$observations$censoring
  lapply(list(observed, observed[censoring < 0], observed[censoring > 0]), sort)
}

# Tells designs apart, whatever the order of their rows and columns. Standardized covariates and
# balanced factors all have the same sums of squares, so each column is also set against the ranks
# of the values.
trend_signature <- function(fit) {
  observations <- fit$model$observations
  squares <- rowsum(observations$covariates^2, observations$output)
  products <- rowsum(observations$covariates * rank(observations$observed), observations$output)
  used <- squares != 0
  list(sort(squares[used]), sort(abs(products[used])), sum(observations$offset))
}

objective_name <- function(fit) {
  if (fit$inference == "variational") "ELBO" else fit$model$method
}

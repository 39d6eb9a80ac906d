#' Summarize a fit
#'
#' Says how the outputs are related, over what distances, and how sure that is.
#'
#' Each output's variance, on its transformed or link scale, is split in three.
#' `own` is the part of its process that the other outputs' processes at the same
#' place could not explain, `shared` is the rest of its process, and `noise`
#' includes any nugget. Unlike `W` and `kappa`, this split is unique.
#'
#' With more than 12 outputs, the printed summary gives the strongest correlations and
#' the range of everything else over the outputs. The result still holds every row.
#'
#' @param object A `coregp` fit.
#' @param level Number. The confidence level of the intervals.
#' @param x The result of `summary()`.
#' @param ... Must be empty.
#' @return A list of class `summary.coregp`, with the data frames `correlation`
#'   (from [output_correlation()]), `noise_correlation` (of the whole error, if there is
#'   a nugget), `variance`, `scales` (length scales, periods,
#'   delays and shapes) and `trend`, and the fields `solver`, `inference`,
#'   `converged` and `logLik`. For the Vecchia solver, `accuracy` holds its own
#'   estimates of the shares by which it raises the error of the latent means
#'   (`rmse`) and moves their sds (`sd`); see `vignette("solvers")`.
#' @examples
#' air <- transform(airquality, day = as.Date(ISOdate(1973, Month, Day)))
#' summary(coregp(cbind(log(Ozone), Wind, Temp) ~ day, air))
#' @export
summary.coregp <- function(object, level = 0.95, ...) {
  check_dots(...)
  fit <- check_fit(object, "object")
  intervals <- stats::confint(fit, level = level)
  scales <- scale_table(fit)
  trend <- trend_estimates(fit)
  with_interval <- function(columns, names) {
    new_table(c(
      columns,
      list(lower = unname(intervals[names, 1]), upper = unname(intervals[names, 2]))
    ))
  }
  components <- covariance_components(fit)
  result <- list(
    noise_correlation = if (!is.null(components$noise)) {
      correlation_table(fit, level, function(fit, components) components["noise"])
    },
    nuggets = noise_terms(fit),
    heading = fit_heading(fit),
    level = level,
    correlation = correlation_table(fit, level),
    variance = variance_split(fit, components),
    axes = scales$axis,
    scales = with_interval(
      list(parameter = scales$label, estimate = parameter_values(fit)[scales$index]),
      scales$label
    ),
    trend = with_interval(
      list(
        output = fit$outputs[trend$output],
        term = trend$term,
        estimate = trend$value,
        se = sqrt(diag(trend$covariance))
      ),
      trend$name
    ),
    solver = fit$solver,
    accuracy = fit_accuracy(fit),
    inference = fit$inference,
    converged = fit$converged,
    logLik = stats::logLik(fit)
  )
  structure(result, class = "summary.coregp")
}

#' @rdname summary.coregp
#' @export
print.summary.coregp <- function(x, ...) {
  cli::cat_line(x$heading)
  if (!is.null(x$accuracy)) {
    cli::cat_line(c(
      "",
      strwrap(sprintf("By its own check, the approximation %s.", accuracy_in_words(x$accuracy)))
    ))
  }
  interval <- sprintf("with %s%% intervals", format(100 * x$level))
  is_crowded <- nrow(x$variance) > 12
  correlation <- x$correlation[!x$correlation$term %in% x$nuggets, ]
  # With one term left, it would repeat the total.
  if (length(x$nuggets) > 0 && length(unique(correlation$term)) == 2) {
    correlation <- correlation[correlation$term == "total", ]
  }
  correlation <- rbind(correlation, x$noise_correlation)
  strongest <- sort(utils::head(
    order(correlation$term != "total", -abs(correlation$estimate)),
    if (is_crowded) 10 else 45
  ))
  correlation[4:6] <- lapply(correlation[4:6], sprintf, fmt = "%5.2f")
  print_section(paste("Correlation between outputs,", interval), correlation[strongest, ])
  if (length(strongest) < nrow(correlation)) {
    cli::cat_line(sprintf(
      "These are the strongest of %d; see output_correlation().",
      nrow(correlation)
    ))
  }
  variance <- if (is_crowded) ranges_over_outputs(x$variance[-1]) else x$variance
  variance[3:5] <- lapply(variance[3:5], function(share) sprintf("%3.0f%%", 100 * share))
  print_section("Variance of each output, and its shares", variance)
  scales <- x$scales
  kinds <- sub("[[].*", "", scales$parameter)
  is_own <- is_crowded &
    scales$parameter %in%
      sprintf("%s[%s]", rep(unique(kinds), each = nrow(x$variance)), x$variance$output)
  ends <- Map(
    function(axis, ...) format_length(c(...), axis),
    x$axes,
    scales$estimate,
    scales$lower,
    scales$upper
  )
  scales[2:4] <- lapply(1:3, function(k) vapply(ends, function(own) own[k], ""))
  print_section(paste("Length scales and shapes,", interval), scales[!is_own, ])
  if (is_crowded) {
    estimates <- c(x$scales$estimate[is_own], x$trend$estimate)
    names <- c(kinds[is_own], x$trend$term)
    print_section(
      "Shapes and trend of each output; see $scales and $trend",
      ranges_over_outputs(split(estimates, factor(names, unique(names))))
    )
  } else {
    print_section(paste("Trend,", interval), x$trend)
  }
  invisible(x)
}

# `columns` is a list of estimates, with one for each output that has it.
ranges_over_outputs <- function(columns) {
  ends <- c("lowest", "median", "highest")
  ranges <- lapply(columns, stats::quantile, c(0, 0.5, 1), na.rm = TRUE, names = FALSE)
  new_table(c(if (length(columns) > 0) list(outputs = ends), ranges))
}

print_section <- function(title, table) {
  if (nrow(table) > 0) {
    cli::cat_line(c("", paste0(title, ":")))
    is_number <- vapply(table, is.numeric, NA)
    table[is_number] <- lapply(table[is_number], format_each)
    print(table, row.names = FALSE, right = FALSE)
  }
}

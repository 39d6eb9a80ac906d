#' Choose a model and fit it
#'
#' Starts from the [default_model], and leaves it only where the training data give
#' strong evidence for another. It varies one aspect at a time and keeps any change
#' that lowers the score by 2: the transforms, each term's smoothness, the rank (0
#' makes the outputs independent), shared or separate length scales for the inputs,
#' rotated axes for coordinates, delays, the number of terms, cycles that the periodogram
#' suggests, a separate process for each output, and a zero mean for data that straddle
#' zero. It repeats this until nothing helps or the time is up. The defaults for time,
#' subjects and simulators keep their terms; a series may gain cycles, named in the input's
#' units.
#'
#' The score is -2 times the log of a model's marginal likelihood under its [priors],
#' by Laplace's approximation and with the Jacobian of any transform. Trend
#' coefficients count with a normal prior of 2.5 sds. Because many models are tried,
#' each of these adds 6: terms other than the default's; any transform; and unlike
#' transforms for outputs that could have the same one. If an output has under 40 values,
#' the 2 and the 6 are multiplied by the ratio of the most values to the fewest: the
#' plentiful outputs rule the score, but it is the scarce one that a change can harm.
#' A model is also passed over if its AIC is higher than the default's.
#'
#' The log is tried for an output whose values are all positive, and the square root
#' also with zeros; see [coregp-methods] for how those count. Candidates of one step
#' follow `future::plan()`. The winner is then fitted as by [coregp()]. Its intervals
#' do not allow for the model having been chosen.
#'
#' @inheritParams coregp
#' @param ... Other arguments of [coregp()]. What you pass is held: a `kernel`,
#'   for example, turns off the search over terms. Inputs named as longitude and
#'   latitude go on the sphere unless you set `lonlat`.
#' @param time_limit Number. Seconds after which the search stops and takes the
#'   best so far. The first model and the final fit always finish. A search that
#'   hits the limit can end differently on another machine.
#' @param trace Logical. Whether to report what was tried and why the winner won.
#' @return A `coregp` fit. Its field `search` is a data frame with a row for each
#'   model tried: its `step`, the `aspect` varied, the `model`, `logLik`, `df`,
#'   `score`, `seconds`, `status`, and whether it was `chosen`.
#' @examples
#' train <- subset(two_sines, split == "train")
#' fit <- auto_coregp(y ~ x, train, output = "output", kernel = matern52_kernel())
#' plot(fit)
#' @export
auto_coregp <- function(formula, data, output = NULL, ..., time_limit = 80, trace = TRUE) {
  check_required()
  held <- list(...)
  if (!identical(time_limit, Inf)) {
    check_numbers(time_limit, "time_limit", "non-negative", single = TRUE)
  }
  check_flag(trace, "trace")
  deadline <- Sys.time() + min(time_limit, 1e9)
  arguments <- search_arguments(formula, output, held)
  if (!is.null(many_output_grid(arguments, data))) {
    if (trace) {
      rlang::inform("So many outputs have one model only; see `?many_outputs`.", "coregp_message")
    }
    return(coregp(formula, data, output, ...))
  }
  arguments$lonlat <- held$lonlat %||% has_lonlat_inputs(arguments, data)
  space <- search_space(arguments, data, names(held))
  search <- stepwise_search(space, deadline)

  final <- design_arguments(search$best$design, space)
  fit <- fit_frame(final, data, list(warm = if (length(search$kept) > 1) search$best$values))
  fit$search <- search_table(search)
  if (trace) {
    rlang::inform(
      paste(search_report(fit$search, search$kept, search$is_complete), collapse = "\n"),
      "coregp_message"
    )
  }
  fit
}

# A smaller fall in the score is not worth a step.
least_gain <- 2

# Odds of 20 to 1 against each way of leaving the default.
departure_penalty <- 6

# Every argument of coregp(), with its default where the caller gave none.
search_arguments <- function(formula, output, held) {
  defaults <- formals(coregp)
  names <- setdiff(names(defaults), c("formula", "data", "output", "..."))
  if (length(held) > 0 && !rlang::is_named(held)) {
    fail("The arguments in `...` must be named.")
  }
  for (name in setdiff(names(held), names)) {
    refuse_argument(name, c(names, "time_limit", "trace"))
  }
  arguments <- lapply(defaults[names], eval, topenv())
  arguments[names(held)] <- held
  arguments[c("formula", "output")] <- list(formula, output)
  arguments$control <- check_control(arguments$control)
  arguments
}

has_lonlat_inputs <- function(arguments, data) {
  table <- as_plain_table(data, "data")
  frame <- suppressWarnings(new_frame(arguments, table))
  looks_like_lonlat(input_values(frame, table, "data"))
}

# `kept` holds the positions in `tried` of each model that was the best in its turn.
stepwise_search <- function(space, deadline) {
  control <- list(control = space$arguments$control)
  advance <- progress_bar(control$control, "Trying models")
  control$control$progress <- FALSE
  best <- try_design(list(design = space$default, aspect = "start"), control, space, NULL)
  best$step <- 0L
  tried <- list(best)
  kept <- 1L
  unchanged <- 0L
  step <- 0L
  while (unchanged < length(aspects) && Sys.time() < deadline) {
    aspect <- names(aspects)[step %% length(aspects) + 1L]
    step <- step + 1L
    unchanged <- unchanged + 1L
    repeat {
      seen <- vapply(tried, function(one) one$model, "")
      designs <- Filter(
        function(design) !describe_design(design, space) %in% seen,
        unique(aspects[[aspect]](best$design, space))
      )
      if (length(designs) == 0 || Sys.time() >= deadline) {
        break
      }
      task <- function(k) {
        list(design = designs[[k]], aspect = aspect, warm = warm_values(best, designs[[k]]))
      }
      results <- map_tasks(length(designs), task, try_design, control, space, deadline, name = "")
      results <- lapply(results, unless_worse_fit, best, tried[[1]])
      results <- lapply(results, c, step = tried[[length(tried)]]$step + 1L)
      if (!is.null(advance)) {
        for (result in results) {
          advance()
        }
      }
      tried <- c(tried, results)
      scores <- vapply(results, function(one) one$score, 1)
      if (!any(scores < best$score - least_gain * space$imbalance, na.rm = TRUE)) {
        break
      }
      best <- results[[which.min(scores)]]
      kept <- c(kept, length(tried) - length(results) + which.min(scores))
      unchanged <- 1L
    }
  }
  list(best = best, tried = tried, kept = kept, is_complete = Sys.time() < deadline)
}

# Where outputs add up exactly, the evidence charges every term dearly for matching that, and can
# prefer a model with no process at all. So a model that would win must also have an AIC as low as
# the default's.
unless_worse_fit <- function(result, best, default) {
  if (isTRUE(result$score < best$score && result$aic > default$aic)) {
    result[c("score", "status")] <- list(NA_real_, "a higher AIC than the default")
  }
  result
}

# Finds one design's posterior mode. Only the first may fail aloud: its errors are about the data.
try_design <- function(task, settings, space, deadline) {
  began <- Sys.time()
  arguments <- design_arguments(task$design, space)
  arguments$control <- settings$control
  arguments$control$tolerance <- max(arguments$control$tolerance, 1e-2)
  arguments$control$evaluations <- 0L
  arguments$method <- "Bayes"
  result <- list(
    design = task$design,
    aspect = task$aspect,
    model = describe_design(task$design, space),
    logLik = NA_real_,
    df = NA_real_,
    score = NA_real_,
    status = "out of time"
  )
  attempt <- function() {
    fit <- suppressWarnings(
      fit_frame(arguments, space$data, list(warm = task$warm, deadline = deadline)),
      "coregp_warning"
    )
    value <- stats::logLik(fit)
    list(
      logLik = as.double(value),
      df = as.double(attr(value, "df")),
      score = -2 *
        log_evidence(fit) +
        departure_penalty * space$imbalance * departures(task$design, space),
      aic = 2 * (attr(value, "df") - log_likelihood_at_mode(fit)),
      status = if (fit$converged) "converged" else "not converged",
      values = start_values(fit, fit$parameters$label)
    )
  }
  outcome <- if (is.null(deadline)) {
    attempt()
  } else if (began < deadline) {
    tryCatch(attempt(), coregp_deadline = function(error) NULL, coregp_error = function(error) {
      list(status = strsplit(conditionMessage(error), "\n", fixed = TRUE)[[1]][1])
    })
  }
  result[names(outcome)] <- outcome
  c(result, seconds = as.double(Sys.time() - began, units = "secs"))
}

departures <- function(design, space) {
  chosen <- design$transforms[space$allowed$sqrt]
  sum(!has_default_terms(design, space), any(chosen != "none"), length(unique(chosen)) > 1)
}

search_table <- function(search) {
  fields <- c("step", "aspect", "model", "logLik", "df", "score", "seconds", "status")
  table <- new_table(bind_tables(lapply(search$tried, `[`, fields)))
  table$chosen <- seq_len(nrow(table)) == max(search$kept)
  table
}

search_report <- function(table, kept, is_complete) {
  is_kept <- seq_len(nrow(table)) %in% kept
  shown <- ifelse(is.na(table$score), "", sprintf("%.1f", table$score))
  note <- ifelse(table$status == "converged", "", paste0(" [", table$status, "]"))
  steps <- table[kept, ]
  rivals <- table[!table$chosen & !is.na(table$score), ]
  c(
    sprintf(
      "Tried %s%s; * marks each that was kept.",
      counted(nrow(table), "model"),
      if (is_complete) "" else " before the time limit"
    ),
    paste0(
      ifelse(c(FALSE, is_kept), "* ", "  "),
      format(c("score", shown), justify = "right"),
      "  ",
      c("model", paste0(table$model, note))
    ),
    paste("Chose:", table$model[table$chosen]),
    sprintf(
      "  Changing the %s lowered the score by %.1f:\n    from %s to %s",
      steps$aspect[-1],
      -diff(steps$score),
      steps$model[-nrow(steps)],
      steps$model[-1]
    ),
    if (nrow(rivals) > 0) {
      gap <- min(rivals$score) - table$score[table$chosen]
      sprintf(
        "  The runner-up is %.1f %s: %s",
        abs(gap),
        if (gap < 0) "ahead, too little to be worth a step" else "behind",
        rivals$model[which.min(rivals$score)]
      )
    }
  )
}

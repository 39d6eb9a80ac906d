#' Where to sample next
#'
#' Ranks possible observations by what each would bring for each unit of cost, or
#' chooses a batch of them. A cheap output that is strongly related to the target
#' can beat the target itself.
#'
#' With `goal = "variance"`, an observation is worth the fall in the variance of the
#' target's process, averaged over a region. For a likelihood that is not Gaussian,
#' or a Bayesian fit, that is the fall for the best linear predictor.
#'
#' With `"minimum"` or `"maximum"`, it is worth the expected improvement on the
#' target's best value so far, on the transformed or link scale. That is multiplied
#' by the probability that the constraints are met, and by the share of the target's
#' variance at those inputs that the observation would remove. While no observed
#' point meets the constraints, the improvement counts as 1. A constrained output is
#' taken to come with every run, and is no candidate of its own.
#'
#' In a ranking each candidate is scored alone, so neighbouring ones score alike. In
#' a batch each is scored given those before it, with no invented responses. A batch
#' comes from the 300 best candidates and, for `"variance"`, 700 others.
#'
#' @param fit A `coregp` fit.
#' @param candidates Data frame or matrix, as `newdata` in [predict.coregp()].
#'   Without an output column, every output is a candidate at every row.
#' @param target String or integer. The output to learn about or to optimize. It may
#'   be left out if only one output is not in `subject_to`.
#' @param cost Positive numbers: one for all outputs, one for each, or some by
#'   name (the rest cost 1).
#' @param region Data frame or matrix of the inputs over which the target's
#'   variance is averaged. The default is those of `candidates`. At most 1,000
#'   evenly spread rows are used.
#' @param n Integer. The size of the batch, at most 1,000. If it is not given, all
#'   the candidates are ranked.
#' @param goal String: `"variance"`, `"minimum"` or `"maximum"`.
#' @param subject_to Named list or `NULL`. For some outputs, the range that their
#'   expected value must lie in, as in `list(stress = c(-Inf, 0))`.
#' @param ... Must be empty.
#' @return A data frame, best first: the inputs, `output`, what the observation is
#'   worth, its `cost`, and their ratio, `score`. Its worth is the `reduction` in the
#'   target's mean variance, or the `improvement`, which comes with the probability
#'   that the point is `feasible`. An input with one of those names gains a suffix,
#'   as in `cost.1`.
#' @references Jones, D. R., Schonlau, M. and Welch, W. J. (1998). Efficient global
#'   optimization of expensive black-box functions. *Journal of Global Optimization*
#'   13, 455-492.
#' @examples
#' fit <- coregp(y ~ x, subset(two_sines, split == "train"), output = "output")
#' grid <- data.frame(x = seq(0, 1, by = 0.05))
#' next_observations(fit, grid, target = "y2", cost = c(y1 = 1, y2 = 10), n = 3)
#' next_observations(fit, grid, "y2", n = 1, goal = "minimum", subject_to = list(y1 = c(-0.8, Inf)))
#' @export
next_observations <- function(
  fit,
  candidates,
  target,
  cost = 1,
  region = NULL,
  n = 1,
  goal = "variance",
  subject_to = NULL,
  ...
) {
  check_dots(...)
  check_required(optional = "target")
  fit <- check_fit(fit)
  task <- check_goal(fit, goal, subject_to, region)
  task$target <- check_target(fit, if (!missing(target)) target, task$constrained)
  cost <- per_output(check_numbers(cost, "cost", "positive"), fit$outputs, "cost", 1)
  query <- new_query(fit, candidates, argument = "candidates")
  rows <- take(query$rows, !query$rows$output %in% setdiff(task$constrained, task$target))
  task$rows <- with_replicates(rows, fit$model, TRUE)
  task$cost <- unlist(cost, use.names = FALSE)[rows$output]
  task$region <- region %||% candidates
  # The process of output p, at the inputs of each candidate.
  task$at <- function(p) {
    all <- new_query(fit, candidates, fit$outputs[p], "candidates", at_all_rows = TRUE)$rows
    with_replicates(take(all, match(rows$row, all$row)), fit$model, FALSE)
  }

  is_batch <- !missing(n) && check_count(n, "n", highest = 1000L) > 1
  chosen <- if (is_batch) task$screen(fit, task) else task$rank(fit, task)
  if (!missing(n)) {
    usable <- sum(!is.na(chosen[[2]]))
    if (n > usable) {
      fail(
        "`n` is %d, but there are only %s.",
        as.integer(n),
        counted(usable, "complete candidate")
      )
    }
    chosen <- if (is_batch) task$batch(fit, task, chosen, n) else take(chosen, 1L)
  }
  values <- c(chosen[-1], list(cost = task$cost[chosen$index]))
  values$score <- values[[1]] / values$cost
  with_geometry(result_table(fit, query$inputs, take(rows, chosen$index), values))
}

# The start of a `task`: how to `rank`, how to `screen` for a `batch` and to choose it, and what
# those need of the goal.
check_goal <- function(fit, goal, subject_to, region) {
  if (check_choice(goal, "goal", c("variance", "minimum", "maximum")) == "variance") {
    if (!is.null(subject_to)) {
      fail("`subject_to` needs `goal = \"minimum\"` or `\"maximum\"`.")
    }
    argument <- if (is.null(region)) "candidates" else "region"
    return(list(
      rank = rank_by_variance,
      screen = screen_by_variance,
      batch = batch_by_variance,
      region_argument = argument
    ))
  }
  if (!is.null(region)) {
    fail("`region` is only for `goal = \"variance\"`.", hint = "Limit the `candidates` instead.")
  }
  is_range <- function(x) is.numeric(x) && length(x) == 2 && isTRUE(x[1] < x[2])
  is_sound <- rlang::is_bare_list(subject_to) &&
    rlang::is_named(subject_to) &&
    all(vapply(subject_to, is_range, NA))
  if (length(subject_to) > 0 && !is_sound) {
    fail(
      "`subject_to` must give a lower and a higher number for each output that it names.",
      hint = "Write it as in `list(stress = c(-Inf, 0))`."
    )
  }
  list(
    rank = rank_by_improvement,
    screen = rank_by_improvement,
    batch = batch_by_improvement,
    sign = if (goal == "minimum") 1 else -1,
    constrained = match_names(as.character(names(subject_to)), fit$outputs, "output", "subject_to"),
    subject_to = lapply(unname(subject_to), check_unitless, "`subject_to`")
  )
}

check_target <- function(fit, target, constrained) {
  others <- setdiff(seq_along(fit$outputs), constrained)
  if (is.null(target) && length(others) == 1) {
    return(others)
  }
  if (length(target) != 1) {
    fail("`target` must be one of the outputs, %s.", listed(fit$outputs))
  }
  match_outputs(target, fit$outputs, "target")
}

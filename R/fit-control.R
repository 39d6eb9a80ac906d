#' Settings for fitting
#'
#' The defaults suit nearly every job. [coregp_backend()] shows how the
#' arithmetic is done.
#'
#' @param threads Integer or `NULL`. How many threads to use. `NULL` takes the
#'   cores that `parallelly::availableCores()` allows, up to 16, and so follows a
#'   scheduler, a container or `options(mc.cores)`; in a forked worker it takes one.
#'   `R CMD check` allows at most 2. Results do not depend on it beyond rounding.
#' @param max_iterations Integer. The most steps from each start.
#' @param tolerance Number. A fit has converged once a full Newton step is
#'   predicted to raise the log-likelihood by less than this. A Vecchia
#'   fit stops at 0.01 or more, since its approximation matters more.
#' @param starts Integer or `NULL`. How many starting points to optimize from.
#'   The likelihood can have several optima, most of all with few data. `NULL`
#'   takes up to 16 for a small problem, and one for a large one, and stops halfway if
#'   four or more have all found the same optimum. A Bayesian fit
#'   takes at most two, or one for every three length scales. It also sets
#'   how thoroughly the optimum is probed; see [gp_fit()].
#' @param neighbours Integer or `NULL`. The Vecchia solver treats blocks of up to
#'   this many nearby observations exactly, or more where it needs to, and
#'   predicts from at least as many again around a block. `NULL` takes 96. The
#'   solver checks and refines itself, so this seldom needs raising.
#' @param progress Logical. Whether long work shows a progress bar.
#' @param memory_limit Number. The most bytes that a job may add to R's memory at
#'   its peak. Predictions work in tiles that fit, and a job that is estimated to
#'   need more is refused at once. The real peak stays within about 1.5 times a
#'   limit of 100 MB or more. The default lets the dense solver take about 31,000
#'   observations.
#' @param evaluations Integer or `NULL`. How many evaluations of the likelihood a
#'   Bayesian fit spends on drawing from the posterior; about six give a draw. 0
#'   predicts from the mode. `NULL` follows the rule in [priors].
#' @param check_values Logical. Whether to look for codes such as -9999, dates in
#'   the years 1 to 31, and rows entered twice; see [coregp()]. [gp_fit()] only
#'   warns of them.
#' @param ... Must be empty.
#' @return A list of class `coregp_control`.
#' @examples
#' fit <- coregp(y ~ x, two_sines, output = "output", control = coregp_control(threads = 1))
#' @export
coregp_control <- function(
  threads = getOption("coregp.threads"),
  max_iterations = 200L,
  tolerance = 1e-7,
  starts = NULL,
  neighbours = NULL,
  progress = getOption("coregp.progress", interactive()),
  memory_limit = getOption("coregp.memory_limit", 8e9),
  evaluations = NULL,
  check_values = TRUE,
  ...
) {
  check_dots(...)
  if (!identical(memory_limit, Inf)) {
    check_numbers(memory_limit, "memory_limit", "positive", TRUE)
  }
  control <- list(
    threads = if (!is.null(threads)) check_count(threads, "threads", highest = 1024L),
    max_iterations = check_count(max_iterations, "max_iterations", lowest = 0L),
    tolerance = check_numbers(tolerance, "tolerance", "positive", single = TRUE),
    starts = if (!is.null(starts)) check_count(starts, "starts", highest = 1000L),
    neighbours = if (!is.null(neighbours)) check_count(neighbours, "neighbours"),
    progress = check_flag(progress, "progress"),
    memory_limit = memory_limit,
    evaluations = if (!is.null(evaluations)) check_count(evaluations, "evaluations", lowest = 0L),
    check_values = check_flag(check_values, "check_values")
  )
  class(control) <- "coregp_control"
  control
}

check_control <- function(control) {
  if (inherits(control, "coregp_control")) {
    return(control)
  }
  if (!is.list(control)) {
    fail("`control` must come from `coregp_control()`, not be %s.", described(control))
  }
  do.call(coregp_control, control)
}

#' How the arithmetic is done
#'
#' The package has its own threaded matrix routines. They use AVX2 or AVX-512
#' instructions where the processor has them (on Windows, from R 4.2), and
#' otherwise the baseline: SSE2 on x86, and NEON on ARM. R's BLAS and LAPACK take
#' over large operations where a quick timing, made once a session, shows that
#' they are clearly faster.
#'
#' Two options override this. `options(coregp.backend = "eigen")` or `"lapack"`
#' replaces the choice, `"auto"`. `options(coregp.dispatch = FALSE)` turns both
#' instruction sets off, and `"avx2"` allows only that one.
#' Results agree to rounding whichever is used.
#'
#' @param control A list from [coregp_control()].
#' @return A list: `threads`, the `instructions` in use (`"avx512"`, `"avx2"` or
#'   `"baseline"`), whether R's BLAS is a tuned one (`tuned_blas`), and the
#'   `backend` of large operations.
#' @examples
#' coregp_backend()
#' @export
coregp_backend <- function(control = coregp_control()) {
  settings <- core_settings(check_control(control))
  state <- in_core(cpp_backend(settings))
  list(
    threads = settings$threads,
    instructions = instruction_sets[state[1]],
    tuned_blas = state[2] == 1,
    backend = if (state[3] == 1) "lapack" else "eigen"
  )
}

instruction_sets <- c("baseline", "avx2", "avx512")

# What a C++ session needs.
core_settings <- function(control = NULL) {
  threads <- control$threads %||% getOption("coregp.threads") %||% default_threads()
  if (threads > 2 && !Sys.getenv("_R_CHECK_LIMIT_CORES_") %in% c("", "false", "FALSE")) {
    threads <- 2L
  }
  backend <- getOption("coregp.backend")
  widest <- getOption("coregp.dispatch")
  list(
    least_pooled_share = least_pooled_share,
    threads = threads,
    backend = if (is.null(backend)) {
      "auto"
    } else {
      check_choice(backend, "coregp.backend", c("auto", "eigen", "lapack"))
    },
    instructions = if (is.null(widest)) length(instruction_sets) else instruction_number(widest)
  )
}

instruction_number <- function(widest) {
  if (rlang::is_bool(widest)) {
    widest <- if (widest) "avx512" else "baseline"
  }
  match(check_choice(widest, "coregp.dispatch", instruction_sets), instruction_sets)
}

# The choice of a solver; the section "Solvers" of ?gp_fit explains it.

solver_names <- function() names(cpp_solvers())

# What the fit's solver declares that it can do; see Abilities in src/solvers/solver_type.h.
solver_abilities <- function(fit) cpp_solvers()[[fit$solver]]

# The dense solver's cost at about 8,000 observations: some seconds an evaluation on two cores.
affordable_flops <- 5.5e11

# Gives the engine its solver. Returns the `name`, and the `flops` of an evaluation from a start.
# Those are capped at the reference solver's, so that asking for another never costs starts.
use_solver <- function(engine, fit, requested) {
  settings <- core_settings(fit$control)
  costs <- in_core(cpp_solver_costs(engine, settings))
  name <- choose_solver(costs, requested, fit$control, length(fit$model$y))
  in_core(cpp_use_solver(engine, name, settings))
  list(name = name, flops = min(costs[[name]]$flops, costs[[1]]$flops))
}

choose_solver <- function(costs, requested, control, n) {
  field <- function(name, type) vapply(costs, function(cost) cost[[name]], type)
  flops <- field("flops", 1)
  applies <- field("obstacle", "") == ""
  usable <- applies & field("bytes", 1) <= control$memory_limit
  cheapest <- function(among) names(which.min(flops[among]))
  if (requested != "auto") {
    if (!applies[requested]) {
      fail(
        "The %s solver does not apply: %s.",
        quoted(requested),
        costs[[requested]]$obstacle,
        hint = "`solver = \"auto\"` chooses one that does."
      )
    }
    if (!usable[requested]) {
      refuse_size(costs, requested, control, n)
    }
    return(requested)
  }
  if (!any(usable)) {
    refuse_size(costs, names(which.min(field("bytes", 1)[applies])), control, n)
  }
  # An approximation has to save a great deal to be worth it.
  is_exact <- vapply(cpp_solvers(), function(solver) solver$is_exact, NA)
  is_affordable <- is_exact & flops <= max(affordable_flops, 10 * min(flops[usable]))
  cheapest(if (any(usable & is_affordable)) usable & is_affordable else usable)
}

refuse_size <- function(costs, solver, control, n) {
  fits <- Filter(function(cost) cost$obstacle == "" && cost$bytes <= control$memory_limit, costs)
  fail(
    "The %s solver needs %s for %s, over the limit of %s.",
    quoted(solver),
    format_bytes(costs[[solver]]$bytes),
    counted(n, "observation"),
    format_bytes(control$memory_limit),
    hint = paste(
      if (length(fits) > 0) {
        sprintf("Use `solver = %s`,", quoted(names(fits)[1]))
      } else {
        "Use fewer observations,"
      },
      "or raise `memory_limit` in `coregp_control()`."
    ),
    class = "coregp_memory_error"
  )
}

# The time grows as n times neighbours^1.5, so smaller data get more in about the same time.
default_neighbours <- function(n) as.integer(min(120, max(30, round(30 * (3e4 / n)^(2 / 3)))))

# A model with one length scale seldom has more than two optima.
default_starts <- function(flops, n_scales) {
  as.integer(min(if (n_scales > 1) 16 else 8, max(1, floor(sqrt(3.5e9 / flops)))))
}

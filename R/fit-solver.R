# The choice of a solver; the section "Solvers" of ?gp_fit explains it.

solver_names <- function() names(cpp_solvers())

# What the fit's solver declares that it can do; see Abilities in src/solvers/solver_type.h.
solver_abilities <- function(fit) cpp_solvers()[[fit$solver]]

# The most values that are quicker to leave out in closed form than by a new fit, which has only the
# means of any replicates to work on.
largest_cheap_block <- function(fit) {
  min(solver_abilities(fit)$largest_cheap_block, max(sum(count_sites(fit$model)), 500))
}

# The dense solver's cost at about 4,000 observations: some seconds a fit on two cores.
affordable_flops <- 7e10
# Some milliseconds.
instant_flops <- 2e8
# Pseudo-observations multiply an exact solver's work, and are too noisy to need fine detail.
variational_factor <- 20

# Replicates are reduced to their means, if that does away with this share of the values.
least_pooled_share <- 0.1

# Gives the engine its solver. Returns the `name`, and the `flops` of an evaluation from a start.
# Those are capped at the reference solver's, so that asking for another never costs starts.
use_solver <- function(engine, fit, requested) {
  settings <- core_settings(fit$control)
  costs <- solver_costs(engine, fit)
  name <- choose_solver(costs, requested, fit)
  in_core(cpp_use_solver(engine, name, settings))
  list(name = name, flops = min(costs[[name]]$flops, costs[[1]]$flops))
}

# Each solver's `obstacle`, `flops`, and `bytes` with those of the fit's data.
solver_costs <- function(engine, fit) {
  costs <- in_core(cpp_solver_costs(engine, core_settings(fit$control)))
  beside <- model_bytes(fit)
  lapply(costs, function(cost) replace(cost, "bytes", cost$bytes + beside))
}

choose_solver <- function(costs, requested, fit) {
  control <- fit$control
  n <- length(fit$model$y)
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
  factor <- if (fit$inference == "variational") variational_factor else 1
  is_affordable <- is_exact & flops <= max(affordable_flops, 10 * min(flops[usable])) / factor
  is_affordable <- is_affordable | (is_exact & flops <= 2 * min(flops[usable]))
  is_affordable <- is_affordable | (is_exact & has_crossed_groups(fit$model))
  # One that is nearly exact has to save little.
  is_near <- usable & vapply(cpp_solvers(), function(solver) solver$is_nearly_exact, NA)
  is_affordable <- is_near |
    (is_affordable & flops <= max(instant_flops, 3 * min(flops[is_near], Inf)))
  cheapest(if (any(usable & is_affordable)) usable & is_affordable else usable)
}

# Whether two factors with many levels each cut across the other. No cut of the data then keeps the
# groups of both whole, as an approximation would need.
has_crossed_groups <- function(model) {
  count <- function(columns) max(distinct_inputs(model, columns))
  columns <- role_columns(model, "group")
  if (length(columns) < 2) {
    return(FALSE)
  }
  counts <- vapply(columns, count, 1)
  is_many <- counts > 200
  sum(is_many) > 1 && count(columns[is_many]) > 2 * max(counts)
}

refuse_size <- function(costs, solver, control, n) {
  fits <- Filter(function(cost) cost$obstacle == "" && cost$bytes <= control$memory_limit, costs)
  fail(
    "The %s solver needs %s for %s, over the limit of %s.",
    quoted(solver),
    format_bytes(costs[[solver]]$bytes),
    counted(n, "observation"),
    format_bytes(control$memory_limit),
    hint = c(
      paste(
        if (length(fits) > 0) {
          sprintf("Use `solver = %s`,", quoted(names(fits)[1]))
        } else {
          "Use fewer observations,"
        },
        "or raise `memory_limit` in `coregp_control()`."
      ),
      other_solvers(costs[setdiff(names(costs), names(fits))], solver, control)
    ),
    class = "coregp_memory_error"
  )
}

default_neighbours <- 96L

# A model with one length scale seldom has more than two optima. An approximate solver tries its
# starts cheaply, at its coarsest level and on a part of the data.
default_starts <- function(fit, n_scales) {
  least <- if (!solver_abilities(fit)$is_exact && n_scales > 1) 2 else 1
  as.integer(min(if (n_scales > 1) 16 else 8, max(least, floor(sqrt(3.5e9 / fit$flops)))))
}

# Refining delays where the likelihood has corners in them.

# With a kernel that has a corner at zero, the likelihood has one wherever two shifted times cross.
kinked_delays <- function(spec, table) {
  held_values <- replace(table$value, !table$held, NA)
  has_corner <- function(node) {
    declares_at(node, "has_corner", own_values(node, held_values)) ||
      any(vapply(node$parts, has_corner, NA))
  }
  nodes <- Filter(has_corner, nodes_with(spec, "shifts_input"))
  index <- unlist(lapply(nodes, own_indices))
  index[!table$held[index]]
}

# Newton steps stall on those corners. So each delay is bracketed on a grid and then narrowed down,
# in turn with a search over the other parameters. `job` is from search_job(), with the `spacing`.
settle_delays <- function(result, kinked, table, job) {
  smooth <- replace(!table$held, kinked, FALSE)
  evaluations <- result$evaluations
  for (round in 1:6) {
    values <- result$values
    for (k in kinked) {
      at <- function(delay) {
        evaluations <<- evaluations + 1L
        job$objective(replace(values, k, delay))
      }
      step <- job$spacing / 2
      grid <- c(values[k], step * (round(values[k] / step) + if (round == 1) -16:16 else -3:3))
      heights <- vapply(grid, at, 1)
      centre <- grid[which.max(heights)]
      inner <- stats::optimize(
        function(u) at(centre + u * step),
        c(-1, 1),
        maximum = TRUE,
        tol = 1e-4
      )
      values[k] <- if (inner$objective > max(heights)) centre + inner$maximum * step else centre
    }
    previous <- result$value
    result <- job$search(list(values), smooth)
    evaluations <- evaluations + result$evaluations
    if (result$value - previous < 1e-4) break
  }
  replace(result, "evaluations", evaluations)
}

# The typical step between an output's times.
delay_spacing <- function(spec, model) {
  time <- model$observations$x[, nodes_with(spec, "shifts_input")[[1]]$columns[1]]
  steps <- unlist(lapply(split(time, model$observations$output), function(own) diff(sort(own))))
  if (any(steps > 0)) stats::median(steps[steps > 0]) else 1
}

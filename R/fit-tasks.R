# Independent work, spread as the user's future::plan() says.

# Gives list(work(make(1), fit, ...), ..., work(make(count), fit, ...)). Tasks are made and sent a
# round at a time, which bounds memory and moves the progress bar.
map_tasks <- function(count, make, work, fit, ..., name) {
  advance <- progress_bar(fit$control, name, count)
  workers <- future::nbrOfWorkers()
  is_local <- workers == 1
  # The workers share the cores, so each takes its share of the threads.
  fit$control$threads <- max(
    1L,
    core_settings(fit$control)$threads %/% as.integer(min(workers, 1024))
  )
  fit$control$progress <- FALSE
  size <- if (is_local) 1 else min(count, workers * ceiling(count / workers / 8))
  results <- lapply(in_blocks(count, size), function(round) {
    tasks <- lapply(round, make)
    done <- if (is_local) {
      lapply(tasks, quietly, work, fit, ...)
    } else {
      rlang::local_options(future.globals.maxSize = Inf)
      future.apply::future_lapply(
        tasks,
        in_worker,
        work,
        options()[intersect(worker_options, names(options()))],
        fit,
        ...,
        future.globals = FALSE,
        future.packages = "coregp",
        future.seed = NULL
      )
    }
    if (!is.null(advance)) {
      for (task in round) {
        advance()
      }
    }
    done
  })
  unlist(results, recursive = FALSE)
}

worker_options <- c("coregp.backend", "coregp.dispatch")

in_worker <- function(task, work, settings, ...) {
  rlang::local_options(!!!settings)
  quietly(task, work, ...)
}

# The whole job says how long it will take, so its tasks do not.
quietly <- function(task, work, ...) {
  suppressMessages(work(task, ...), classes = "coregp_slow_message")
}

# All that a worker needs to predict or to refit.
without_data <- function(fit) {
  fit[c("data", "arguments", "frame", "search")] <- NULL
  fit
}

# A function that advances a progress bar, which lasts as long as the caller; or NULL.
progress_bar <- function(control, name, total = NA, frame = parent.frame()) {
  if (!isTRUE(control$progress) || isFALSE(getOption("coregp.progress"))) {
    return(NULL)
  }
  id <- cli::cli_progress_bar(name, total = total, current = FALSE, .envir = frame)
  function(...) cli::cli_progress_update(id = id, .envir = frame)
}

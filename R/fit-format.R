# Kernels and fits that an earlier release saved are brought up to date as they come in, by
# check_kernel() and check_fit(). All other code sees only the present format.

# Raise this, and add steps below, whenever a saved kernel or fit changes shape.
format_version <- 2L

# From format 1 to 2. Each takes one node of a kernel, whose parts are already up to date.
kernel_upgrades <- list()

# From format 1 to 2, in order. Each takes a fit, whose kernels are already up to date.
fit_upgrades <- list(
  # Every fit has a frame and data, and the columns of x have roles.
  frame = function(fit) {
    model <- fit$model
    if ("n_rows" %in% names(fit)) {
      fit$model$roles <- matrix_roles(ncol(model$observations$x), model$output_column)
      fit[c("frame", "data")] <- matrix_frame(fit$model, fit$n_rows, model$classes)
      fit$n_rows <- fit$model$classes <- NULL
    } else {
      class(fit$frame) <- "coregp_formula_frame"
      fit$frame$builds_kernel <- TRUE
      fit$frame$axes <- with_roles(fit$frame$axes)
      fit$model$roles <- frame_layout(fit$frame, model$method)$roles
    }
    fit
  },
  # An approximation has a level. The Vecchia solver of the time, which is another, counts as -1.
  level = function(fit) {
    fit$state$level <- if (identical(fit$solver, "vecchia")) -1L else 0L
    fit
  },
  # A repeat of the call adds no nugget.
  nugget = function(fit) {
    if (inherits(fit$frame, "coregp_formula_frame")) {
      fit$arguments$nugget <- FALSE
    }
    fit
  },
  # The data have been through read_column(), and the frame knows their units.
  columns = function(fit) {
    frame <- fit$frame
    if (inherits(frame, "coregp_matrix_frame")) {
      return(fit)
    }
    # More rows must not change how the old ones were taken.
    fit$arguments$control$check_values <- FALSE
    fit$data <- training_table(fit$data, fit$arguments)
    frame["columns"] <- list(named_columns(fit$arguments))
    frame$response_units <- unname(lapply(response_values_of(frame, fit$data, "data"), unit_of))
    frame$trends <- lapply(frame$trends, function(own) {
      replace(own, "frozen", list(attr(own$terms, "predvars")))
    })
    for (k in which(axis_field(frame$axes, "kind") == "plane")) {
      frame$axes[[k]]$unit <- crs_unit(frame$axes[[k]]$crs)
    }
    replace(fit, "frame", list(frame))
  },
  # Leaves say whether they are noise. In a model with replicates, all white noise was.
  noise = function(fit) {
    if (!is.null(fit$model$replicate_column)) {
      fit$kernel <- map_nodes(fit$kernel, function(node) {
        if (declares(node, "is_white")) replace(node, "is_noise", TRUE) else node
      })
    }
    fit
  }
)

# `x` in the present format. `what` is "kernel" or "fit".
check_format <- function(x, what) {
  version <- x[["format_version"]]
  if (identical(version, format_version)) {
    return(x)
  }
  if (!identical(version, 1L)) {
    fail(
      "This %s has format version %s, but this release of coregp reads versions up to %d.",
      what,
      described(version),
      format_version,
      hint = "Update coregp if a later release saved it. Otherwise it is damaged."
    )
  }
  tryCatch(upgraded(x), error = function(error) {
    fail("This %s, which an earlier release saved, is damaged: %s", what, conditionMessage(error))
  })
}

# Upgrades every kernel and fit in `x`, however deep in lists.
upgraded <- function(x) {
  if (inherits(x, c("coregp_kernel", "coregp")) && identical(x[["format_version"]], 1L)) {
    steps <- if (is_kernel(x)) kernel_upgrades else fit_upgrades
    holders <- if (is_kernel(x)) "parts" else c("kernel", "arguments")
    x[holders] <- lapply(x[holders], upgraded)
    x <- Reduce(function(x, step) step(x), steps, x)
    x$format_version <- format_version
  } else if (rlang::is_bare_list(x)) {
    x[] <- lapply(x, upgraded)
  }
  x
}

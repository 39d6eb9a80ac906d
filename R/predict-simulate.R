#' Joint draws from a fit
#'
#' Draws whole surfaces or series that agree with the data, for questions that
#' single predictions cannot answer: a maximum, a total, the area above a limit.
#'
#' Time and memory grow in proportion to the rows. Draws at up to 3,000 rows have
#' exactly the covariance of [predict_covariance()], as do all those from the
#' state-space and Vecchia solvers. Others are made from coarse to fine, each
#' block of rows given the nearest ones drawn so far.
#'
#' @param nsim Integer. The number of draws.
#' @param seed Integer or `NULL`, as in [stats::simulate()]. A seed leaves R's
#'   random numbers as it found them.
#' @inheritParams predict.coregp
#' @return A data frame with a row for each row of
#'   `predict(object, newdata, outputs)`, the columns `sim_1`, `sim_2`, ..., and
#'   the attribute `"seed"`.
#' @examples
#' air <- transform(airquality, day = seq_along(Day))
#' fit <- coregp(cbind(log(Ozone), Temp) ~ day, air)
#' # The worst day of a ten-day gap.
#' draws <- simulate(fit, 200, seed = 1, newdata = data.frame(day = 52:61), outputs = "Ozone")
#' quantile(sapply(draws, max))
#' @export
simulate.coregp <- function(
  object,
  nsim = 1,
  seed = NULL,
  newdata = NULL,
  outputs = NULL,
  type = "response",
  ...
) {
  check_dots(...)
  fit <- check_any_fit(object, "object")
  nsim <- check_count(nsim, "nsim")
  type <- check_choice(type, "type", prediction_types)
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) {
    stats::runif(1)
  }
  state <- get(".Random.seed", globalenv())
  if (!is.null(seed)) {
    saved <- state
    on.exit(assign(".Random.seed", saved, globalenv())) # nolint: object_name_linter.
    set.seed(check_numbers(seed, "seed", single = TRUE))
    state <- structure(seed, kind = as.list(RNGkind()))
  }
  draws <- matrix_columns(draws_of(fit, newdata, outputs, nsim, type))
  structure(new_table(rlang::set_names(draws, paste0("sim_", seq_len(nsim)))), seed = state)
}

draws_of <- function(fit, newdata, outputs, nsim, type) UseMethod("draws_of")

#' @export
draws_of.coregp <- function(fit, newdata, outputs, nsim, type) {
  check_size <- function(n) {
    # Beside the draws, each row has a few numbers, and in an exact draw its covariances.
    beside <- 40 + if (n <= 3000) n else 0
    check_joint_size(fit, n, nsim, "A joint draw", 5 + beside / nsim)
  }
  rows <- new_query(fit, newdata, outputs, check_size = check_size)$rows
  announce_prediction(fit, length(rows$output))
  draws <- draw_measurements(fit, rows, nsim, type)
  report_infinite_means(fit, rows$output[type == "expected" & is.infinite(draws[, 1])])
  draws
}

# Each draw is a whole surface from one component of the fit's mixture.
draw_rows <- function(fit, rows, nsim, type) {
  prepared <- core_rows(
    fit$model,
    with_replicates(rows, fit$model, type == "response", joint = TRUE)
  )
  rows <- take(rows, prepared$known)
  draw <- function(k, count) {
    f <- call_engine(fit, cpp_draw, prepared$core, count, component = k) + prepared$core$offset
    if (type == "latent") f else draw_given_process(component_fit(fit, k), rows, f, type)
  }
  weights <- component_weights(fit)
  if (!any(prepared$known)) {
    draws <- matrix(0, 0, nsim)
  } else if (length(weights) == 1) {
    draws <- draw(1L, nsim)
  } else {
    component <- sample.int(length(weights), nsim, replace = TRUE, prob = weights)
    draws <- matrix(0, length(rows$output), nsim)
    for (k in sort(unique(component))) {
      draws[, component == k] <- draw(k, sum(component == k))
    }
  }
  spread_out(draws, prepared$known)
}

# Takes draws `f` of the process, a column each, to the data's scale. `fit` has one component.
draw_given_process <- function(fit, rows, f, type) {
  zeros <- numeric(nrow(f))
  latent <- with_row_details(new_mixture(list(list(mean = zeros, variance = zeros))), rows)
  if (type == "expected") {
    latent$nugget <- nugget_mixture(fit, rows)
  }
  for (p in sort(unique(rows$output))) {
    i <- which(rows$output == p)
    predictive <- new_predictive(fit, p, take(latent, i))
    own <- c(f[i, ])
    f[i, ] <- if (type == "expected") {
      expected_value(predictive, own)
    } else {
      if (!is.null(predictive$varying)) {
        own <- stats::rnorm(length(own), own, sqrt(predictive$varying))
      }
      predictive$transform$inverse(in_core(cpp_draw_measurements(predictive$core, own)))
    }
  }
  f
}

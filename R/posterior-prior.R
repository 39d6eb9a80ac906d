# The default priors, which ?priors states for users.
#
# Each free parameter has a coordinate u: the log of a length or an sd, or a regression coefficient,
# in units of the data's own scales. Its prior is
#
#   u = centre + Σ effects + scale × t,
#
# where t has a Student-t distribution. An effect is such a variable too, and is shared with related
# parameters, so that an output with few values learns from the others what is plausible.

# The scales of the effects, and as `own` that of what is left to each parameter.
#
# A `part_sd` is that of one among several processes. They are smaller, and share the effect
# `signal`. Otherwise each further term would make it less likely that all are small beside the
# noise, and a few errors would pass for a process.
prior_scales <- list(
  sd = c(centre = log(0.45), output = 0.9, signal = 0, term = 0.6, own = 0.75, df = 5),
  part_sd = c(centre = log(0.27), output = 0.9, signal = 1, term = 0.6, own = 0.75, df = 5),
  link_sd = c(centre = log(0.5), output = 0.45, signal = 0, term = 0, own = 0.55, df = 50),
  coefficient = c(common = 0.6, own = 0.5, least_own = 0.25, df = 5),
  community_loading = c(first = 0.5, df = 50),
  length = c(kernel = 0.9, column = 0.45, input = 0.25, own = 0.3, df = 3)
)

# A simulator is often close to a polynomial, which a kernel imitates by a long length scale and a
# vast variance. Its inputs differ widely in their effects, and some have none.
simulator_scales <- list(
  sd = c(centre = log(1.5), output = 2.5, signal = 0, term = 0.6, own = 0.75, df = 5),
  saturated_sd = c(centre = log(1.5), output = 0.45, signal = 0, term = 0, own = 0.55, df = 50),
  length = c(centre = log(0.7), kernel = 0.6, column = 0.3, input = 0.8, own = 0.5, df = 3)
)

prior_scales_of <- function(fit) {
  if (isTRUE(fit$model$is_deterministic)) {
    utils::modifyList(prior_scales, simulator_scales)
  } else {
    prior_scales
  }
}

# The links of src/posterior/prior_coordinates.h, in order.
prior_links <- c("positive", "variance", "real", "pivot")

# So many degrees of freedom make a normal.
normal_df <- 1e6

# The priors of some parameters, as a table. `effects` is a list of their names, each for all of
# these parameters or for each, and `weights` gives their scales.
prior_rows <- function(
  index,
  link,
  unit,
  centre,
  scale,
  df,
  pivot = index,
  effects = list(),
  weights = list()
) {
  columns <- list(
    index = index,
    link = link,
    unit = unit,
    centre = centre,
    scale = scale,
    df = df,
    pivot = pivot
  )
  each <- function(x) rep_len(unname(x), length(index))
  effects <- matrix(unlist(lapply(effects, each)) %||% character(), length(index))
  weights <- matrix(unlist(lapply(weights, each)) %||% numeric(), length(index))
  shared <- lapply(seq_along(index), function(k) rlang::set_names(weights[k, ], effects[k, ]))
  c(lapply(columns, each), list(effects = shared))
}

# A row for each free parameter that the triangular `forms` do not drop. `ranges` are the user's.
prior_table <- function(fit, table, forms, ranges) {
  processes <- unlist(lapply(forms, function(form) if (!form$is_noise) form$term))
  rows <- bind_tables(c(
    list(range_priors(table, ranges$index, ranges$lower, ranges$upper, normal_df)),
    list(rule_priors(table), pooled_priors(fit, table)),
    lapply(forms, term_priors, fit, length(unique(processes))),
    list(noise_priors(fit, table), length_priors(fit, table), declared_priors(table))
  ))
  # Where a parameter has several rows, the first is the most particular.
  is_kept <- !duplicated(rows$index) &
    !table$held[rows$index] &
    !rows$index %in% unlist(lapply(forms, dropped_parameters))
  rows <- take(rows, is_kept)
  take(rows, order(rows$index))
}

# Priors with 95% of their mass from `lower` to `upper`.
range_priors <- function(table, index, lower, upper, df) {
  role <- parameter_roles[table$role[index]]
  unit <- ifelse(declared(table, "is_shape")[index], 1, table$unit[index])
  coordinate <- function(value) {
    excess <- pmax(value - table$lower[index], 0.01 * abs(value), 1e-300)
    ifelse(role == "real", value / unit, log(excess / unit) / (1 + (role == "variance")))
  }
  width <- coordinate(upper) - coordinate(lower)
  prior_rows(index, role, unit, coordinate(lower) + width / 2, width / 2 / stats::qt(0.975, df), df)
}

# Those that the default model's terms state.
rule_priors <- function(table) {
  ranges <- matrix(declared(table, "prior_range", c(NA_real_, NA_real_)), 2)
  index <- which(!is.na(ranges[1, ]))
  range_priors(table, index, ranges[1, index], ranges[2, index], 8)
}

# From each parameter's description alone.
declared_priors <- function(table) {
  ranges <- matrix(declared(table, "prior", numeric(2)), 2)
  unit <- ifelse(declared(table, "is_shape"), 1, table$unit)
  range_priors(table, seq_along(unit), ranges[1, ] * unit, ranges[2, ] * unit, 8)
}

# For parameters that declare `pools`: the declared prior, half of whose variance is an effect that
# each pool shares. Its tails are heavy, so that one member can differ from the rest.
pooled_priors <- function(fit, table) {
  pools <- rep(NA_character_, length(table$held))
  for (node in all_nodes(kernel_spec(fit$kernel, fit$model$observations$x))) {
    for (own in Filter(function(own) !is.null(own$pools), declares(node, "parameters"))) {
      index <- parameter_indices(node)[[own$kind]]
      pools[index] <- paste(own$kind, "at", node$offset, own$pools(node$sizes))
    }
  }
  rows <- take(declared_priors(table), !is.na(pools))
  scale <- rows$scale / sqrt(2)
  prior_rows(
    rows$index,
    rows$link,
    rows$unit,
    rows$centre,
    scale,
    4,
    effects = list(pools[rows$index]),
    weights = list(scale)
  )
}

# For the sds that the `outputs` have to themselves in a `term`, whose input kernel has the variance
# `size`. It `is_part` if it is one of several processes.
sd_priors <- function(index, link, outputs, term, fit, size = 1, is_part = FALSE) {
  is_link <- is_on_link_scale(fit$likelihoods)[outputs]
  scales <- prior_scales_of(fit)
  # The outputs before it can fit so few runs closely by chance. Under a simulator's long tails it
  # would then have next to no process of its own, and far too narrow intervals.
  counts <- output_counts(fit$model)
  is_saturated <- isTRUE(fit$model$is_deterministic) &
    counts <= 2 + rank(-counts, ties.method = "first")
  usual <- if (is_part && !isTRUE(fit$model$is_deterministic)) scales$part_sd else scales$sd
  setting <- function(name) {
    ifelse(
      is_link,
      scales$link_sd[name],
      ifelse(is_saturated[outputs], scales$saturated_sd[name], usual[name])
    )
  }
  prior_rows(
    index,
    link,
    unit = (output_scales(fit)[outputs] / sqrt(size))^(1 + (link == "variance")),
    centre = setting("centre"),
    scale = setting("own"),
    df = setting("df"),
    effects = list(
      sprintf("sd of output %d", outputs),
      sprintf("signal of output %d", outputs),
      paste("sd of", term)
    ),
    weights = lapply(c("output", "signal", "term"), setting)
  )
}

term_priors <- function(form, fit, n_processes) {
  scales <- output_scales(fit)
  columns <- seq_along(form$pivots)
  pivots <- form$loadings[cbind(form$pivots, columns)]
  term <- if (form$is_noise) "noise" else form$term
  kappa <- if (!form$takes_noise) which(!is.na(form$remainder)) else integer()
  output <- c(row(form$loadings))
  column <- c(col(form$loadings))
  setting <- prior_scales$coefficient
  size <- form$size / form$relative_sd^2
  loadings <- if (is_community(fit$likelihoods)) {
    # The tails are light, since a rare species' mean grows as the exponential of their squares.
    own <- prior_scales$community_loading
    unit <- scales[output] / sqrt(size)
    prior_rows(c(form$loadings), "real", unit, 0, own["first"] / sqrt(column), own["df"])
  } else if (length(pivots) == 0) {
    prior_rows(c(form$loadings), "real", scales[output] / sqrt(size), 0, 0.5, setting["df"])
  } else {
    leader <- form$pivots[column]
    # Later columns have less left to explain, and a scarce output cannot afford many coefficients.
    counts <- pmax(output_counts(fit$model), 1)
    place <- match(leader, order(-counts))
    # Nor can it tell them apart, so they differ less between terms: it tends to one regression.
    own <- setting["own"] * sqrt(pmin(counts[output] / counts[leader], 1))
    own <- pmax(own, setting["least_own"])
    common <- sqrt(setting["common"]^2 + setting["own"]^2 - own^2)
    prior_rows(
      c(form$loadings),
      "real",
      unit = scales[output] / scales[leader],
      # Levels of fidelity compute the same thing, so each is likely to follow the one below.
      centre = 0.8 * isTRUE(fit$model$has_levels),
      scale = own,
      df = setting["df"],
      pivot = pivots[column],
      effects = list(sprintf("output %d on %d", output, leader)),
      weights = list(common / sqrt(if (ncol(form$loadings) > 1) column else place))
    )
  }
  is_part <- !form$is_noise && n_processes > 1
  bind_tables(list(
    sd_priors(pivots, "pivot", form$pivots, term, fit, size, is_part),
    sd_priors(form$remainder[kappa], "variance", kappa, term, fit, size, is_part),
    loadings
  ))
}

noise_priors <- function(fit, table) {
  index <- which(declared(table, "is_noise") | declared(table, "is_noise_sd"))
  sd_priors(index, parameter_roles[table$role[index]], table$output[index], "noise", fit)
}

# The table as C++ reads it. An effect that only one parameter has joins that parameter's own part.
core_prior <- function(rows, fit) {
  table <- described_parameters(fit)
  weight <- unlist(rows$effects)
  row <- rep(seq_along(rows$index), lengths(rows$effects))[weight > 0]
  weight <- weight[weight > 0]
  is_shared <- names(weight) %in% names(weight)[duplicated(names(weight))]
  scale <- sqrt(
    rows$scale^2 +
      vapply(
        split(weight^2 * !is_shared, factor(row, seq_along(rows$index))),
        sum,
        1,
        USE.NAMES = FALSE
      )
  )
  row <- row[is_shared]
  weight <- weight[is_shared]
  effects <- unique(names(weight))
  all <- seq_len(length(scale) + length(effects))
  list(
    index = rows$index,
    link = match(rows$link, prior_links),
    pivot = match(rows$pivot, rows$index),
    unit = rows$unit,
    output_scales = output_scales(fit),
    lower = table$lower[rows$index],
    # The prior keeps a length scale finite. A bound near the mode would stop the sampler's steps.
    upper = (table$upper * ifelse(declared(table, "is_length"), 1e3, 1))[rows$index],
    prior = list(
      centre = c(rows$centre / scale, numeric(length(effects))),
      df = c(rows$df, rows$df[row[match(effects, names(weight))]]),
      factor = c(all, row),
      coordinate = c(all, length(scale) + match(names(weight), effects)),
      weight = c(1 / scale, rep(1, length(effects)), -unname(weight) / scale[row])
    )
  )
}

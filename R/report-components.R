# The covariance between outputs at one place, term by term.

# A list of `terms`, their noise-free `total`, the `noise`, and the `latent` matrices that add up to
# the total. Each component has its P x P `value`, and `slope(p, q)`: an entry's derivative in every
# parameter.
covariance_components <- function(fit) {
  x <- fit$model$observations$x
  # A linear kernel's variance differs from place to place, so it is averaged over some sites.
  x <- x[evenly_spread(nrow(x), 200), , drop = FALSE]
  spec <- kernel_spec(fit$kernel, x)
  values <- parameter_values(fit)
  nodes <- term_nodes(spec)
  noise_free <- signal_alone(x, fit$model)

  whole <- lapply(nodes, function(node) weighted_b(node, multiplier(spec, node, x), values))
  latent <- lapply(nodes, function(node) {
    weighted_b(node, multiplier(spec, node, noise_free), values)
  })
  # Kernels outside any term act alike on all outputs.
  common <- multiplier(spec, NULL, noise_free)
  ones <- matrix(1, length(fit$outputs), length(fit$outputs))
  common <- list(
    value = common(values) * ones,
    slope = local({
      slopes <- multiplier_slopes(common, values)
      function(p, q) slopes
    })
  )
  parts <- c(latent, list(common))
  list(
    terms = whole,
    total = component_sum(parts),
    noise = whole_error(fit, whole),
    latent = lapply(parts, function(part) part$value)
  )
}

# The nuggets plus the Gaussian noise, and the names of those `terms`; NULL without a nugget.
whole_error <- function(fit, whole) {
  is_nugget <- names(whole) %in%
    noise_terms(fit) &
    vapply(whole, function(term) any(term$value != 0), NA)
  if (!any(is_nugget)) {
    return(NULL)
  }
  table <- described_parameters(fit)
  is_noise <- declared(table, "is_noise")
  noise <- noise_variance(fit)
  own <- list(
    value = diag(ifelse(is.finite(noise), noise, 0), length(noise)),
    slope = function(p, q) as.double(p == q & is_noise & table$output %in% p)
  )
  c(component_sum(c(whole[is_nugget], list(own))), list(terms = names(whole)[is_nugget]))
}

component_sum <- function(parts) {
  list(
    value = Reduce(`+`, lapply(parts, function(part) part$value)),
    slope = function(p, q) Reduce(`+`, lapply(parts, function(part) part$slope(p, q)))
  )
}

# As a function of the parameters: the mean over `x` of what multiplies one B, or with `node` NULL,
# of what no B multiplies.
multiplier <- function(spec, node, x) {
  # With no parts, a product is 1 and a sum is 0.
  rewrite <- function(keep) {
    map_nodes(spec, function(part) {
      if (!declares(part, "mixes_outputs")) {
        return(part)
      }
      part[c("type", "n_parameters", "rank")] <- list(
        if (identical(part$offset, keep)) "product" else "sum",
        0L,
        0L
      )
      part
    })
  }
  with <- rewrite(node$offset)
  without <- rewrite(NULL)
  size <- function(own, values) {
    mean(in_core(cpp_kernel_diagonal(list(spec = own, values = values), x)))
  }
  variances <- Filter(is_input_kernel, all_nodes(spec))
  structure(
    function(values) size(with, values) - if (is.null(node)) 0 else size(without, values),
    variances = vapply(variances, function(part) part$offset + 1L, 1L)
  )
}

# A multiplier depends on the variances alone, and is linear in each.
multiplier_slopes <- function(multiplier, values) {
  slopes <- numeric(length(values))
  for (k in attr(multiplier, "variances")) {
    slopes[k] <- (multiplier(replace(values, k, 2 * values[k])) - multiplier(values)) / values[k]
  }
  slopes
}

weighted_b <- function(node, multiplier, values) {
  n_outputs <- node$n_parameters %/% (node$rank + 1L)
  index <- matrix(own_indices(node), n_outputs)
  loadings <- index[, seq_len(node$rank), drop = FALSE]
  node$columns <- 1L
  levels <- matrix(as.double(seq_len(n_outputs)))
  b <- in_core(cpp_kernel_matrix(
    list(spec = node, values = values),
    levels,
    levels,
    core_settings()
  ))
  weight <- multiplier(values)
  by_weight <- multiplier_slopes(multiplier, values)
  list(value = weight * b, slope = function(p, q) {
    slopes <- b[p, q] * by_weight
    slopes[loadings[p, ]] <- weight * values[loadings[q, ]]
    slopes[loadings[q, ]] <- (1 + (p == q)) * weight * values[loadings[p, ]]
    if (p == q) {
      slopes[index[p, node$rank + 1L]] <- weight
    }
    slopes
  })
}

# For each output, its variance on the model's scale and the shares of it. `own` is what the other
# outputs' processes could not explain, term by term; unlike kappa, B determines it.
variance_split <- function(fit, components) {
  process <- diag(components$total$value)
  own <- Reduce(
    `+`,
    lapply(components$latent, function(b) {
      sd <- pmax(sqrt(diag(b)), 1e-150)
      diag(b) / diag(solve(b / tcrossprod(sd) + diag(1e-12 + (diag(b) == 0), nrow(b)), tol = 0))
    })
  )
  first <- take(fit$model$observations["x"], rep(1L, length(fit$outputs)))
  first$output <- seq_along(fit$outputs)
  first$x[, fit$model$output_column] <- first$output
  noise <- unname(noise_variance(fit))
  noise <- ifelse(is.na(noise), 0, noise) + nugget_variance(fit, first)
  total <- process + noise
  new_table(list(
    output = fit$outputs,
    variance = total,
    shared = pmax(process - own, 0) / total,
    own = pmin(own, process) / total,
    noise = ifelse(is.finite(noise), noise / total, 1)
  ))
}

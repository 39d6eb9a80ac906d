# The covariance between outputs at one place, term by term.

# A function of parameter values, which gives a list of P x P matrices:
#   terms    for each term, by name
#   total    of the noise-free process; a level or a trend counts as far as it varies in the record
#   signal   the parts that add up to the total: one for each term, and any that no B multiplies
#   noise    of the whole error, the nuggets plus the noise; NULL without a nugget
component_function <- function(fit) {
  model <- term_model(fit)
  nodes <- term_nodes(model$spec)
  offsets <- vapply(nodes, function(node) node$offset, 1L)
  nuggets <- noise_terms(fit)
  shares <- lapply(fit$frame$choices$terms, function(term) term$share_in_record)
  shares <- unlist(rlang::set_names(shares, sprintf("term%d", seq_along(shares))))
  table <- described_parameters(fit)
  is_noise <- declared(table, "is_noise")
  # Other noise counts with its variance at the fit's values.
  noise <- noise_variance(fit)
  noise[!is.finite(noise)] <- 0
  function(values = table$value) {
    parts <- in_core(cpp_term_covariances(model, values))
    term <- names(offsets)[match(vapply(parts, function(part) part$offset, 1L), offsets)]
    by_term <- function(size) {
      matrices <- lapply(parts, function(part) part[[size]] * part$b)
      lapply(
        split(matrices, factor(term, unique(c(names(offsets), term)), exclude = NULL)),
        Reduce,
        f = `+`
      )
    }
    signal <- Filter(length, by_term("signal_size"))
    signal[names(shares)] <- Map(`*`, signal[names(shares)], shares)
    terms <- Filter(length, by_term("size")[unique(names(offsets))])
    noise[table$output[is_noise]] <- values[is_noise]
    list(
      terms = terms,
      total = Reduce(`+`, signal),
      signal = signal,
      noise = if (length(nuggets) > 0) Reduce(`+`, terms[nuggets], diag(noise, length(noise)))
    )
  }
}

covariance_components <- function(fit) component_function(fit)()

# What cpp_term_covariances() takes. A linear kernel's variance differs from place to place, so it
# is averaged over some sites.
term_model <- function(fit) {
  x <- fit$model$observations$x
  x <- x[evenly_spread(nrow(x), 200), , drop = FALSE]
  list(
    spec = kernel_spec(fit$kernel, x),
    x = x,
    signal = signal_alone(x, fit$model),
    output_column = fit$model$output_column,
    n_outputs = length(fit$outputs)
  )
}

# The variance of the input kernel that each B multiplies, named by the B's offset.
term_sizes <- function(fit, values) {
  parts <- in_core(cpp_term_covariances(term_model(fit), values))
  tapply(
    vapply(parts, function(part) part$size, 1),
    vapply(parts, function(part) part$offset, 1L),
    sum
  )
}

# The variance of each output's whole error: its noise and any nugget.
error_variance <- function(fit, components) {
  noise <- unname(noise_variance(fit))
  nuggets <- lapply(components$terms[noise_terms(fit)], diag)
  Reduce(`+`, nuggets, ifelse(is.na(noise), 0, noise))
}

# For each output, its variance on the model's scale and the shares of it. `own` is what the other
# outputs' processes could not explain, term by term; unlike kappa, B determines it.
variance_split <- function(fit, components) {
  process <- diag(components$total)
  own <- Reduce(
    `+`,
    lapply(components$signal, function(b) {
      sd <- pmax(sqrt(diag(b)), 1e-150)
      diag(b) / diag(solve(b / tcrossprod(sd) + diag(1e-12 + (diag(b) == 0), nrow(b)), tol = 0))
    })
  )
  noise <- error_variance(fit, components)
  total <- process + noise
  new_table(list(
    output = fit$outputs,
    variance = total,
    shared = pmax(process - own, 0) / total,
    own = pmin(own, process) / total,
    noise = ifelse(is.finite(noise), noise / total, 1)
  ))
}

#' The shared processes behind the outputs
#'
#' In each term, the outputs are their loadings times a few independent processes of
#' unit variance, plus what each has to itself. This predicts those processes.
#'
#' The data do not determine their rotation, so it is fixed by rule. With the outputs
#' in units of their sds, a term's factors are the principal axes of its `W`, largest
#' first, each with its largest loading positive. Where the rank is so high that the
#' data cannot tell `W` from `kappa`, as by default for a few outputs, they are the
#' leading principal axes of all of \eqn{B}. A Bayesian fit turns the factors of each
#' draw to match the mode's as nearly as they can, and gives the mode's loadings.
#' The default model's `level` and `trend` have no zero that the data can fix. So their
#' factors are changes since the first time, with about unit variance over the record.
#' Under `delay`, the factors keep the time of the first output.
#'
#' @param fit A `coregp` fit with two or more outputs.
#' @param newdata As in [predict.coregp()]; the default is the training rows.
#' @param level Number. The probability of the interval from `lower` to `upper`.
#' @param ... Must be empty.
#' @return A list. `factors` is a data frame with every row for the first factor, then
#'   for the second, and so on. It has the inputs, the factor's name as `factor`, `mean`,
#'   `sd`, `median`, `lower` and `upper`. `loadings` is a matrix with a row for each output
#'   and a column for each factor, on the scale of the latent process.
#' @seealso `terms` in [predict.coregp()], and `which = "factors"` in [plot.coregp()].
#' @examples
#' stocks <- data.frame(day = 1:200, log(EuStockMarkets[1:200, ]))
#' fit <- coregp(cbind(DAX, SMI, CAC, FTSE) ~ day, stocks, kernel = matern12_kernel(), rank = 1)
#' shared <- latent_factors(fit, data.frame(day = c(35, 36, 37)))
#' shared$factors
#' shared$loadings
#' @export
latent_factors <- function(fit, newdata = NULL, level = 0.95, ...) {
  check_dots(...)
  check_required()
  level <- check_level(level)
  latent_factors_of(check_any_fit(fit), newdata, level)
}

latent_factors_of <- function(fit, newdata, level) UseMethod("latent_factors_of")

#' @export
latent_factors_of.coregp <- function(fit, newdata, level) {
  groups <- factor_groups(fit)
  loadings <- factor_loadings(fit, groups)
  query <- new_query(fit, newdata, 1L, at_all_rows = TRUE)
  values <- lapply(
    groups,
    predict_factors,
    fit,
    with_replicates(query$rows, fit$model, FALSE),
    level
  )
  factor_result(query, bind_tables(values), loadings)
}

# `values` has the query's rows for one factor after another.
factor_result <- function(query, values, loadings) {
  row <- rep(query$rows$row, ncol(loadings))
  factor <- factor(rep(colnames(loadings), each = length(query$rows$row)), colnames(loadings))
  columns <- c(list(factor = factor), values)
  inputs <- take(query$inputs, row)
  names(inputs) <- utils::tail(make.unique(c(names(columns), names(inputs))), length(inputs))
  list(factors = with_geometry(new_table(c(inputs, columns))), loadings = loadings)
}

# For each B that ties outputs together: its `index` among term_nodes(), its term's `name`, the
# `columns` of its root that the factors are made of, the `owners` of the kappas among those, and
# their `loadings`.
factor_groups <- function(fit) {
  names <- if (length(fit$outputs) > 1) signal_terms(fit)
  nodes <- term_nodes(fit$kernel)
  scales <- output_scales(fit)
  groups <- lapply(which(names(nodes) %in% names(names)), function(k) {
    loadings <- nodes[[k]]$values$W
    rank <- sum(colSums(loadings != 0) > 0)
    n <- sum(rowSums(loadings != 0) > 0)
    if (rank == 0 || n < 2) {
      return(NULL)
    }
    # Ledermann's bound: beyond it, W and kappa have more free entries than B.
    is_determined <- (n - rank)^2 >= n + rank
    root <- node_root(nodes[[k]])
    owners <- if (is_determined) integer() else seq_along(fit$outputs)
    columns <- seq_len(ncol(loadings) + length(owners))
    root <- root[, columns, drop = FALSE] * sqrt(node_size(fit, k, parameter_values(fit)))
    axes <- root %*% svd(root / scales, nu = 0, nv = min(rank, n))$v
    signs <- apply(axes / scales, 2, function(x) if (x[which.max(abs(x))] < 0) -1 else 1)
    list(
      index = k,
      name = names[[names(nodes)[k]]],
      columns = columns,
      owners = owners,
      loadings = sweep(axes, 2, signs, `*`)
    )
  })
  groups <- Filter(Negate(is.null), groups)
  if (length(groups) == 0) {
    fail(
      "This fit has no process that outputs share, and so no factors.",
      hint = "They need two or more outputs, and a `rank` above 0."
    )
  }
  groups
}

factor_loadings <- function(fit, groups = factor_groups(fit)) {
  loadings <- do.call(cbind, lapply(groups, function(group) group$loadings))
  terms <- unlist(lapply(groups, function(group) rep(group$name, ncol(group$loadings))))
  names <- sprintf("%s: factor %d", terms, occurrence(match(terms, terms)))
  structure(loadings, dimnames = list(fit$outputs, names))
}

# The variance of the input kernel that the k-th of the term_nodes() multiplies, as far as it shows
# in the record.
node_size <- function(fit, k, values) {
  node <- term_nodes(kernel_spec(fit$kernel, fit$model$observations$x))[[k]]
  term_sizes(fit, values)[[as.character(node$offset)]] * (share_in_record(fit, k) %||% 1)
}

# NULL, unless that node's term outlasts the data; see lasting_terms().
share_in_record <- function(fit, k) {
  number <- term_nodes(fit$kernel)[[k]]$term
  if (isTRUE(number <= length(fit$frame$choices$terms))) {
    fit$frame$choices$terms[[number]]$share_in_record
  }
}

# The columns of the result for one group's factors, at the `rows` of one output.
predict_factors <- function(group, fit, rows, level) {
  scales <- output_scales(fit)
  sources <- seq_len(ncol(group$loadings))
  weights <- function(k, root, values) {
    if (k != group$index) {
      return(NULL)
    }
    # The orthonormal combinations whose loadings are nearest to the group's.
    parts <- svd(crossprod(group$loadings / scales, root[, group$columns, drop = FALSE] / scales))
    rows <- matrix(0, length(sources), ncol(root))
    rows[, group$columns] <- tcrossprod(parts$u, parts$v)
    rows / sqrt(node_size(fit, k, values))
  }
  parts <- with_parts(fit, rep(1L, length(sources)), weights, group$owners, has_trend = FALSE)
  bind_tables(lapply(sources, function(j) {
    # The rows' output now stands for factor j alone.
    own <- parts
    own$model$parts$sources <- replace(0L * sources, j, 1L)
    latent <- if (is.null(share_in_record(fit, group$index))) {
      latent_mixture(own, rows)
    } else {
      difference_mixtures(own, list(at_first_time(rows, fit$model), rows))[[1]]
    }
    summarize_normals(latent, level, NULL, fit$control)
  }))
}

at_first_time <- function(rows, model) {
  column <- role_columns(model, "time")
  rows$x[, column] <- min(model$observations$x[, column])
  rows
}

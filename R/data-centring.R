# Polynomial trends in variables that lie far from zero, such as UTM coordinates or time stamps.
# Their powers agree in nearly every digit, so the design loses the curvature before any
# decomposition sees it. Where a shift of a variable leaves the trend's span as it is, the design is
# built from the centred variable, and the coefficients are carried back when they are reported.

# `own` is from new_trend_terms(), and `design_of(predvars)` its design for the training `data`.
# Gives it centred `predvars` in its terms, and the matrix `uncentre` that takes coefficients for
# that design to those for the formula as written.
with_centring <- function(own, data, design_of) {
  written <- attr(own$terms, "predvars")
  env <- environment(own$terms)
  operands <- far_operands(own$terms, data, env)
  shifted <- function(shifts) {
    map_operands(written, function(operand) {
      k <- Position(function(own) list(operand) %in% own$spellings, operands)
      if (is.na(k)) operand else bquote((as.double(.(operand)) - .(shifts[k])))
    })
  }
  while (length(operands) > 0) {
    centres <- vapply(operands, function(own) own$centre, 1)
    design <- design_of(shifted(centres))
    maps <- lapply(seq_along(operands), function(k) {
      step <- operands[[k]]$spread
      moved <- design_of(shifted(replace(centres, k, centres[k] - step)))
      shift_map(design, moved, -centres[k] / (centres[k] - (centres[k] - step)))
    })
    if (all(lengths(maps) > 0)) {
      attr(own$terms, "predvars") <- shifted(centres)
      own$uncentre <- Reduce(`%*%`, maps)
      break
    }
    operands <- operands[lengths(maps) > 0]
  }
  own
}

# Applies `change` to the operands of the arithmetic in a list of variables.
map_operands <- function(expression, change) {
  if (rlang::is_call(expression, "offset") || !is.language(expression)) {
    return(expression)
  }
  is_raw_polynomial <- rlang::is_call(expression, c("poly", "polym")) && isTRUE(expression$raw)
  arithmetic <- c("list", "I", "(", "+", "-", "*", "/", "^")
  if (!is_raw_polynomial && !rlang::is_call(expression, arithmetic)) {
    return(change(expression))
  }
  as.call(c(expression[[1]], lapply(as.list(expression)[-1], map_operands, change)))
}

# The operands that lie so far from zero that digits are lost. Each has its `centre`, its `spread`
# and the `spellings` that give its values, such as `time` and `as.numeric(time)`.
far_operands <- function(terms, data, env) {
  spellings <- list()
  map_operands(attr(terms, "predvars"), function(operand) spellings <<- c(spellings, operand))
  spellings <- unique(spellings)
  values <- lapply(spellings, function(operand) {
    x <- suppressWarnings(eval(operand, data, env))
    if ((is.numeric(x) || is_time(x)) && length(x) == nrow(data)) as.double(x)
  })
  operands <- lapply(unique(Filter(length, values)), function(x) {
    centre <- mean(x, na.rm = TRUE)
    list(
      centre = centre,
      spread = sqrt(mean((x - centre)^2, na.rm = TRUE)),
      spellings = spellings[vapply(values, identical, NA, x)]
    )
  })
  distance <- vapply(operands, function(own) abs(own$centre) / own$spread, 1)
  distance[!is.finite(distance)] <- 0
  has_products <- any(c("*", "^", "poly", "polym") %in% all.names(attr(terms, "predvars"))) ||
    (any(attr(terms, "order") > 1) && sum(distance > 100) > 1)
  operands[distance > if (has_products) 100 else 1e6]
}

# If one step of a variable takes the `design` D to `moved` = D (I + N), the matrix (I + N)^steps;
# or NULL if the design is not a polynomial that such steps preserve. For a polynomial some power of
# N is zero, so the binomial series ends, and holds for any number of steps.
shift_map <- function(design, moved, steps) {
  is_complete <- stats::complete.cases(design)
  if (!all(is.finite(design[is_complete, ]), is.finite(moved[is_complete, ]))) {
    return(NULL)
  }
  sizes <- sqrt(colMeans(design[is_complete, , drop = FALSE]^2))
  sizes[sizes == 0] <- 1
  standard <- function(x) sweep(x[is_complete, , drop = FALSE], 2, sizes, "/")
  change <- standard(moved - design)
  step <- qr.coef(qr(standard(design)), change)
  step[is.na(step) | abs(step) < 1e-7] <- 0
  if (max(abs(standard(design) %*% step - change)) > 1e-5) {
    return(NULL)
  }
  result <- power <- diag(length(sizes))
  for (order in seq_len(min(length(sizes), 20))) {
    power <- power %*% step
    if (all(power == 0)) {
      return(result * outer(1 / sizes, sizes))
    }
    result <- result + prod((steps - seq_len(order) + 1) / seq_len(order)) * power
  }
  NULL
}

# For output p, the matrix that takes the coefficients of its design's `kept` columns to those of
# its formula.
uncentring <- function(frame, p, kept) {
  map <- frame$trends[frame$trend_of_output][[p]]$uncentre
  if (is.null(map)) diag(length(kept)) else map[kept, kept, drop = FALSE]
}

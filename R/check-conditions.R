# Errors and warnings. `format` is always the package's own text; users' text
# enters only as an argument, so it is never interpreted.

fail <- function(format, ..., hint = NULL, class = NULL) {
  rlang::abort(
    c(sprintf(format, ...), as_hints(hint)),
    class = c(class, "coregp_error"),
    call = NULL
  )
}

caution <- function(format, ..., hint = NULL, class = NULL) {
  rlang::warn(c(sprintf(format, ...), i = hint), class = c(class, "coregp_warning"))
}

as_hints <- function(hints) rlang::set_names(as.character(hints), "i")

# Evaluates a call into C++, and gives its errors the package's class.
in_core <- function(expr) {
  withCallingHandlers(expr, "C++Error" = function(error) {
    if (inherits(error, "coregp::NotPositiveDefinite")) {
      fail(
        "The covariance matrix is not positive definite at these parameters.",
        hint = "Allow some noise, shorten the length scales, or simplify the trend.",
        class = "coregp_numerical_error"
      )
    }
    if (inherits(error, "coregp::NegativeVariance")) {
      fail_negative_variance()
    }
    if (inherits(error, "std::bad_alloc")) {
      fail("There is not enough memory.", hint = "Use fewer rows at a time, or another solver.")
    }
    fail("%s", conditionMessage(error), hint = "The kernel or fit may have been damaged or edited.")
  })
}

# Variances that are differences of numbers up to `size`, with those that rounding has made negative
# set to zero.
clamp_rounding <- function(variance, size) {
  if (any(variance < 0, na.rm = TRUE) && any(variance < -1e-6 * size, na.rm = TRUE)) {
    fail_negative_variance()
  }
  pmax(variance, 0)
}

fail_negative_variance <- function() {
  fail(
    "A variance came out negative, by more than rounding: the covariance is too near to singular.",
    hint = "Allow some noise, or shorten the length scales.",
    class = "coregp_numerical_error"
  )
}

quoted <- function(x) {
  if (is.numeric(x)) {
    return(vapply(x, format, "", digits = 15))
  }
  encodeString(as.character(x), quote = "\"")
}

# Values as a short list in a sentence.
listed <- function(x, most = 8L) {
  shown <- quoted(utils::head(x, most))
  paste(c(shown, if (length(x) > most) sprintf("and %d more", length(x) - most)), collapse = ", ")
}

counted <- function(n, noun) {
  sprintf("%s %s%s", format(n, big.mark = ",", scientific = FALSE), noun, if (n == 1) "" else "s")
}

described <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.function(x)) {
    "a function"
  } else if (is.atomic(x) && !is.object(x) && length(x) %in% 1:4) {
    listed(x)
  } else {
    sprintf("a %s of length %d", class(x)[1], length(x))
  }
}

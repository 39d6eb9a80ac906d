# What R needs to know of each family; src/likelihoods has the densities.
#   support   "real", "binary" or "count"
#   working   the response on the scale of the latent process, roughly
#   glm       the family that fits the trend alone
binary_family <- function(link, inverse) {
  list(
    support = "binary",
    glm = function() stats::binomial(link),
    working = function(y) inverse((y + 0.25 + mean(y) / 2) / 2)
  )
}

count_family <- list(support = "count", glm = stats::poisson, working = function(y) log(y + 0.5))

families <- list(
  gaussian = list(support = "real", working = identity),
  student_t = list(support = "real", working = identity),
  bernoulli_logit = binary_family("logit", stats::qlogis),
  bernoulli_probit = binary_family("probit", stats::qnorm),
  poisson = count_family,
  negative_binomial = count_family
)

family_names <- function(likelihoods) vapply(likelihoods, function(own) own$family, "")

support_of <- function(likelihood) families[[likelihood$family]]$support

# `rows` are the data's row numbers for `y`.
check_support <- function(y, likelihood, output, rows) {
  support <- support_of(likelihood)
  bad <- switch(
    support,
    real = integer(),
    binary = which(y != 0 & y != 1),
    count = which(y < 0 | abs(y - round(y)) > 1e-7 | y > 1e15)
  )
  if (length(bad) > 0) {
    fail(
      "Output %s has the value %s in row %d, but it must be %s.",
      quoted(output),
      quoted(y[bad[1]]),
      rows[bad[1]],
      if (support == "binary") "0 or 1" else "a count: a whole number from 0 up",
      hint = "Correct the value, or choose another `likelihood` for this output."
    )
  }
  if (support == "count") round(y) else y
}

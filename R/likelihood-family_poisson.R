#' @rdname likelihoods
#' @export
poisson_likelihood <- function() new_likelihood("poisson")

families$poisson <- describe_family(
  "poisson_likelihood()",
  support = count_support,
  link = "log",
  working = function(y) log(y + 0.5),
  trend_family = function() stats::poisson(),
  averages = c(response = "same_family", expected = "lognormal"),
  total = function(values, n) values,
  absorbs_nugget = FALSE
)

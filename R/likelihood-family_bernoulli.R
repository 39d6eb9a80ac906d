#' @rdname likelihoods
#' @export
bernoulli_likelihood <- function(link = "logit", ...) {
  check_dots(...)
  new_likelihood(paste0("bernoulli_", check_choice(link, "link", c("logit", "probit"))))
}

describe_bernoulli <- function(link, link_function) {
  describe_family(
    "bernoulli_likelihood()",
    support = describe_support(
      "0 or 1",
      function(y) y == 0 | y == 1,
      is_discrete = TRUE,
      has_classes = TRUE,
      advice = "For successes in several `trials`, use `binomial_likelihood()`."
    ),
    link = link,
    # Each value is drawn halfway to a probability between the overall rate and a half.
    working = function(y) link_function((y + 0.25 + mean(y) / 2) / 2),
    trend_family = function() stats::binomial(link),
    averages = c(response = "one_factor", expected = "beta")
  )
}

families$bernoulli_logit <- describe_bernoulli("logit", stats::qlogis)
families$bernoulli_probit <- describe_bernoulli("probit", stats::qnorm)

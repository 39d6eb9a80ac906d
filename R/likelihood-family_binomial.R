#' @rdname likelihoods
#' @export
binomial_likelihood <- function(link = "logit", ...) {
  check_dots(...)
  new_likelihood(paste0("binomial_", check_choice(link, "link", c("logit", "probit"))))
}

describe_binomial <- function(link, link_function) {
  describe_family(
    "binomial_likelihood()",
    support = describe_support(
      "a count of successes",
      count_support$contains,
      is_discrete = TRUE,
      advice = "Or multiply proportions by their `trials`."
    ),
    link = link,
    # One more trial is added, with a probability between the overall rate and a half.
    working = function(y, trials = 1) {
      rate <- mean(y) / max(mean(trials), 1e-10)
      link_function((y + 0.25 + rate / 2) / (trials + 1))
    },
    trend_family = function() stats::binomial(link),
    averages = c(response = "binomial", expected = "beta"),
    has_trials = TRUE,
    absorbs_nugget = FALSE
  )
}

families$binomial_logit <- describe_binomial("logit", stats::qlogis)
families$binomial_probit <- describe_binomial("probit", stats::qnorm)

# What R knows of each family of likelihood; src/likelihoods has the densities. Each file
# R/likelihood-family_*.R adds its description to `families`, under the name that C++ knows it by.
# Other code asks the description, and never tests a family's name.
families <- list()

#   constructor      the call that makes it, for messages
#   parameters       a describe_parameter() for each, by its argument's name and in C++'s order. Its
#                    `power` is that in which the family's variance is about linear: the components
#                    of a posterior are averaged on that scale.
#   support          from describe_support()
#   link             between the mean of a measurement and the latent value
#   working          function(y): the response on the scale of the latent process, roughly
#   trend_family     a function that gives the glm() family for the trend alone; NULL if no values
#                    can send a coefficient to infinity
#   averages         the names in `average_laws` for a "response" and an "expected" average; NULL
#                    with additive noise, whose averages are normal
#   total            function(values, n): the parameters for a sum of n values with one mean
#   noise            for a measurement that is the latent value plus noise, function(values): the
#                    variance of the Gaussian noise that would be as informative. Otherwise NULL.
#   is_gaussian      whether that noise is normal. Only then does a known variance add to it.
#   is_heavy_tailed  whether it gives outliers, and so has no mean under a log transform
#   absorbs_nugget   whether the data cannot tell an output's own nugget from the family's scatter
#   has_trials       whether a value counts successes, out of the `trials` that `working` then takes
#   takes_hurdle     whether it can describe the values above a hurdle
describe_family <- function(
  constructor,
  support,
  link,
  working,
  parameters = list(),
  trend_family = NULL,
  averages = NULL,
  total = NULL,
  noise = NULL,
  takes_censoring = !is.null(noise),
  takes_transform = !is.null(noise),
  is_gaussian = FALSE,
  is_heavy_tailed = FALSE,
  absorbs_nugget = TRUE,
  has_trials = FALSE,
  takes_hurdle = FALSE
) {
  c(mget(names(formals())), is_additive = !is.null(noise), support[c("is_discrete", "has_classes")])
}

#   wording      ends the sentence "It must be ..."
#   contains     function(y): whether each value is possible
#   is_discrete  whether values are whole numbers, with probabilities instead of densities
#   has_classes  whether they may be given as a factor of two levels
#   advice       added to the error for a value outside it
#   also         a call that takes the same values, and is not a family of its own
describe_support <- function(
  wording,
  contains,
  is_discrete = FALSE,
  has_classes = FALSE,
  advice = NULL,
  also = NULL
) {
  mget(names(formals()))
}

real_support <- describe_support("a number", is.finite)

count_support <- describe_support(
  "a count: a whole number from 0 up",
  function(y) y >= 0 & abs(y - round(y)) <= 1e-7 & y <= 1e15,
  is_discrete = TRUE
)

family_of <- function(likelihood) {
  name <- .subset2(likelihood, "family")
  family <- if (is.character(name) && length(name) == 1) families[[name]]
  family %||% fail("The likelihood is damaged, or comes from a later version of coregp.")
}

# A yes/no property of the family of each likelihood.
families_are <- function(likelihoods, property) {
  vapply(likelihoods, function(likelihood) family_of(likelihood)[[property]], NA)
}

# `values` has any trials of `y`.
working_response <- function(family, y, values) {
  if (family$has_trials) family$working(y, values$trials %||% 1) else family$working(y)
}

family_names <- function(likelihoods) vapply(likelihoods, function(own) own$family, "")

# `rows` are the data's row numbers for `y`.
check_support <- function(y, likelihood, output, rows) {
  support <- family_of(likelihood)$support
  bad <- which(!support$contains(y))
  if (length(bad) > 0) {
    fail(
      "Output %s has the value %s in row %d, but it must be %s.",
      quoted(output),
      quoted(y[bad[1]]),
      rows[bad[1]],
      support$wording,
      hint = paste(
        c(
          sprintf("Correct the value, or use %s for this output.", suitable_likelihoods(y)),
          support$advice
        ),
        collapse = " "
      )
    )
  }
  if (support$is_discrete) round(y) else y
}

# The likelihoods with the narrowest support that holds all of `y`, as text.
suitable_likelihoods <- function(y) {
  suitable <- Filter(
    function(family) !family$has_trials && all(family$support$contains(y)),
    families
  )
  probes <- seq(-2, 4, by = 0.5)
  breadth <- vapply(suitable, function(family) sum(family$support$contains(probes)), 1)
  calls <- lapply(suitable[breadth == min(breadth)], function(family) {
    c(family$constructor, family$support$also)
  })
  paste0("`", unique(unlist(calls)), "`", collapse = " or ")
}

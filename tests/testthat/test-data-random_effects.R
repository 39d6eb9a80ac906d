mixed_fit <- function(formula, data, mean, method = "REML", ...) {
  coregp(formula, data, kernel = NULL, mean = mean, method = method, ...)
}

# nolint start: object_usage_linter.
expect_as_nlme <- function(ours, theirs, data) {
  testthat::expect_true(ours$converged)
  expect_close(logLik(ours), logLik(theirs), 1e-4, scale = 1)
  beta <- nlme::fixef(theirs)
  expect_close(utils::tail(coef(ours), length(beta)) / beta, beta / beta, 1e-4)
  expect_close(sigma(ours), theirs$sigma, 1e-4)
  expect_close(predict(ours, data)$mean, c(stats::fitted(theirs)), 1e-4)
  expected <- rev(lapply(theirs$modelStruct$reStruct, function(own) {
    as.matrix(own) * theirs$sigma^2
  }))
  roots <- function(matrices) unlist(lapply(matrices, chol))
  expect_close(roots(effect_covariance(ours)), roots(expected), 1e-4)
}
# nolint end

test_that("random intercepts and slopes equal nlme's", {
  skip_if_not_installed("nlme")
  lme <- function(fixed, data, random, ...) {
    control <- nlme::lmeControl(
      msTol = 1e-14,
      tolerance = 1e-12,
      niterEM = 300,
      returnObject = TRUE
    )
    suppressWarnings(nlme::lme(fixed, data, random, ..., control = control))
  }
  teeth <- as.data.frame(nlme::Orthodont)
  for (method in c("REML", "ML")) {
    expect_as_nlme(
      mixed_fit(distance ~ age, teeth, ~ age + Sex + (age | Subject), method),
      lme(distance ~ age + Sex, teeth, ~ age | Subject, method = method),
      teeth
    )
  }
  expect_as_nlme(
    mixed_fit(distance ~ age, teeth, ~ age + (age || Subject)),
    lme(distance ~ age, teeth, list(Subject = nlme::pdDiag(~age))),
    teeth
  )
  expect_as_nlme(
    mixed_fit(distance ~ age, teeth, ~ age + (0 + age | Subject)),
    lme(distance ~ age, teeth, ~ 0 + age | Subject),
    teeth
  )
  oats <- as.data.frame(nlme::Oats)
  expect_as_nlme(
    mixed_fit(yield ~ nitro, oats, ~ nitro + (1 | Block / Variety)),
    lme(yield ~ nitro, oats, ~ 1 | Block / Variety),
    oats
  )
  boys <- as.data.frame(nlme::Oxboys)
  expect_as_nlme(
    mixed_fit(height ~ age, boys, ~ age + (age + I(age^2) | Subject)),
    lme(height ~ age, boys, ~ age + I(age^2) | Subject),
    boys
  )
})

test_that("the kernels of random effects match their formulas", {
  withr::local_seed(1)
  x <- cbind(sample(0:3, 40, TRUE), sample(0:2, 40, TRUE), rnorm(40), rnorm(40))
  group <- select_dimensions(new_kernel("group", list(variance = 1.5)), 1:2)
  for (tilt in list(0.7, c(0.4, -1.2))) {
    effect <- select_dimensions(new_kernel("effect", list(variance = 0.8, tilt = tilt)), 3:4)
    kernel <- group * effect
    expect_close(evaluate_kernel(kernel, x), oracle_kernel(kernel, x), 1e-12)
    fit <- gp_fit(x, rnorm(40), kernel, gaussian_likelihood(0.5), optimize = FALSE)
    objective <- gp_objective(fit)
    expected <- finite_differences(objective$fn, objective$par)
    expect_close(attr(objective$fn(objective$par), "gradient"), expected, 1e-6)
  }
})

test_that("crossed effects in a balanced table equal the analysis of variance", {
  withr::local_seed(2)
  data <- expand.grid(a = 1:40, b = letters[1:15])
  data$x <- runif(600)
  data$y <- rnorm(40)[data$a] + rnorm(15, sd = 2)[data$b] + rnorm(600, sd = 0.5)
  fit <- mixed_fit(y ~ x, data, ~ (1 | a) + (1 | b))
  expect_identical(fit$solver, "block")
  squares <- stats::anova(stats::lm(y ~ factor(a) + b, data))[["Mean Sq"]]
  expect_close(unlist(effect_covariance(fit)), (squares[1:2] - squares[3]) / c(15, 40), 1e-4)
  expect_close(sigma(fit)^2, squares[3], 1e-4)
})

test_that("many crossed levels get an exact solver, however slow", {
  fit <- list(control = coregp_control(), inference = "exact")
  costs <- lapply(cpp_solvers(), function(solver) list(obstacle = "none", flops = 1, bytes = 1))
  costs$block[c("obstacle", "flops")] <- list("", 1e12)
  costs$vecchia[c("obstacle", "flops")] <- list("", 1e9)
  choice <- function(a, b) {
    fit$model <- list(roles = c("group", "group"), y = a, observations = list(x = cbind(a, b)))
    choose_solver(costs, "auto", fit)
  }
  expect_identical(choice(1:3000 %% 301, 1:3000 %% 400), "block")
  expect_identical(choice(1:3000 %/% 10, 1:3000 %/% 5), "vecchia")
})

test_that("random effects leave the rest of `mean` as it is", {
  fixed <- function(formula) deparse1(fixed_part(formula))
  expect_identical(fixed(~ (1 | g)), "~1")
  expect_identical(fixed(~ x | g), "~1")
  expect_identical(fixed(~ (1 | g) - 1), "~-1")
  expect_identical(fixed(~ 0 + (x | g) + offset(w)), "~0 + offset(w)")
  expect_identical(fixed(~ (a + b)^2 + (c + (1 | g)) - a:b), "~(a + b)^2 + (c) - a:b")
  expect_identical(fixed(~ I(a | b)), "~I(a | b)")
})

test_that("an output may have a random effect of its own", {
  withr::local_seed(3)
  data <- simulated_subjects(20)
  data[1:2, c("id", "b")] <- NA
  fit <- mixed_fit(cbind(a, b) ~ t, data, list(a = ~t, b = ~ t + (1 | id)), nugget = FALSE)
  expect_identical(nobs(fit), 238L)
  alone <- mixed_fit(b ~ t, data, ~ t + (1 | id))
  expect_close(effect_covariance(fit)$id, effect_covariance(alone)$id, 1e-3)
  expect_close(logLik(fit), logLik(alone) + logLik(stats::lm(a ~ t, data), REML = TRUE), 1e-6)
})

test_that("random effects that cannot be read get clear errors", {
  data <- data.frame(y = sin(1:12), x = 1:12, g = rep(1:3, 4), one = 1, row = 12:1)
  refused <- function(mean, pattern) {
    expect_error(mixed_fit(y ~ x, data, mean), pattern, class = "coregp_error")
  }
  refused(~ (1 | gg), "no column \"gg\"")
  refused(~ x:(1 | g), "term of its own")
  refused(~ (1 | g + x), "joined by")
  refused(~ (0 | g), "intercept or slopes")
  refused(~ (1 | g) + (x | g), "two random intercepts")
  refused(~ (one | g), "does not vary")
  refused(~ (1 | one), "fewer than two groups")
  expect_warning(mixed_fit(y ~ x, data, ~ (1 | row)), "cannot be told from noise")
})

# plug_in_fit() itself fits a variational model by ML.
as_restricted <- function(fit) {
  fit$model$method <- "REML"
  gp_objective(fit)
}

test_that("the restricted ELBO is that of a trend with a very wide prior", {
  withr::local_seed(1)
  data <- data.frame(x = runif(15, 0, 5), y = rpois(15, 2))
  input <- matern32_kernel(length_scale = 1, variance = 0.5)
  wide <- 1e5
  prior <- gp_fit(
    data$x,
    data$y,
    input + constant_kernel(wide),
    poisson_likelihood(),
    optimize = FALSE
  )
  for (solver in c("dense", "state_space")) {
    fit <- plug_in_fit(
      y ~ x,
      data,
      kernel = input,
      likelihood = poisson_likelihood(),
      solver = solver
    )
    restricted <- as_restricted(fit)
    # The logs of the length scale and of kappa.
    expect_close(restricted$fn(c(0, 0)), logLik(prior) + log(2 * pi * wide) / 2, 1e-4, scale = 1)
  }
})

test_that("the restricted ELBO has the right gradient", {
  withr::local_seed(2)
  data <- data.frame(x = runif(20, 0, 10), z = rnorm(20))
  data$g <- sin(data$x) + rnorm(20, sd = 0.3)
  data$t <- sin(data$x) + data$z + 0.2 * rt(20, 2)
  data$n <- rnbinom(20, 3, mu = exp(1 + sin(data$x)))
  likelihood <- switched_likelihood(
    g = gaussian_likelihood(),
    t = student_t_likelihood(),
    n = negative_binomial_likelihood()
  )
  for (solver in c("dense", "state_space")) {
    restricted <- as_restricted(plug_in_fit(
      cbind(g, t, n) ~ x,
      data,
      kernel = matern32_kernel(),
      rank = 1,
      mean = ~z,
      likelihood = likelihood,
      optimize = FALSE,
      solver = solver
    ))
    expect_close(
      attr(restricted$fn(restricted$par), "gradient"),
      finite_differences(restricted$fn, restricted$par, 1e-3),
      1e-4
    )
  }
})

# What every input kernel must do. A new one is found from its description.

for (type in leaf_types()) {
  test_that(paste(type, "matches its formula, and its gradient finite differences"), {
    withr::local_seed(1)
    for (d in 1:3) {
      x <- matrix(runif(70 * d), 70)
      kernel <- random_leaf(type, d)
      expect_kernel(kernel, x, rbind(x[1:2, , drop = FALSE], matrix(runif(9 * d), 9)))
      expect_gt(min(eigen(evaluate_kernel(kernel, x), TRUE, TRUE)$values), -1e-12)
    }
    rows <- cbind(runif(12), rep(1:2, 6))
    expect_kernel(delay_kernel(random_leaf(type, 1), c(0, 0.3)), rows, rows[1:5, ])
  })

  test_that(paste(type, "is what its description says"), {
    make <- leaf_constructor(type)
    kernel <- make()
    expect_named(formals(make), c(names(declares(kernel, "parameters")), "..."))
    k <- c(evaluate_kernel(kernel, 0.5, 0.5 + c(0, 1e-6, 1e4 + 0.1)))
    expect_close(k[1], declares(kernel, "mean_variance")(0.5^2))
    expect_identical(k[2] == 0, declares(kernel, "is_white"))
    expect_identical(k[2] != k[3], declares(kernel, "reads_values"))
    if (declares(kernel, "decays")) {
      expect_lt(k[3], 1e-6)
      expect_identical(k[1] - k[2] > 1e-7, declares_at(kernel, "has_corner", kernel$values))
    }
  })

  test_that(paste(type, "gives the naive results on every solver that applies"), {
    withr::local_seed(2)
    x <- cbind(rep(runif(12, 0, 4), 2), rep(1:2, each = 12))[-3, ]
    y <- rnorm(23)
    new <- cbind(c(x[3, 1], 1.7, 5), c(1, 2, 1))
    kernel <- icm(random_leaf(type, 1), random_between(2))
    truth <- function(kernel) {
      k <- function(a, b) oracle_kernel(kernel, a, b)
      oracle_kriging(k(x, x) + diag(0.2, 23), y, k(new, x), k(new, new))
    }
    fit_by <- function(solver) {
      control <- coregp_control(neighbours = 23)
      likelihood <- gaussian_likelihood(0.2)
      gp_fit(x, y, kernel, likelihood, optimize = FALSE, solver = solver, control = control)
    }
    objective <- gp_objective(fit_by("dense"))
    gradient <- finite_differences(objective$fn, objective$par)
    for (solver in all_solvers) {
      fit <- tryCatch(fit_by(solver), coregp_error = function(error) {
        expect_match(conditionMessage(error), "(state_space|kronecker). solver does not apply")
        NULL
      })
      if (!is.null(fit)) {
        expect_close(logLik(fit), truth(kernel)$ml, 1e-9)
        expect_close(predict(fit, new)$mean, truth(kernel)$mean, 1e-8)
        expect_close(predict_covariance(fit, new, type = "latent"), truth(kernel)$covariance, 1e-8)
        expect_close(attr(gp_objective(fit)$fn(objective$par), "gradient"), gradient, 1e-6)
      }
    }
  })

  test_that(paste(type, "is fitted from the data's own starting values"), {
    fit <- plug_in_fit(
      y ~ x,
      sines()[c(TRUE, FALSE, FALSE), ],
      output = "output",
      kernel = leaf_constructor(type)()
    )
    expect_true(fit$converged)
    expect_true(all(is.finite(predict(fit)$sd)))
    expect_output(print(fit), type)
  })
}

test_that("every exported kernel has a description", {
  exported <- grep("^[a-z0-9_]+_kernel$", getNamespaceExports("coregp"), value = TRUE)
  types <- sub("_kernel$", "", setdiff(exported, "evaluate_kernel"))
  internal <- c("select", "group", "effect", "levels", "plane", "clock", "rotation2", "rotation3")
  expect_setequal(types, setdiff(names(kernel_types), internal))
  expect_setequal(setdiff(types, leaf_types()), c("sum", "product", "delay", "coregionalization"))
})

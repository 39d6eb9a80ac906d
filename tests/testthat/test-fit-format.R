format_1 <- function() readRDS(test_path("fixtures", "format-1.rds"))

test_that("format version 1 still opens", {
  saved <- format_1()
  expect_close(evaluate_kernel(saved$kernel$object, saved$kernel$x), saved$kernel$matrix, 1e-12)
  for (case in saved$fits) {
    expect_close(logLik(case$fit), case$logLik, 1e-12)
    expect_close(coef(case$fit), case$coef, 1e-12)
    expect_close(
      predict(case$fit)[c("mean", "sd")],
      case$predicted,
      1e-6,
      scale = max(abs(unlist(case$predicted)))
    )
    expect_output(print(summary(case$fit)), paste0("Solver: +", case$fit$solver))
    # A new Vecchia fit is a closer approximation than the saved one.
    reference <- if (case$fit$solver == "vecchia") logLik(update(case$fit, solver = "dense"))
    expect_close(logLik(update(case$fit)), reference %||% case$logLik, 1e-4)
  }
  saved$fits[[1]]$fit$format_version <- 3L
  expect_refusal(predict(saved$fits[[1]]$fit), "format version 3")
})

test_that("format version 2 still opens", {
  names <- c("format-2.rds", "format-2-simulators.rds", "format-2-subjects-species.rds")
  files <- test_path("fixtures", names)
  for (case in unlist(lapply(files, readRDS), recursive = FALSE)) {
    if (!is.null(case$logLik)) {
      expect_close(logLik(case$fit), case$logLik, 1e-12)
    }
    expect_close(coef(case$fit), case$coef, 1e-12)
    expected <- unlist(case$predicted)
    expect_close(unlist(predict(case$fit)[c("mean", "sd")]), expected, 1e-5)
    expect_output(print(summary(case$fit)), case$fit$solver)
  }
})

# The format versions of every kernel and fit in `x`.
versions <- function(x) {
  if (is.list(x) && !is.data.frame(x)) unique(c(x[["format_version"]], unlist(lapply(x, versions))))
}

test_that("an upgraded fit has the shape of a new one, down to its stored arguments", {
  for (case in format_1()$fits) {
    upgraded <- check_fit(case$fit)
    fresh <- update(case$fit, optimize = FALSE)
    expect_identical(versions(upgraded), format_version)
    expect_length(setdiff(names(upgraded), names(fresh)), 0)
    expect_equal(upgraded$model$roles, fresh$model$roles)
    expect_equal(upgraded$frame$axes, fresh$frame$axes)
    expect_equal(upgraded$data, fresh$data)
  }
})

test_that("every method takes a fit in format 1", {
  withr::local_seed(1)
  methods <- list(
    function(fit) capture.output(print(fit)),
    vcov,
    confint,
    fitted,
    residuals,
    tidy,
    glance,
    augment,
    noise_variance,
    output_correlation,
    coregionalization_matrix,
    predict_covariance,
    log_predictive_density,
    function(fit, same = fit) AIC(fit, same),
    function(fit) simulate(fit, seed = 1),
    function(fit) cross_validate(fit, by = "site"),
    function(fit) gp_objective(fit)$par,
    function(fit) plot(fit)$data,
    function(fit) next_observations(fit, check_fit(fit)$data[1:3, , drop = FALSE], 1)
  )
  for (case in format_1()$fits[1:2]) {
    for (method in methods) {
      expect_equal(method(case$fit), method(check_fit(case$fit)))
    }
  }
})

test_that("a fit in format 1 serves as a start, and takes more rows", {
  old <- format_1()$fits[[2]]$fit
  expect_close(coef(update(old, start = old, optimize = FALSE)), coef(old), 1e-6)
  more <- add_observations(old, transform(old$data[1, ], day = day + 400))
  expect_equal(nobs(more), nobs(old) + 2)
  expect_identical(versions(more), format_version)
})

test_that("a kernel in format 1 is upgraded wherever it is passed", {
  saved <- format_1()$kernel
  old <- saved$object
  results <- list(
    old + old,
    product_kernel(list(old, constant_kernel())),
    select_dimensions(old, seq_len(ncol(saved$x))),
    update_kernel_parameters(old, kernel_parameters(old)),
    gp_fit(saved$x, seq_len(nrow(saved$x)), old, optimize = FALSE)
  )
  expect_identical(versions(results), format_version)
  expect_close(evaluate_kernel(old + old, saved$x), 2 * saved$matrix, 1e-12)
  expect_identical(format(old), format(check_kernel(old)))
})

test_that("a damaged fit in format 1 is refused", {
  old <- format_1()$fits[[1]]$fit
  old$model$observations <- NULL
  expect_refusal(predict(old), "damaged")
})

test_that("more rows leave a fit in format 1 counting repeated rows", {
  old <- format_1()$fits[[2]]$fit
  expect_warning(more <- add_observations(old, old$data[1, ]), "count twice")
  expect_equal(nobs(more), nobs(old) + 2)
})

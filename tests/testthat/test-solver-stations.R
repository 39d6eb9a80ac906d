# nolint start: object_usage_linter.
in_space <- function(kernel) select_dimensions(kernel, c("a", "b"))
in_time <- function(kernel) select_dimensions(kernel, "t")

# Six stations on uneven dates with gaps, and a few samples taken twice.
station_case <- function(kernel, n_outputs, ...) {
  stations <- plane(6)
  times <- cumsum(rexp(7, 3))
  sites <- merge(stations, data.frame(t = times))
  places <- rbind(stations[1:2, ], plane(1))
  list(
    formula = y ~ a + b + t,
    data = grid_data(sites[c(1:42, 3, 20), ], n_outputs, 0.25),
    kernel = kernel,
    mean = ~z,
    new = cbind(merge(places, data.frame(t = c(-1, times[c(1, 4, 7)], times[5] + 0.01, 9))), z = 1),
    ...
  )
}
# nolint end

usual_terms <- list(
  in_space(matern32_kernel()),
  in_space(white_noise_kernel()),
  in_time(matern32_kernel()),
  in_space(matern12_kernel()) * in_time(matern12_kernel()),
  white_noise_kernel()
)

test_that("the stations solver equals the dense one", {
  withr::local_seed(1)
  kernels <- list(
    usual_terms,
    # Sums are multiplied out, and a term may be white in time.
    (in_space(rbf_kernel()) + in_space(white_noise_kernel())) *
      in_time(matern52_kernel() * cosine_kernel() + white_noise_kernel() + constant_kernel()),
    list(
      in_time(matern32_kernel() * periodic_kernel()),
      usual_terms[[1]] * in_time(harmonic_kernel())
    ),
    list(select_dimensions(linear_kernel(), "a") * in_time(cosine_kernel()), usual_terms[[4]])
  )
  for (kernel in kernels) {
    for (n_outputs in c(1, 3)) {
      expect_contract(station_case(kernel, n_outputs), "stations")
    }
  }
})

test_that("the stations solver keeps the contract on hard models", {
  withr::local_seed(2)
  smooth <- in_space(matern52_kernel()) * in_time(matern32_kernel())
  starts <- list(c(kappa = 1e-12), c(noise = 1e-9), c(length = 30), c(length = 1e-6))
  for (start in starts) {
    expect_contract(station_case(smooth, 2, start = start, rank = 1), "stations")
  }
})

test_that("the stations solver's average information equals the dense one's", {
  withr::local_seed(3)
  kernel <- c(usual_terms, list(usual_terms[[1]] * in_time(matern32_kernel() * harmonic_kernel())))
  dense <- contract_fit(station_case(kernel, 4, rank = 4))$fit
  expect_dense_information(dense, "stations")
})

test_that("the stations solver takes pseudo-observations, also with negative noise", {
  withr::local_seed(4)
  case <- station_case(usual_terms[1:4], 1)
  case$data$y <- rpois(nrow(case$data), 3) + c(30, numeric(nrow(case$data) - 1))
  for (likelihood in list(poisson_likelihood(), student_t_likelihood())) {
    fits <- lapply(c("dense", "stations"), function(solver) {
      plug_in_fit(
        y ~ a + b + t,
        case$data,
        kernel = case$kernel,
        likelihood = likelihood,
        optimize = FALSE,
        solver = solver
      )
    })
    expect_close(logLik(fits[[2]]), logLik(fits[[1]]), 1e-6)
    latent <- lapply(fits, function(fit) unlist(predict(fit, case$new, type = "latent")[5:6]))
    expect_close(latent[[2]], latent[[1]], 1e-4)
  }
  expect_true(any(fits[[2]]$state$site_precision < 0))
})

test_that("the stations solver is found from the kernel, and says when it does not apply", {
  withr::local_seed(5)
  data <- merge(plane(12), data.frame(t = 1:100))
  data$y <- rnorm(nrow(data))
  fit_with <- function(kernel, ...) {
    plug_in_fit(y ~ a + t + b, data, kernel = kernel, optimize = FALSE, ...)
  }
  expect_identical(fit_with(usual_terms)$solver, "stations")
  expect_error(fit_with(matern32_kernel(), solver = "stations"), "in space times a kernel in time")
  smooth <- in_space(matern32_kernel()) * in_time(rbf_kernel())
  expect_false(fit_with(smooth)$solver == "stations")
})

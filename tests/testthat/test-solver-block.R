# Known subjects at known and new times, a new subject, and the population.
new_visits <- data.frame(
  id = c(2, 2, 3, 99, 99, NA),
  t = c(1, 2.5, 9, 1, 2.5, 3),
  lab = c("north", "west", NA, "south", "south", NA),
  dose = 1:6 / 5,
  z = 1
)

test_that("the block solver equals the dense one", {
  withr::local_seed(1)
  models <- list(
    list(group = "id", mean = ~z),
    list(group = "id", mean = ~ (dose | lab), kernel = list(rbf_kernel() + linear_kernel())),
    list(mean = ~ z + (t + dose | id), kernel = list(white_noise_kernel()), method = "ML"),
    list(mean = ~ (1 | id / lab) + (0 + dose | lab), kernel = list()),
    list(mean = ~ (dose || lab), kernel = matern12_kernel(), known_variance = "v")
  )
  for (k in seq_along(models)) {
    for (n_outputs in c(1, 3)[c(k != 2, k != 4)]) {
      data <- subject_data(12, n_outputs, 0:7)
      data$v <- runif(nrow(data), 0, 0.1)
      case <- c(list(formula = y ~ t, data = data, new = new_visits), models[[k]])
      suppressMessages(expect_contract(case, "block"))
    }
  }
})

test_that("the block solver equals the dense one over several batches and tiles, with a delay", {
  withr::local_seed(2)
  sites <- data.frame(id = rep(1:30, c(40, rep(5, 29))), t = sample(30, 185, TRUE))
  own <- select_dimensions(white_noise_kernel(), "id") * select_dimensions(matern32_kernel(), "t")
  case <- list(
    formula = y ~ t + id,
    data = grid_data(sites, 2, 0.1),
    kernel = list(select_dimensions(matern52_kernel(), "t"), own),
    delay = "t",
    new = new_visits[1:5, ]
  )
  expect_contract(case, "block")
})

test_that("the block solver has the dense one's information, with any likelihood", {
  withr::local_seed(3)
  data <- simulated_subjects(25)
  data$t <- round(data$t)
  data$count <- rpois(nrow(data), exp(data$truth / 2))
  data$a[c(3, 40, 77)] <- c(6, -7, 5)
  likelihood <- list(a = student_t_likelihood(df = 3), count = poisson_likelihood())
  for (formula in c(cbind(a, count) ~ t, b ~ t)) {
    is_mixed <- length(all.vars(formula)) > 2
    block <- coregp(
      formula,
      data,
      group = "id",
      likelihood = if (is_mixed) likelihood else gaussian_likelihood(),
      nugget = FALSE,
      solver = "block",
      control = coregp_control(evaluations = 0)
    )
    expect_identical(any(block$state$site_precision < 0), is_mixed)
    dense <- refit_at(block, solver = "dense", method = "REML")
    same <- refit_at(block, method = "REML")
    expect_close(logLik(same), logLik(dense), 1e-6)
    expect_close(predict(same)$sd, predict(dense)$sd, 1e-4)
    gradient <- function(fit) attr(gp_objective(fit)$fn(gp_objective(fit)$par + 0.1), "gradient")
    expect_close(gradient(same), gradient(dense), 1e-3)
  }
  fits <- lapply(c("block", "dense"), function(solver) {
    plug_in_fit(b ~ t, data, mean = ~ t + (t | id), kernel = rbf_kernel(), solver = solver)
  })
  expect_close(vcov(fits[[1]]), vcov(fits[[2]]), 1e-4)
})

test_that("a kernel written by hand finds the block solver", {
  withr::local_seed(4)
  x <- cbind(time = rep(1:8, 60), id = rep(1:60, each = 8))
  on_time <- function(kernel) select_dimensions(kernel, "time")
  kernel <- on_time(rbf_kernel()) +
    select_dimensions(white_noise_kernel(), "id") * on_time(constant_kernel() + matern12_kernel())
  y <- rnorm(nrow(x))
  fit <- gp_fit(x, y, kernel, gaussian_likelihood(0.3), optimize = FALSE)
  expect_identical(fit$solver, "block")
  k <- oracle_kernel(kernel, x)
  expect_close(logLik(fit), oracle_kriging(k + diag(0.3, nrow(x)), y, k, k)$ml, 1e-10)
  expect_error(update(fit, kernel = rbf_kernel(), solver = "block"), "zero between groups")
})

test_that("a shared curve on a grid predicts as the exact one does", {
  withr::local_seed(5)
  data <- simulated_subjects(120)
  fit <- coregp(a ~ t, data, group = "id")
  expect_identical(fit$solver, "block_grid")
  expect_output(print(fit), "interpolated")
  new <- data.frame(id = rep(c("s001", NA), each = 25), t = seq(-1, 11, 0.5))
  exact <- refit_at(fit, solver = "dense")
  grid <- refit_at(fit, solver = "block_grid")
  truth <- predict(exact, new, type = "latent")
  ours <- predict(grid, new, type = "latent")
  expect_lt(max(abs(ours$mean - truth$mean) / truth$sd), 0.02)
  expect_lt(max(abs(ours$sd / truth$sd - 1)), 0.005)
  expect_close(logLik(grid), logLik(exact), 0.05, scale = 1)
  objective <- gp_objective(grid)
  at <- objective$par + 0.2
  expect_close(attr(objective$fn(at), "gradient"), finite_differences(objective$fn, at), 1e-5)
})

test_that("a series with a few groups gets no grid, and the Vecchia solver keeps many whole", {
  withr::local_seed(8)
  data <- simulated_subjects(200)
  at_start <- function(...) plug_in_fit(a ~ t, data, optimize = FALSE, ...)
  data$lab <- sample(5, nrow(data), TRUE)
  expect_error(at_start(mean = ~ (1 | lab), solver = "block_grid"), "share a smooth curve")
  exact <- at_start(mean = ~ (t | id), solver = "dense", start = c(noise = 0.1))
  expect_close(logLik(update(exact, solver = "vecchia")), logLik(exact), 2, scale = 1)
})

test_that("draws at many rows keep what subjects have to themselves, and what they share", {
  withr::local_seed(7)
  fit <- refit_at(coregp(a ~ t, simulated_subjects(30), group = "id"))
  ids <- c("s001", "s001", "ada", "ada", NA, NA)
  new <- data.frame(
    id = c(ids, paste0("n", 1:3200)),
    t = c(2, 13, 2, 13, 13, 14, runif(3200, 0, 15))
  )
  draws <- suppressMessages(as.matrix(simulate(fit, 1000, 1, newdata = new, type = "latent")))
  expected <- suppressMessages(predict_covariance(fit, new[1:8, ], type = "latent"))
  sd <- sqrt(diag(expected))
  expect_close(stats::cov(t(draws[1:8, ])) / outer(sd, sd), expected / outer(sd, sd), 0.16)
})

test_that("the block solver's results do not depend on the number of threads", {
  withr::local_seed(6)
  data <- simulated_subjects(200)
  fits <- lapply(1:2, function(threads) {
    coregp(a ~ t, data, group = "id", control = coregp_control(threads = threads))
  })
  expect_identical(coef(fits[[1]]), coef(fits[[2]]))
})

# Exponential covariances whose range is 0.5 along `angle`, and `ratio` times that across it.
streaks <- function(n, angle, ratio) {
  data <- data.frame(x = runif(n), y = runif(n))
  along <- data$x * sinpi(angle / 180) + data$y * cospi(angle / 180)
  across <- data$x * cospi(angle / 180) - data$y * sinpi(angle / 180)
  root <- chol(exp(-as.matrix(dist(cbind(along, across / ratio))) / 0.5))
  data$a <- c(rnorm(n) %*% root) + rnorm(n, sd = 0.1)
  data$b <- data$a + 0.5 * c(rnorm(n) %*% root) + rnorm(n, sd = 0.1)
  data
}

test_that("a rotation's gradient matches finite differences", {
  withr::local_seed(1)
  for (values in list(c(35, 0.4), c(125, 20, -40, 0.6, 0.3))) {
    d <- if (length(values) == 2) 2 else 3
    x <- matrix(runif(12 * (d + 1)), 12)
    kernel <- rotation_kernel(matern32_kernel(1, runif(d + 1, 0.5, 1)) + linear_kernel(), 1:d)
    all <- replace(kernel_table(kernel)$value, seq_along(values), values)
    fit <- gp_fit(x, rnorm(12), set_kernel_values(kernel, all), optimize = FALSE)
    objective <- gp_objective(fit)
    expect_close(
      attr(objective$fn(objective$par), "gradient"),
      finite_differences(objective$fn, objective$par),
      1e-6
    )
  }
})

test_that("rotated kriging equals gstat's, in two and three dimensions", {
  skip_if_not_installed("gstat")
  withr::local_seed(2)
  data <- data.frame(x = runif(40), y = runif(40), z = runif(40), v = rnorm(40))
  new <- data.frame(x = runif(5), y = runif(5), z = runif(5))
  cases <- list(
    list(~ x + y, c(angle = 30, ratio = 0.4)),
    list(~ x + y + z, c(angle = 110, dip = 25, roll = 40, ratio = 0.6, ratio2 = 0.3))
  )
  for (case in cases) {
    # gstat warns of any third angle.
    model <- suppressWarnings(gstat::vgm(2, "Exp", 0.4, 0.1, anis = unname(case[[2]])))
    expected <- gstat::krige(v ~ 1, case[[1]], data, new, model, debug.level = 0)
    for (solver in c("dense", "vecchia")) {
      fit <- plug_in_fit(
        update(case[[1]], v ~ .),
        data,
        kernel = matern12_kernel(length_scale = 0.4),
        anisotropy = TRUE,
        start = c(case[[2]], kappa = 2, noise = 0.1),
        optimize = FALSE,
        solver = solver,
        control = coregp_control(neighbours = 45)
      )
      expect_close(predict(fit, new)$mean, expected$var1.pred, 1e-8)
      expect_close(predict(fit, new)$sd^2, expected$var1.var, 1e-8)
    }
  }
})

test_that("the Kronecker and stations solvers agree with the dense one", {
  withr::local_seed(3)
  data <- streaks(8, 30, 0.3)
  days <- merge(data[c("x", "y")], data.frame(day = 1:6))
  days$a <- rnorm(48)
  separable <- select_dimensions(matern12_kernel(), c("x", "y")) *
    select_dimensions(matern32_kernel(), "day")
  calls <- list(
    kronecker = list(cbind(a, b) ~ x + y, data),
    stations = list(a ~ x + y + day, days, kernel = separable, time = "day")
  )
  given <- list(anisotropy = TRUE, start = c(angle = 30, ratio = 0.3), optimize = FALSE)
  for (name in names(calls)) {
    fits <- lapply(c("dense", name), function(solver) {
      do.call(plug_in_fit, c(calls[[name]], given, solver = solver))
    })
    at_start <- lapply(lapply(fits, gp_objective), function(own) own$fn(own$par))
    expect_close(c(at_start[[2]]), c(at_start[[1]]), 1e-8)
    expect_close(attr(at_start[[2]], "gradient"), attr(at_start[[1]], "gradient"), 1e-7)
    expect_close(predict(fits[[2]])$sd, predict(fits[[1]])$sd, 1e-7)
  }
})

test_that("standard axes give the same covariances, with the longest first", {
  withr::local_seed(4)
  for (values in list(c(-70, 2.5), c(200, 0.5), c(300, 110, -70, 3, 0.5), c(10, -20, 5, 0.2, 4))) {
    d <- if (length(values) == 2) 2 else 3
    x <- matrix(runif(6 * d), 6)
    at <- function(values) {
      evaluate_kernel(set_kernel_values(rotation_kernel(rbf_kernel(), 1:d), values), x)
    }
    standard <- standard_axes(values, d)
    expect_close(at(c(standard$values, 1, standard$stretch)), at(c(values, 1, 1)), 1e-10)
    expect_true(standard$values[1] >= 0 && standard$values[1] <= 180)
    expect_false(is.unsorted(rev(c(1, tail(standard$values, d - 1)))))
  }
})

test_that("a fit finds the direction, and every method takes it", {
  withr::local_seed(5)
  for (angle in c(20, 135)) {
    data <- streaks(120, angle, 0.2)
    fit <- coregp(a ~ x + y, data, anisotropy = TRUE, method = if (angle == 20) "Bayes" else "REML")
    expect_lt(abs(coef(fit)[["angle"]] - angle), 10)
    expect_lt(abs(log(coef(fit)[["ratio"]] / 0.2)), log(2))
  }
  fit <- coregp(cbind(a, b) ~ x + y, data[1:50, ], anisotropy = TRUE)
  expect_output(print(summary(fit)), "angle")
  expect_true(findInterval(135, confint(fit)["angle", ]) == 1)
  expect_false(anyNA(cross_validate(fit, independent = TRUE)$scores))
  parts <- lapply(c("mean", "term1", "term2"), function(term) {
    predict(fit, data[51:52, ], terms = term)$mean
  })
  expect_close(Reduce(`+`, parts), predict(fit, data[51:52, ], type = "latent")$mean, 1e-6)
  expect_identical(nobs(add_observations(fit, data[51:52, ])), 104L)
})

test_that("anisotropy needs coordinates", {
  withr::local_seed(6)
  data <- streaks(20, 0, 1)
  expect_error(coregp(a ~ x, data, anisotropy = TRUE), "two or three coordinates")
  expect_error(coregp(a ~ x + y, data, lonlat = TRUE, anisotropy = TRUE), "Project longitude")
  expect_error(coregp(a ~ x + y, data, anisotropy = c("x", "w")), "\"w\"")
  expect_error(coregp(a ~ x + y, data, anisotropy = NA), "anisotropy")
  beside <- plug_in_fit(a ~ y + b + x, data, anisotropy = TRUE, optimize = FALSE)
  expect_true(all(c("term1.length_scale[x,y]", "term1.length_scale[b]") %in% names(coef(beside))))
})

test_that("directional variograms equal gstat's", {
  skip_if_not_installed("gstat")
  withr::local_seed(7)
  data <- streaks(80, 30, 0.2)
  start <- c(angle = 30, ratio = 0.2)
  fit <- plug_in_fit(a ~ x + y, data, anisotropy = TRUE, start = start, optimize = FALSE)
  cutoff <- sqrt(diff(range(data$x))^2 + diff(range(data$y))^2) / 3
  expected <- gstat::variogram(
    a ~ 1,
    ~ x + y,
    data,
    alpha = c(30, 120),
    tol.hor = 22.5,
    cutoff = cutoff,
    width = cutoff / 15
  )
  shown <- plot(fit, "variogram")$data
  expect_identical(levels(shown$direction), c("30", "120"))
  expect_close(shown$empirical, expected$gamma)
  plain <- plug_in_fit(a ~ y + x, data, optimize = FALSE)
  expect_close(plot(plain, "variogram", directions = c(30, -60))$data$empirical, expected$gamma)
  expect_error(plot(update(plain, a ~ x), "variogram", directions = 0), "on a plane")
})

test_that("auto_coregp() rotates the axes only where the data ask for it", {
  withr::local_seed(8)
  for (ratio in c(0.15, 1)) {
    fit <- auto_coregp(
      a ~ x + y,
      streaks(100, 45, ratio),
      kernel = matern12_kernel(),
      trace = FALSE
    )
    expect_true("anisotropy" %in% fit$search$aspect)
    expect_identical("angle" %in% names(coef(fit)), ratio < 1)
  }
})

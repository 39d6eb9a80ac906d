# coregp() and predict() against gstat, GPy's quoted time, and the fitter alone.
source("bench/common.R")
data(jura, package = "gstat")

kernels <- list(
  ICM = list(matern12_kernel(length_scale = 0.3)),
  LMC = list(spherical_kernel(length_scale = 0.2), spherical_kernel(length_scale = 1.3))
)
for (name in names(kernels)) {
  fit <- plug_in_fit(cbind(Cd, Ni, Zn) ~ Xloc + Yloc, jura.pred, kernel = kernels[[name]])
  ranges <- coef(fit)[grep("length_scale", names(coef(fit)))]
  model <- NULL
  for (p in 1:3) {
    model <- gstat::gstat(
      model,
      fit$outputs[p],
      reformulate("1", fit$outputs[p]),
      ~ Xloc + Yloc,
      jura.pred
    )
  }
  for (p in 1:3) {
    for (q in p:3) {
      variogram <- gstat::vgm(noise_variance(fit)[[p]] * (p == q), "Nug", 0)
      for (t in seq_along(ranges)) {
        sill <- coregionalization_matrix(fit)[[t]][p, q] * (1 + 1e-9 * (p == q))
        variogram <- gstat::vgm(
          sill,
          if (name == "ICM") "Exp" else "Sph",
          ranges[[t]],
          add.to = variogram
        )
      }
      model <- gstat::gstat(model, unique(fit$outputs[c(p, q)]), model = variogram)
    }
  }
  # From the parameters alone, as gstat does: the factorization is part of the work.
  ours <- best_time(function() {
    mine <<- predict(update(fit, start = fit, optimize = FALSE), jura.grid)
  })
  theirs <- best_time(function() other <<- predict(model, jura.grid, debug.level = 0))
  compare(
    paste("jura.grid against gstat,", name),
    ours,
    theirs,
    solver = fit$solver,
    difference = median(abs(mine$sd[mine$output == "Cd"]^2 - other$Cd.var))
  )
}

sines <- two_sines[two_sines$split == "train", ]
compare(
  "two_sines against GPy's quoted time",
  best_time(function() plug_in_fit(y ~ x, sines, "output")),
  0.05
)

# The share of a fit that is spent outside the C++ search.
set.seed(8)
for (shape in list(c(1000, 2), c(3000, 2), c(1000, 1), c(1e4, 1), c(1e5, 1))) {
  x <- cbind(matrix(runif(prod(shape)), shape[1]), rep_len(1:3, shape[1]))
  data <- data.frame(
    x = x[, -ncol(x)],
    output = x[, ncol(x)],
    y = draw_field(x, random_between(3, 2), 0.1) + rnorm(shape[1], sd = 0.3)
  )
  inside <- 0
  suppressMessages(trace(
    "cpp_fit",
    quote(began <- Sys.time()),
    print = FALSE,
    where = asNamespace("coregp"),
    exit = quote(inside <<- inside + as.double(Sys.time() - began, units = "secs"))
  ))
  runs <- 0
  total <- 0
  while (total < 2) {
    total <- total + seconds(fit <- plug_in_fit(y ~ ., data, "output"))
    runs <- runs + 1
  }
  suppressMessages(untrace("cpp_fit", where = asNamespace("coregp")))
  report(
    "the R layer",
    n = shape[1],
    solver = fit$solver,
    seconds = total / runs,
    `adds %` = 100 * (total / inside - 1)
  )
}

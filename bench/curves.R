# Many outputs at shared sites: beside RobustGaSP's ppgasp(), with noise and gaps, and as they grow.
source("bench/common.R")
source("bench/simulator_functions.R")
set.seed(19)

runs_of <- function(x, y) `$<-`(data.frame(x), "y", y)
new <- latin_cube(200, 4)
simulators <- list(oscillator = oscillator, `moving peak` = moving_peak, growth = growth)

for (size in list(c(100, 500), c(300, 1000))) {
  for (name in names(simulators)) {
    x <- latin_cube(size[1], 4)
    y <- simulators[[name]](x, size[2])
    truth <- c(simulators[[name]](new, size[2]))
    ours <- best_time(total = 1, least = 2, function() {
      predicted <<- predict(coregp(y ~ ., runs_of(x, y), deterministic = TRUE), data.frame(new))
    })
    theirs <- peer(best_time(total = 1, least = 1, function() {
      capture.output(rival <<- RobustGaSP::predict(RobustGaSP::ppgasp(x, y), new))
    }))
    compare(
      sprintf("%s, %d runs by %d", name, size[1], size[2]),
      ours,
      theirs,
      RMSE = rmse(predicted$mean, truth),
      `peer's` = peer(rmse(c(rival$mean), truth)),
      coverage = covers(predicted, truth)
    )
  }
}

for (name in names(simulators)) {
  x <- latin_cube(60, 4)
  clean <- simulators[[name]](x, 300)
  noise <- 0.1 * sd(clean)
  y <- clean + rnorm(length(clean), sd = noise)
  gaps <- sample(length(y), length(y) / 10)
  fit <- coregp(y ~ ., runs_of(x, replace(y, gaps, NA)))
  truth <- c(simulators[[name]](new, 300))
  latent <- predict(fit, data.frame(new), type = "latent")
  alone <- vapply(c(50, 150, 250), FUN.VALUE = numeric(200), function(p) {
    predict(coregp(y ~ ., runs_of(x, replace(y, gaps, NA)[, p])), data.frame(new))$mean
  })
  some <- as.integer(latent$output) %in% c(50, 150, 250)
  report(
    sprintf("%s, with noise and gaps", name),
    rank = fit$rank,
    `RMSE over each output's own fit` = rmse(latent$mean[some], truth[some]) /
      rmse(alone, truth[some]),
    `coverage of the process` = covers(latent, truth),
    `of new values` = covers(
      predict(fit, data.frame(new)),
      truth + rnorm(length(truth), sd = noise)
    ),
    `of the gaps` = covers(predict(fit)[gaps, ], y[gaps])
  )
}

for (n_outputs in c(1e3, 1e4, 1e5)) {
  x <- latin_cube(100, 4)
  runs <- runs_of(x, oscillator(x, n_outputs))
  before <- reset_peak()
  report(
    sprintf("100 runs by %d", n_outputs),
    fit = seconds(fit <- coregp(y ~ ., runs, deterministic = TRUE)),
    `predict 10 runs` = seconds(predict(fit, data.frame(new[1:10, ]))),
    summary = seconds(capture.output(summary(fit))),
    MB = (memory("VmHWM") - before) / 1e6
  )
}

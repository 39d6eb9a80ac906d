# deterministic = TRUE beside RobustGaSP; coverage with few costly runs; constrained optimization.
source("bench/common.R")
source("bench/simulator_functions.R")
set.seed(17)

latin_cube <- function(n, d) {
  matrix(
    (replicate(d, sample(n)) - runif(n * d)) / n,
    n,
    dimnames = list(NULL, paste0("x", seq_len(d)))
  )
}
rmse <- function(mean, truth) sqrt(mean((mean - truth)^2))
covers <- function(table, truth) mean(table$lower <= truth & truth <= table$upper)

jobs <- list(
  branin = list(branin, 2, 20),
  hartmann = list(hartmann, 3, 30),
  friedman = list(friedman, 7, 50),
  borehole = list(borehole, 8, 40),
  crease = list(crease, 2, 25)
)
for (name in names(jobs)) {
  simulate <- jobs[[name]][[1]]
  scores <- rowMeans(replicate(10, {
    x <- latin_cube(jobs[[name]][[3]], jobs[[name]][[2]])
    new <- latin_cube(200, ncol(x))
    ours <- predict(
      coregp(y ~ ., data.frame(x, y = simulate(x)), deterministic = TRUE),
      data.frame(new)
    )
    capture.output(rival <- RobustGaSP::predict(RobustGaSP::rgasp(x, simulate(x)), new))
    c(rmse(ours$mean, simulate(new)), rmse(rival$mean, simulate(new)), covers(ours, simulate(new)))
  }))
  report(name, `RMSE over RobustGaSP's` = scores[1] / scores[2], coverage = scores[3])
}

new <- latin_cube(100, 1)
for (n in 2:4) {
  coverage <- mean(replicate(20, {
    x <- rbind(latin_cube(11, 1), latin_cube(n, 1))
    is_fine <- seq_len(nrow(x)) > 11
    runs <- data.frame(
      x,
      coarse = ifelse(is_fine, NA, forrester(x) / 2 + 10 * x[, 1] - 10),
      fine = ifelse(is_fine, forrester(x), NA)
    )
    fit <- coregp(
      cbind(coarse, fine) ~ x1,
      runs,
      fidelity = c("coarse", "fine"),
      deterministic = TRUE
    )
    covers(predict(fit, data.frame(new), "fine"), forrester(new))
  }))
  report("Forrester, random designs", `costly runs` = n, coverage = coverage)
}

# The toy problem of Gramacy and others (2016), with its first constraint. The optimum is 0.5998.
toy <- function(x) {
  x <- data.frame(x)
  cbind(x, f = x$x1 + x$x2, g = 1.5 - x$x1 - 2 * x$x2 - 0.5 * sinpi(2 * (x$x1^2 - 2 * x$x2)))
}
found <- replicate(15, {
  runs <- toy(latin_cube(10, 2))
  for (step in 1:30) {
    fit <- coregp(cbind(f, g) ~ x1 + x2, runs, deterministic = TRUE)
    pick <- next_observations(
      fit,
      data.frame(latin_cube(500, 2)),
      n = 1,
      goal = "minimum",
      subject_to = list(g = c(-Inf, 0))
    )
    runs <- rbind(runs, toy(pick[c("x1", "x2")]))
  }
  min(runs$f[runs$g <= 0], Inf)
})
report(
  "constrained optimum, 10 runs and 30 steps",
  `within 0.05` = sum(found < 0.6498),
  designs = length(found),
  worst = max(found)
)

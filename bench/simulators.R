# deterministic = TRUE beside RobustGaSP; coverage with few costly runs; constrained optimization.
source("bench/common.R")
source("bench/simulator_functions.R")
set.seed(17)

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

one <- coregp(y ~ ., data.frame(x <- latin_cube(30, 2), y = branin(x)), deterministic = TRUE)
rows <- split(data.frame(latin_cube(500, 2)), 1:500)
report(
  "one row, in a loop",
  ms = 2 *
    best_time(function() {
      for (row in rows) {
        predict(one, row)
      }
    })
)

# What next_observations() expects a run to remove of the costly level's squared error, beside what
# it does remove, for the best candidate of each level. The levels are drawn from the model.
grid <- data.frame(x = 0:60 / 60)
removed <- replicate(40, {
  coarse <- draw_exact(matern52_kernel(length_scale = 0.15), as.matrix(grid))
  truth <- cbind(coarse, fine = coarse + draw_exact(matern52_kernel(0.1, 0.4), as.matrix(grid)))
  runs <- data.frame(grid, truth)
  runs$coarse[-sample(61, 12)] <- NA
  runs$fine[-sample(61, 5)] <- NA
  fit_to <- function(runs) {
    coregp(cbind(coarse, fine) ~ x, runs, fidelity = c("coarse", "fine"), deterministic = TRUE)
  }
  error <- function(fit) mean((predict(fit, grid, "fine")$mean - truth[, "fine"])^2)
  fit <- fit_to(runs)
  ranking <- next_observations(fit, grid, "fine", cost = c(coarse = 1, fine = 5))
  gains <- vapply(c("coarse", "fine"), FUN.VALUE = numeric(2), function(level) {
    best <- ranking[ranking$output == level, ][1, ]
    row <- match(best$x, grid$x)
    runs[row, level] <- truth[row, level]
    c(best$reduction, error(fit) - error(fit_to(runs)))
  })
  c(gains, ranking$output[1] == "fine")
})
chosen <- ifelse(removed[5, ] == 1, removed[4, ] / 5, removed[2, ])
report(
  "error removed by one run",
  `cheap, expected` = mean(removed[1, ]),
  `real` = mean(removed[2, ]),
  `costly, expected` = mean(removed[3, ]),
  `real ` = mean(removed[4, ]),
  `share of costly picks at 5 times the cost` = mean(removed[5, ]),
  `removed for each unit of cost by the picks` = mean(chosen)
)

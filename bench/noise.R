# noise = ~x beside hetGP: time, log score, and the coverage in each fifth of the first input.
source("bench/common.R")
set.seed(23)

# Each has a `mean` and an `sd`, the number of `sites` and the `replicates` at each.
jobs <- list(
  `one input, no replicates` = list(
    mean = function(x) sin(6 * x[, 1]),
    sd = function(x) 0.03 + 0.5 * x[, 1]^2,
    sites = c(200, 1),
    replicates = 1
  ),
  `one input, 10 replicates` = list(
    mean = function(x) 2 * exp(-30 * (x[, 1] - 0.25)^2) + sinpi(x[, 1]^2),
    sd = function(x) exp(sinpi(2 * x[, 1])) / 3,
    sites = c(100, 1),
    replicates = 10
  ),
  `two inputs, 3 replicates` = list(
    mean = function(x) sin(5 * x[, 1]) * x[, 2] + x[, 1],
    sd = function(x) 0.05 + 0.3 * x[, 1] * (1 + x[, 2]),
    sites = c(200, 2),
    replicates = 3
  )
)

for (name in names(jobs)) {
  job <- jobs[[name]]
  draw <- function(n, replicates) {
    x <- matrix(runif(n * job$sites[2]), n)[rep(seq_len(n), replicates), , drop = FALSE]
    data.frame(x = I(x), y = rnorm(nrow(x), job$mean(x), job$sd(x)))
  }
  plain <- function(data) data.frame(unclass(data$x), y = data$y) |> setNames(c(inputs, "y"))
  inputs <- paste0("x", seq_len(job$sites[2]))
  scores <- rowMeans(replicate(20, {
    train <- draw(job$sites[1], job$replicates)
    test <- draw(2000, 1)
    ours <- seconds(fit <- coregp(y ~ ., plain(train), noise = reformulate(inputs)))
    p <- predict(fit, plain(test))
    theirs <- peer(seconds(
      rival <- hetGP::mleHetGP(
        unclass(train$x),
        train$y,
        covtype = "Matern5_2",
        settings = list(trace = -1)
      )
    ))
    q <- peer(predict(rival, unclass(test$x)))
    c(
      ours = ours,
      theirs = theirs,
      score = mean(log_predictive_density(fit, plain(test))),
      their_score = peer(mean(dnorm(test$y, q$mean, sqrt(q$sd2 + q$nugs), log = TRUE))),
      tapply(p$lower < test$y & test$y < p$upper, ceiling(5 * test$x[, 1]), mean)
    )
  }))
  compare(
    name,
    scores[["ours"]],
    scores[["theirs"]],
    `log score` = scores[["score"]],
    `peer's` = scores[["their_score"]],
    coverage = toString(round(scores[-(1:4)], 3))
  )
}

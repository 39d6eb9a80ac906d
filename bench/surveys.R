# Species surveys: how often an abundance index covers the truth, and the speed of a Tweedie fit and
# of a community. The first argument is the number of simulated surveys of each kind.
source("bench/common.R")
n_surveys <- as.integer(c(commandArgs(TRUE), 50)[1])

cells <- expand.grid(x = 1:20 / 20, y = 1:20 / 20)
distance <- as.matrix(dist(cells))
lasting_root <- chol((1 + distance / 0.15) * exp(-distance / 0.15))
yearly_root <- chol(exp(-distance / 0.25))

# Six years of 70 hauls. The yearly fields have the correlation `carried` from one year to the next.
simulated_survey <- function(carried) {
  field <- function(root) c(crossprod(root, rnorm(nrow(root))))
  lasting <- field(lasting_root)
  step <- function(last, year) carried * last + sqrt(1 - carried^2) * field(yearly_root)
  yearly <- unlist(Reduce(step, 2:6, field(yearly_root), accumulate = TRUE))
  grid <- data.frame(cells, year = rep(1:6, each = nrow(cells)), area = 4, row.names = NULL)
  grid$mean <- exp(1 + lasting + 0.6 * yearly + rnorm(6, sd = 0.3)[grid$year])
  hauls <- grid[unlist(lapply(split(seq_len(nrow(grid)), grid$year), sample, 70)), ]
  hauls[1:2] <- hauls[1:2] + runif(2 * nrow(hauls), -0.005, 0.005)
  hauls$density <- mgcv::rTweedie(hauls$mean, 1.5, 3)
  list(hauls = hauls, grid = grid[-5], index = tapply(grid$mean * grid$area, grid$year, sum))
}

index_errors <- function(survey, likelihood) {
  fit <- coregp(density ~ x + y + year, survey$hauls, time = "year", likelihood = likelihood)
  index <- predict(
    fit,
    survey$grid,
    type = "expected",
    average_by = "year",
    total = TRUE,
    weights = "area"
  )
  plain <- tapply(survey$hauls$density, survey$hauls$year, mean) * 4 * nrow(cells)
  cbind(
    covered = index$lower <= survey$index & survey$index <= index$upper,
    error = log(index$mean / survey$index),
    plain_error = log(plain / survey$index)
  )
}

likelihoods <- list(Tweedie = tweedie_likelihood(), hurdle = hurdle_likelihood())
for (name in names(likelihoods)) {
  for (carried in c(0, 0.8)) {
    errors <- do.call(
      rbind,
      lapply(seq_len(n_surveys), function(seed) {
        set.seed(seed + 1000 * carried)
        index_errors(simulated_survey(carried), likelihoods[[name]])
      })
    )
    # A survey's years share their errors.
    by_survey <- colMeans(matrix(errors[, "covered"], ncol = n_surveys))
    report(
      sprintf("index, %s, years correlated by %.1f", name, carried),
      coverage = mean(errors[, "covered"]),
      its_standard_error = sd(by_survey) / sqrt(n_surveys),
      log_bias = mean(errors[, "error"]),
      log_rmse = sqrt(mean(errors[, "error"]^2)),
      log_rmse_of_plain_mean = sqrt(mean(errors[, "plain_error"]^2))
    )
  }
}

# tw() looks its functions up on the search path.
library(mgcv)
cod <- read.csv(file.path(Sys.getenv("COREGP_DATA"), "pcod.csv"))
trend <- ~ factor(year) + poly(log(depth), 2)
ours <- best_time(function() {
  coregp(density ~ x + y, cod, mean = trend, likelihood = tweedie_likelihood())
})
theirs <- best_time(function() {
  gam(update(trend, density ~ . + s(x, y, k = 80)), tw(), cod, method = "REML")
})
compare("cod, Tweedie, beside mgcv", ours, theirs)

# Three hauls hold 15% of the catch, so the mean of a held-out part says little. Here every haul is
# held out once.
set.seed(99)
fold <- sample(rep_len(1:5, nrow(cod)))
held_out <- function(name, predict_fold) {
  parts <- lapply(1:5, function(k) c(predict_fold(cod[fold != k, ], cod[fold == k, ])))
  predicted <- unsplit(parts, fold)
  report(
    paste("cod in five folds,", name),
    mean_over_observed = mean(predicted) / mean(cod$density),
    rmse = sqrt(mean((predicted - cod$density)^2))
  )
}
for (name in names(likelihoods)) {
  held_out(name, function(train, test) {
    fit <- coregp(density ~ x + y, train, mean = trend, likelihood = likelihoods[[name]])
    predict(fit, test)$mean
  })
}
held_out("mgcv", function(train, test) {
  fit <- gam(update(trend, density ~ . + s(x, y, k = 80)), tw(), train, method = "REML")
  predict(fit, test, type = "response")
})

mites <- new.env()
data(mite, mite.xy, mite.env, package = "vegan", envir = mites)
cores <- cbind(mites$mite.xy, water = mites$mite.env$WatrCont)
cores$counts <- as.matrix(mites$mite)
fitting <- seconds(
  fit <- coregp(counts ~ x + y, cores, mean = ~water, likelihood = negative_binomial_likelihood())
)
report("35 species at 70 sites", fit = fitting, summary = seconds(summary(fit)))

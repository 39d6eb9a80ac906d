# nolint start: object_usage_linter.
# Long data of some subjects, each seen a few times, with a factor `lab` that crosses them.
subject_data <- function(n_subjects, n_outputs, times, missing = 0.2) {
  visits <- c(1, sample(6, n_subjects - 1, TRUE))
  sites <- data.frame(id = rep(seq_len(n_subjects), visits), t = sample(times, sum(visits), TRUE))
  sites$lab <- sample(c("north", "south", "east"), nrow(sites), TRUE)
  sites$dose <- round(runif(nrow(sites)), 2)
  grid_data(sites, n_outputs, missing)
}
# nolint end

# Wide data from a shared curve, and a level, a slope and a wave for each subject.
simulated_subjects <- function(n_subjects, n_visits = 6) {
  id <- rep(seq_len(n_subjects), each = n_visits)
  t <- runif(length(id), 0, 10)
  own <- function(sd) rnorm(n_subjects, sd = sd)[id]
  departure <- own(1) + own(0.2) * (t - 5) + own(0.4) * sin(t / 2 + own(3))
  data.frame(
    id = sprintf("s%03d", id),
    t,
    truth = sin(t) + departure,
    a = sin(t) + departure + rnorm(length(id), sd = 0.2),
    b = 0.1 * t - departure + own(0.5) + rnorm(length(id), sd = 0.3)
  )
}

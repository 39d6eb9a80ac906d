# Averages and draws over more rows than are treated exactly.

field_data <- function(n, sd = 0.3) {
  data <- data.frame(a = runif(n), b = runif(n), z = rnorm(n))
  data$y <- exp(sin(5 * data$a) * cos(4 * data$b) + 0.2 * data$z + rnorm(n, sd = sd))
  data
}

square_cells <- function(side) {
  cells <- expand.grid(a = seq_len(side) / side, b = seq_len(side) / side)
  transform(cells, z = rnorm(side^2), all = 1)
}

exact_sd <- function(fit, cells, type) {
  rows <- with_replicates(new_query(fit, cells, NULL)$rows, fit$model, type == "response", TRUE)
  sqrt(mean(joint_covariance(fit, rows, type, fit$model$transforms)))
}

expect_average <- function(fit, cells, type, truth = fit) {
  average <- predict(fit, cells, type = type, average_by = "all")
  expect_close(average$mean, mean(predict(fit, cells, type = type)$mean))
  expect_close(average$sd, exact_sd(truth, cells, type), 0.02)
}

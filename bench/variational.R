# Variational inference: speed, and what it gains.
source("bench/common.R")

sines <- split(two_sines, ~split)
parts <- split(sines$train, ~output)
stacked <- gp_stack_outputs(lapply(parts, `[[`, "x"), lapply(parts, `[[`, "y"))
kernel <- icm(matern32_kernel(), coregionalization_kernel(2))
both <- switched_likelihood(gaussian_likelihood(), gaussian_likelihood())
ours <- best_time(function() {
  fit <<- gp_fit(stacked$x, stacked$y, kernel, both, inference = "variational")
})
compare("GPflow's example against its quoted time", ours, 8.4, elbo = sprintf("%.3f", logLik(fit)))

set.seed(6)
grid <- sines$train[c("x", "output")]
error <- function(data, likelihood) {
  fit <- plug_in_fit(y ~ x, data, "output", likelihood = likelihood)
  sqrt(mean(
    (predict(fit, grid, type = "latent")$mean - sin(6 * grid$x + 0.7 * (grid$output == "y2")))^2
  ))
}
ratios <- replicate(20, {
  dirty <- sines$train
  hit <- sample(150, 8)
  dirty$y[hit] <- dirty$y[hit] + sample(c(-1, 1), 8, TRUE) * runif(8, 1, 5)
  c(error(dirty, student_t_likelihood()), error(dirty, gaussian_likelihood()))
}) /
  error(sines$train, gaussian_likelihood())
report(
  "error with 5% outliers over that on clean data, 20 draws",
  median = median(ratios[1, ]),
  worst = max(ratios[1, ]),
  gaussian_median = median(ratios[2, ])
)

data(meuse, package = "sp")
mixed <- switched_likelihood(gaussian_likelihood(), bernoulli_likelihood())
fit <- plug_in_fit(cbind(log(zinc), lime) ~ x + y, meuse, likelihood = mixed)
for (by in c("value", "site")) {
  result <- cross_validate(fit, by, independent = TRUE)$scores
  report(
    paste("meuse NLPD by", by),
    zinc = result$nlpd[1],
    zinc_alone = result$nlpd_independent[1],
    lime = result$nlpd[2],
    lime_alone = result$nlpd_independent[2]
  )
}

set.seed(7)
x <- cbind(matrix(runif(2000), 1000), rep_len(1:3, 1000))
f <- draw_exact(
  icm(matern32_kernel(length_scale = 0.2), coregionalization_kernel(3, 1, c(1, 0.8, -1), 0.2), 2),
  x
)
gaussian <- f + rnorm(1000, sd = 0.3)
y <- cbind(gaussian, rpois(1000, exp(f)), runif(1000) < pnorm(f))[cbind(1:1000, x[, 3])]
kernel <- icm(matern32_kernel(length_scale = c(1, 1)), coregionalization_kernel(3), 2)
three <- switched_likelihood(
  gaussian_likelihood(),
  poisson_likelihood(),
  bernoulli_likelihood("probit")
)
ours <- best_time(function() fit <<- gp_fit(x, y, kernel, three))
report(
  "mixed fit, n = 1000",
  seconds = ours,
  `times a Gaussian fit` = ours / best_time(function() gp_fit(x, gaussian, kernel))
)
theirs <- peer(python("mixed", x, y, logLik(fit) - 0.1))
compare(
  "the same against GPyTorch, to within 0.1",
  ours,
  theirs[1],
  peer_shortfall = c(logLik(fit)) - theirs[2]
)

x <- cbind(rep(1:50000, 2), rep(1:2, each = 50000))
rate <- exp(1 + draw_field(x, coregionalization_kernel(2, 1, c(0.6, 0.5), 0.1), 100))
data <- data.frame(time = x[, 1], output = x[, 2])
for (family in c("poisson", "negative_binomial")) {
  data$y <- rnbinom(1e5, mu = rate, size = if (family == "poisson") 1e9 else 5)
  time <- seconds(
    fit <- plug_in_fit(y ~ time, data, "output", likelihood = get(paste0(family, "_likelihood"))())
  )
  report(paste("100,000 counts,", family), seconds = time, converged = fit$converged)
}

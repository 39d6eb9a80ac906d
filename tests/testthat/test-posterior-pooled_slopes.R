simulated_community <- function(slopes, n = 30) {
  sites <- data.frame(x = runif(n), y = runif(n), wet = rnorm(n))
  rate <- exp(outer(sites$wet, slopes) - 0.3)
  sites$counts <- matrix(rnbinom(length(rate), 2, mu = rate), n)
  colnames(sites$counts) <- paste0("s", seq_along(slopes))
  sites
}

community_slopes <- function(sites, mean = ~wet) {
  fit <- coregp(counts ~ x + y, sites, mean = mean, likelihood = negative_binomial_likelihood())
  unname(coef(fit)[grepl("wet", names(coef(fit)))])
}

test_that("alike species borrow each other's slopes", {
  withr::local_seed(1)
  slopes <- rnorm(14, 0.6, 0.1)
  sites <- simulated_community(slopes)
  apart <- apply(sites$counts, 2, function(n) coef(glm(n ~ sites$wet, poisson()))[[2]])
  expect_lt(mean((community_slopes(sites) - slopes)^2), mean((apart - slopes)^2) / 2)
})

test_that("unlike species keep their own slopes, in any units and any order of the rows", {
  withr::local_seed(2)
  slopes <- rep(c(-1.2, 1.2), 6)
  sites <- simulated_community(slopes, 50)
  pooled <- community_slopes(sites)
  expect_equal(unname(coef(lm(pooled ~ slopes))[2]), 1, tolerance = 0.15)
  moved <- sites[order(sites$wet), ]
  moved$wet <- 500 - 100 * moved$wet
  expect_equal(-100 * community_slopes(moved), pooled, tolerance = 0.01)
})

test_that("the common normal takes the errors out of the estimates' spread", {
  withr::local_seed(3)
  variances <- rep(c(0.01, 4), 1000)
  common <- common_normal(rnorm(2000, 2, sqrt(0.09 + variances)), variances)
  expect_equal(common, list(mean = 2, variance = 0.09), tolerance = 0.1)
})

test_that("a community with no slope, or with a species never seen, still fits", {
  withr::local_seed(4)
  sites <- simulated_community(rep(0.5, 10))
  expect_length(community_slopes(sites, ~1), 0)
  sites$counts[, 1] <- 0
  expect_equal(community_slopes(sites)[1], 0.5, tolerance = 0.5)
})

test_that("a species counted over a narrow range of a covariate borrows the same slope", {
  withr::local_seed(5)
  sites <- simulated_community(rep(0.6, 12), 60)
  sites$counts[rank(abs(sites$wet)) > 10, 1] <- NA
  expect_equal(community_slopes(sites)[1], 0.6, tolerance = 0.3)
})

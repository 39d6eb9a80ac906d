# The reference is the dense solver on all the values.
unpooled <- function(code) {
  set_share <- function(share) {
    utils::assignInNamespace("least_pooled_share", share, "coregp")
    forget_engine()
  }
  usual <- asNamespace("coregp")$least_pooled_share
  withr::defer(set_share(usual))
  set_share(2)
  code
}

# Long data, in which the sites have these numbers of samples.
replicated <- function(sites, counts, n_outputs, missing = 0) {
  grid_data(sites[rep(seq_len(nrow(sites)), counts), , drop = FALSE], n_outputs, missing)
}

dense_flops <- function(fit) {
  call_engine(fit, cpp_solver_costs)$dense$flops
}

all_results <- function(fit, new) {
  c(contract_results(fit, new), list(fitted = fitted(fit), residuals = residuals(fit)))
}

expect_pooled <- function(case, solver, tolerance = 1e-7) {
  whole <- unpooled(contract_fit(case)$fit)
  expected <- unpooled(all_results(whole, case$new))
  pooled <- update(whole, solver = solver, control = coregp_control(neighbours = nobs(whole)))
  testthat::expect_lt(dense_flops(pooled), unpooled(dense_flops(whole)) / 2)
  actual <- all_results(pooled, case$new)
  for (name in names(expected)) {
    testthat::expect_lte(
      max(abs(unlist(actual[[name]]) - unlist(expected[[name]]))),
      tolerance * max(abs(unlist(expected[[name]]))),
      label = paste(solver, name)
    )
  }
  draws <- as.matrix(simulate(pooled, 2000, seed = 1, newdata = case$new))
  sd <- sqrt(diag(expected$covariance))
  expect_close(stats::cov(t(draws)) / outer(sd, sd), expected$covariance / outer(sd, sd), 0.16)
}

with_nugget <- list(matern32_kernel(), white_noise_kernel())

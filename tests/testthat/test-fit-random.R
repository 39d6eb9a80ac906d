test_that("random problems give finite fits that converge or say why not", {
  withr::local_preserve_seed()
  results <- lapply(1:40, function(seed) random_fit(random_problem(seed)))
  for (seed in 1:40) {
    expect_true(results[[seed]]$is_sound, label = paste("seed", seed))
  }
  expect_gte(mean(vapply(results, function(result) result$fit$converged, NA)), 0.9)
})

test_that("so do default calls on every kind of data", {
  withr::local_preserve_seed()
  for (seed in seq_along(call_kinds)) {
    result <- random_call(seed)
    expect_true(result$is_sound, label = result$kind)
  }
})

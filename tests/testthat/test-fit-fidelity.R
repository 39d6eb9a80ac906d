fidelity_gain <- function(cheap, costly, x, is_costly, new) {
  data <- data.frame(x, low = cheap(x), high = ifelse(is_costly, costly(x), NA))
  exact <- gaussian_likelihood(0)
  both <- plug_in_fit(
    cbind(high, low) ~ .,
    data,
    kernel = rbf_kernel(),
    likelihood = exact,
    fidelity = c("low", "high")
  )
  alone <- plug_in_fit(high ~ . - low, data, kernel = rbf_kernel(), likelihood = exact)
  error <- function(fit) sqrt(mean((predict(fit, new, "high")$mean - costly(new))^2))
  list(fit = both, ratio = error(alone) / error(both))
}

test_that("cheap runs sharpen costly ones on Forrester's function", {
  costly <- function(d) (6 * d$x - 2)^2 * sin(12 * d$x - 4)
  cheap <- function(d) costly(d) / 2 + 10 * (d$x - 0.5) - 5
  result <- fidelity_gain(
    cheap,
    costly,
    data.frame(x = 0:10 / 10),
    0:10 %in% c(0, 4, 6, 10),
    data.frame(x = 0:100 / 100)
  )
  expect_gt(result$ratio, 3)
  values <- coef(result$fit)
  expect_identical(unname(values[grep("kappa|noise|term2.W\\[low", names(values))]), numeric(7))
  expect_close(values[["term1.W[high,1]"]] / values[["term1.W[low,1]"]], 2, 0.05)
})

test_that("cheap runs sharpen costly ones on the borehole function", {
  withr::local_seed(2)
  ranges <- list(
    rw = c(0.05, 0.15),
    r = c(100, 50000),
    tu = c(63070, 115600),
    hu = c(990, 1110),
    tl = c(63.1, 116),
    hl = c(700, 820),
    l = c(1120, 1680),
    kw = c(9855, 12045)
  )
  design <- function(n) {
    as.data.frame(lapply(ranges, function(ends) ends[1] + diff(ends) * (sample(n) - runif(n)) / n))
  }
  flow <- function(a, b) {
    function(d) {
      a *
        d$tu *
        (d$hu - d$hl) /
        (log(d$r / d$rw) * (b + d$tu / d$tl) + 2 * d$l * d$tu / (d$rw^2 * d$kw))
    }
  }
  expect_gt(
    fidelity_gain(flow(5, 1.5), flow(2 * pi, 1), design(60), 1:60 <= 10, design(200))$ratio,
    3
  )
})

test_that("three fidelities make a triangle", {
  withr::local_seed(3)
  data <- data.frame(x = runif(40))
  data <- transform(
    data,
    a = sin(8 * x) + rnorm(40, sd = 0.05),
    b = 2 * sin(8 * x) + x^2 + rnorm(40, sd = 0.05)
  )
  data$c <- data$b + cos(3 * data$x) + rnorm(40, sd = 0.05)
  fit <- plug_in_fit(cbind(c, a, b) ~ x, data, fidelity = c("a", "b", "c"))
  is_active <- vapply(
    coregionalization_matrix(fit),
    function(b) diag(b)[c("a", "b", "c")] > 0,
    logical(3)
  )
  expect_identical(unname(is_active), lower.tri(diag(3), diag = TRUE))
  expect_refusal(update(fit, fidelity = c("a", "b")), "each")
})

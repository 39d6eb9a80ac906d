# Models and data that several test files use.

# Those that take a series on one input.
all_solvers <- c("dense", "kronecker", "state_space", "vecchia")

# coregp() with one term and no priors: for tests of the algebra, which need exact values.
plug_in_fit <- function(
  formula,
  data,
  output = NULL,
  kernel = matern32_kernel(),
  ...,
  method = "REML",
  nugget = FALSE
) {
  coregp(formula, data, output, kernel, ..., method = method, nugget = nugget)
}

icm <- function(input, between, columns = 1) {
  select_dimensions(input, columns) * select_dimensions(between, max(columns) + 1)
}

random_between <- function(n_outputs, rank = sample(n_outputs, 1)) {
  coregionalization_kernel(n_outputs, rank, rnorm(n_outputs * rank), runif(n_outputs, 0.05, 0.5))
}

# By Cholesky, since the signs of eigenvectors differ from one LAPACK to another.
draw_from <- function(covariance) {
  diag(covariance) <- diag(covariance) * (1 + 1e-10)
  c(rnorm(nrow(covariance)) %*% chol(covariance))
}

sines <- function(part = "train") coregp::two_sines[coregp::two_sines$split == part, ]

stacked_sines <- function() {
  parts <- split(sines(), ~output)
  gp_stack_outputs(lapply(parts, `[[`, "x"), lapply(parts, `[[`, "y"))
}

air <- function() {
  data <- datasets::airquality
  data$day <- seq_len(nrow(data))
  data
}

# Model F: three observations of two outputs, with every parameter given.
f_kernel <- function() icm(rbf_kernel(), coregionalization_kernel(2, 1, c(1, 0.5), c(0.1, 0.2)))
f_x <- cbind(c(0, 1, 0), c(1, 1, 2))
f_y <- c(1, 2, 0.5)
f_long <- data.frame(x = c(0, 1, 0), output = c("y1", "y1", "y2"), y = f_y)
f_start <- c(
  "term1.length_scale[x]" = 1,
  "term1.W[y1,1]" = 1,
  "term1.W[y2,1]" = 0.5,
  "term1.kappa[y1]" = 0.1,
  "term1.kappa[y2]" = 0.2,
  "noise[y1]" = 0.01,
  "noise[y2]" = 0.04
)

f_matrix_fit <- function(x = f_x, y = f_y, ...) {
  gp_fit(x, y, f_kernel(), gaussian_likelihood(c(0.01, 0.04)), optimize = FALSE, ...)
}

f_frame_fit <- function(data = f_long, formula = y ~ x, output = "output", ...) {
  plug_in_fit(
    formula,
    data,
    output,
    rbf_kernel(),
    1,
    mean = ~0,
    start = f_start,
    optimize = FALSE,
    ...
  )
}

# A fit's parameters in a model of the same form.
refit_at <- function(fit, ...) update(fit, start = fit, optimize = FALSE, ...)

reference_cases <- function(name) {
  testthat::skip_if_not_installed("jsonlite")
  jsonlite::read_json(testthat::test_path("fixtures", name), TRUE, simplifyDataFrame = FALSE)
}

reference_kernel <- function(case) {
  sum_kernel(lapply(case$terms, function(term) {
    input <- get(paste0(term$kernel, "_kernel"))(length_scale = term$length_scale)
    between <- coregionalization_kernel(case$n_outputs, term$rank, term$W, term$kappa)
    icm(input, between, seq_len(ncol(case$x) - 1))
  }))
}

reference_fit <- function(case, likelihood, solver) {
  gp_fit(case$x, case$y, reference_kernel(case), likelihood, optimize = FALSE, solver = solver)
}

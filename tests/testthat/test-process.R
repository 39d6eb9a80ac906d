# Saved fits, damaged fits, forks, workers and interrupts.

in_new_process <- function(code) {
  testthat::skip_on_cran()
  script <- withr::local_tempfile(fileext = ".R")
  writeLines(
    c(sprintf(".libPaths(%s)", deparse1(.libPaths())), "library(coregp)", deparse(code)),
    script
  )
  system2(
    file.path(R.home("bin"), "Rscript"),
    c("--vanilla", shQuote(script)),
    stdout = TRUE,
    stderr = TRUE,
    timeout = 120
  )
}

test_that("a saved fit gives the same numbers in a new process", {
  results <- function(fit) {
    list(
      predict(fit),
      logLik(fit),
      vcov(fit),
      simulate(fit, seed = 1)$sim_1,
      cross_validate(fit)$scores,
      coef(update(fit, start = fit, optimize = FALSE))
    )
  }
  environment(results) <- globalenv()
  degree <- 2
  fits <- lapply(all_solvers, function(solver) {
    plug_in_fit(
      cbind(log(Ozone), Temp) ~ day,
      air()[1:50, ],
      mean = ~ poly(Wind, degree),
      solver = solver
    )
  })
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(list(fits, results), path)
  in_new_process(bquote(saveRDS(with(list(x = readRDS(.(path))), lapply(x[[1]], x[[2]])), .(path))))
  expect_equal(readRDS(path), lapply(fits, results), tolerance = 1e-8)
})

test_that("a fit holds its data and nothing else", {
  make <- function() {
    bystander <- runif(1e6)
    plug_in_fit(y ~ x, sines(), "output", mean = ~x)
  }
  expect_lt(length(serialize(make(), NULL)), 1e5)
})

test_that("random damage is refused or does no harm, unless it leaves another valid number", {
  withr::local_seed(1)
  paths <- function(x, path = NULL) {
    below <- if (is.list(x) && !is.data.frame(x)) {
      Map(function(part, i) paths(part, c(path, i)), unclass(x), seq_along(x))
    }
    c(if (length(path) > 0) list(path), unlist(unname(below), recursive = FALSE))
  }
  damage <- list(
    function(x) NULL,
    function(x) x[-1],
    function(x) c(x, x),
    function(x) "text",
    function(x) NA,
    function(x) -x,
    function(x) x * 1000L,
    function(x) x * NaN,
    function(x) x * 0L,
    function(x) .Machine$integer.max
  )
  for (case in readRDS(test_path("fixtures", "format-1.rds"))$fits) {
    intact <- predict(case$fit)
    places <- paths(case$fit[seq_len(match("state", names(case$fit)))])
    for (path in sample(places, 60)) {
      fit <- case$fit
      old <- fit[[path]]
      new <- tryCatch(suppressWarnings(sample(damage, 1)[[1]](old)), error = function(error) NULL)
      fit[[path]] <- new
      result <- tryCatch(
        suppressWarnings({
          cross_validate(fit)
          predict(fit)
        }),
        coregp_error = function(error) intact
      )
      # Other numbers in place of a fit's own make another fit, which nothing can tell from it.
      if (is.double(old) && is.numeric(new) && length(new) == length(old) && !anyNA(new)) {
        expect_true(is.double(result$mean) && !any(result$sd < 0, na.rm = TRUE))
      } else {
        expect_equal(result, intact)
      }
    }
    expect_identical(predict(case$fit), intact)
  }
})

test_that("a damaged part is refused by name", {
  fit <- plug_in_fit(y ~ x, sines(), "output", matern32_kernel(), optimize = FALSE)
  refuses <- function(path, damage, part) {
    fit[[path]] <- damage(fit[[path]])
    expect_refusal(predict(fit, data.frame(x = 0.5)), part)
  }
  short <- function(x) x[-1]
  refuses("model", function(x) NULL, "parts of it are missing")
  refuses("solver", toupper, "parts of it are missing")
  for (name in c("threads", "starts", "neighbours", "evaluations")) {
    refuses(c("control", name), function(x) NA, "settings")
  }
  refuses(c("model", "y"), short, "parts of it are missing")
  refuses("outputs", rev, "parts of it are missing")
  refuses(c("model", "observations", "x"), function(x) replace(x, 1, NaN), "data")
  refuses(c("model", "observations", "x"), function(x) x * 3, "output index is out of range")
  refuses(c("model", "trend", "design"), function(x) x[-1, , drop = FALSE], "trend")
  refuses(c("model", "trend", "offset"), short, "length")
  refuses(c("model", "trend", "prior_precision"), function(x) c(x, 0), "model")
  refuses(c("model", "output_column"), function(x) 9L, "index")
  refuses("neighbours", function(x) 0L, "number of neighbours")
  refuses(c("state", "jitter_share"), function(x) c(x, x), "length")
  refuses(c("state", "jitter_share"), function(x) -2, "not positive definite")
  refuses(c("state", "adapted_at"), function(x) 1, "length")
  kernel <- f_kernel()
  kernel$parts[[2]]$parts[[1]]$values$kappa <- 1
  expect_refusal(evaluate_kernel(kernel, f_x), "damaged")
})

test_that("a failure in a worker thread is an R error", {
  x <- matrix(rep(1, 2000))
  kernel <- list(spec = kernel_spec(coregionalization_kernel(2), x), values = c(0, 0, 1, 1))
  settings <- core_settings(coregp_control(threads = 2))
  expect_refusal(in_core(cpp_kernel_matrix(kernel, x, x + 5, settings)), "out of range")
  expect_identical(unique(c(in_core(cpp_kernel_matrix(kernel, x, x, settings)))), 1)
})

test_that("forking after a threaded fit does not deadlock", {
  skip_on_os("windows")
  output <- in_new_process(quote({
    work <- function(i) {
      c(logLik(gp_fit(cbind(1:600, 600:1), sin(1:600), rbf_kernel(), optimize = FALSE)))
    }
    cat(isTRUE(all.equal(rep(work(), 2), unlist(parallel::mclapply(1:2, work, mc.cores = 2)))))
  }))
  expect_identical(output, "TRUE")
})

test_that("an interrupt ends a long fit, and the session goes on", {
  skip_on_os("windows")
  output <- in_new_process(quote({
    x <- matrix(runif(8000), 4000)
    control <- coregp_control(starts = 1000)
    system(sprintf("(sleep 1; kill -INT %d)", Sys.getpid()), wait = FALSE)
    cat(tryCatch(
      suppressMessages(gp_fit(x, rnorm(4000), matern32_kernel(), control = control)),
      interrupt = function(condition) "stopped"
    ))
    cat(nobs(gp_fit(1:5, c(1, 3, 2, 5, 4), rbf_kernel())))
  }))
  expect_identical(paste(output, collapse = ""), "stopped5")
})

test_that("results do not depend on the plan", {
  skip_on_cran()
  fit <- plug_in_fit(cbind(log(Ozone), Temp) ~ day, air())
  results <- function() {
    list(
      cross_validate(fit, folds = air()$Month, refit = TRUE)$predictions,
      predict(fit, data.frame(day = seq(1, 153, length.out = 60000))),
      auto_coregp(y ~ x, sines(), "output", delay = FALSE, trace = FALSE)$search$score
    )
  }
  expected <- results()
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous))
  expect_equal(results(), expected, tolerance = 1e-6)
  probe <- function(task, fit) c(Sys.getpid(), fit$control$threads)
  environment(probe) <- globalenv()
  seen <- do.call(
    rbind,
    map_tasks(2, identity, probe, list(control = coregp_control(threads = 2)), name = "")
  )
  expect_length(setdiff(seen[, 1], Sys.getpid()), 2)
  expect_identical(seen[, 2], c(1L, 1L))
})

test_that("R's time limit is an error, as it is elsewhere", {
  output <- in_new_process(quote({
    x <- matrix(runif(3000), 1500)
    control <- coregp_control(starts = 40)
    # R's compiler would swallow the error if the limit fell while it was at work.
    invisible(compiler::enableJIT(0))
    limited <- function() {
      setTimeLimit(elapsed = 0.7, transient = TRUE)
      gp_fit(x, rnorm(1500), matern32_kernel(), control = control)
    }
    cat(tryCatch(limited(), error = function(e) "error", interrupt = function(e) "interrupt"))
    cat(nobs(gp_fit(1:5, c(1, 3, 2, 5, 4), rbf_kernel())))
  }))
  expect_identical(paste(output, collapse = ""), "error5")
})

test_that("the default number of threads is what the process is allowed", {
  withr::local_options(coregp.threads = NULL)
  threads <- function(...) coregp_backend()$threads
  expect_equal(threads(), min(parallelly::availableCores()[[1]], 16))
  expect_equal(withr::with_options(list(mc.cores = 1), threads()), 1)
  expect_equal(withr::with_envvar(c(SLURM_CPUS_PER_TASK = "1"), threads()), 1)
  skip_on_os("windows")
  expect_equal(unlist(parallel::mclapply(1:2, threads, mc.cores = 2)), c(1, 1))
})

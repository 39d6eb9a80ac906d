# Runs R CMD check --as-cran, with the tests, and builds the vignettes. Any error, warning or note
# fails it. It needs only R and a compiler, and says what it skipped for want of more.
#
#   Rscript tools/check.R             from the package's root
#   Rscript tools/check.R --skipped   after that, only the parts that a bare machine skips
source("tools/dependencies.R")
package <- read.dcf("DESCRIPTION", "Package")[[1]]
root <- normalizePath(".")
work <- file.path(dirname(tempdir()), paste0(package, "-check"))
results <- file.path(work, paste0(package, ".Rcheck"))

Sys.setenv(
  NOT_CRAN = "true",
  `_R_CHECK_FORCE_SUGGESTS_` = "false",
  # No look-ups on the network.
  `_R_CHECK_CRAN_INCOMING_` = "false",
  `_R_CHECK_CRAN_INCOMING_REMOTE_` = "false",
  `_R_CHECK_SYSTEM_CLOCK_` = "false",
  # The flags that R itself was built with are not the package's choice.
  `_R_CHECK_COMPILATION_FLAGS_KNOWN_` = system2(
    file.path(R.home("bin"), "R"),
    c("CMD", "config", "CXX17FLAGS"),
    stdout = TRUE
  ),
  # The installed size is then the code's, not that of R's debugging symbols.
  `_R_SHLIB_STRIP_` = "true",
  R_STRIP_SHARED_LIB = "strip -S"
)

# Building the vignettes into the tarball would compile the package a second time.
check_package <- function() {
  unlink(work, recursive = TRUE)
  dir.create(work)
  setwd(work)
  # R asks CRAN whether a suggested package that is absent has been orphaned. This answers offline.
  dir.create("web/packages", recursive = TRUE)
  saveRDS(data.frame(Package = character(), Maintainer = character()), "web/packages/packages.rds")
  Sys.setenv(R_CRAN_WEB = paste0("file://", work))
  run_r("build", "--no-build-vignettes", shQuote(root))
  on.exit(print_tally())
  run_r("check", "--as-cran", "--no-manual", "--ignore-vignettes", Sys.glob("*.tar.gz"))
  found <- tools::check_packages_in_dir_details(logs = file.path(results, "00check.log"))
  is_problem <- found$Status %in% c("NOTE", "WARNING", "ERROR", "FAILURE")
  is_excused <- found$Status == "NOTE" & grepl(machine_note, gsub("\\s+", " ", found$Output))
  if (any(is_problem & !is_excused)) {
    stop("Not OK: ", toString(found$Check[is_problem & !is_excused]), "; see ", work, call. = FALSE)
  }
}

# A note is the machine's fault only if this is the whole of it.
machine_note <- paste0(
  "^(Packages? (suggested but not available for checking|unavailable to check Rd xrefs):",
  "( \\S[[:alnum:].]+\\S,?)+",
  "|Files .README.md. or .NEWS.md. cannot be checked without .pandoc. being installed.)$"
)

print_tally <- function() {
  for (path in Sys.glob(file.path(results, "tests", "testthat.Rout*"))) {
    for (tally in utils::tail(grep("^\\[ FAIL", readLines(path), value = TRUE), 1)) {
      counts <- as.integer(regmatches(tally, gregexpr("[0-9]+", tally))[[1]])
      cat(sprintf("%d passed, %d failed, %d skipped\n", counts[4], counts[1], counts[3]))
    }
  }
}

build_vignettes <- function() {
  file.copy(file.path(root, "vignettes"), work, recursive = TRUE)
  for (path in Sys.glob(file.path(work, "vignettes", "*.Rmd"))) {
    cat("Building", basename(path), "\n")
    rmarkdown::render(path, envir = new.env(parent = globalenv()), quiet = TRUE)
  }
}

mentions_optional <- function(code) {
  any(grepl(paste0('"(', paste(system_bound, collapse = "|"), ')"'), code))
}

run_optional_tests <- function() {
  folder <- file.path(results, "tests", "testthat")
  for (path in Sys.glob(file.path(folder, "test-*.R"))) {
    is_wanted <- function(x) !identical(x[[1]], quote(test_that)) || mentions_optional(deparse(x))
    if (mentions_optional(readLines(path))) {
      writeLines(unlist(lapply(Filter(is_wanted, parse(path)), deparse)), path)
    } else {
      unlink(path)
    }
  }
  testthat::test_dir(folder, package = package, load_package = "installed", reporter = "check")
}

run_optional_examples <- function() {
  library(package, character.only = TRUE)
  for (path in Sys.glob(file.path(root, "man", "*.Rd"))) {
    code <- utils::capture.output(tools::Rd2ex(path))
    if (mentions_optional(code)) eval(parse(text = code), new.env(parent = globalenv()))
  }
}

if (identical(commandArgs(TRUE), "--skipped")) {
  setwd(work)
  .libPaths(c(results, .libPaths()))
  run_optional_tests()
  run_optional_examples()
  build_vignettes()
} else {
  has_pandoc <- nzchar(Sys.which("pandoc")) || nzchar(Sys.getenv("RSTUDIO_PANDOC"))
  needed <- described_packages(c("Imports", "LinkingTo", "Suggests"))
  require_packages(needed[!names(needed) %in% c(system_bound, if (!has_pandoc) "rmarkdown")])
  check_package()
  .libPaths(c(results, .libPaths()))
  if (has_pandoc) {
    build_vignettes()
  } else {
    cat("Skipped, without pandoc: the vignettes.\n")
  }
  for (name in Filter(function(name) !nzchar(system.file(package = name)), system_bound)) {
    cat("Skipped, without the ", name, " package: the tests and examples that use it.\n", sep = "")
  }
}
cat("The check passed.\n")

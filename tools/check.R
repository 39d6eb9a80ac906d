# Builds the package and runs R CMD check --as-cran, which runs the tests. It fails on any error,
# warning or note. Run it from the package's root: Rscript tools/check.R
source("tools/dependencies.R")
# These need system libraries or pandoc. The tests and vignettes that use them are skipped without.
optional <- c("gstat", "sf", "units")
needed <- described_packages(c("Imports", "LinkingTo", "Suggests"))
require_packages(needed[!names(needed) %in% optional])
lacking <- Filter(function(name) !nzchar(system.file(package = name)), optional)

Sys.setenv(
  NOT_CRAN = "true",
  `_R_CHECK_FORCE_SUGGESTS_` = "false",
  # No look-ups on the network.
  `_R_CHECK_CRAN_INCOMING_` = "false",
  `_R_CHECK_CRAN_INCOMING_REMOTE_` = "false",
  `_R_CHECK_SYSTEM_CLOCK_` = "false",
  # The installed size is then the code's, not that of R's debugging symbols.
  `_R_SHLIB_STRIP_` = "true",
  R_STRIP_SHARED_LIB = "strip -S"
)
source <- normalizePath(".")
work <- file.path(dirname(tempdir()), "coregp-check")
unlink(work, recursive = TRUE)
dir.create(work)
setwd(work)
run_r("build", shQuote(source))
passed <- !inherits(
  try(run_r("check", "--as-cran", "--no-manual", list.files(pattern = "tar.gz$"))),
  "try-error"
)

for (path in Sys.glob("coregp.Rcheck/tests/testthat.Rout*")) {
  tally <- utils::tail(grep("^\\[ FAIL", readLines(path), value = TRUE), 1)
  counts <- as.integer(regmatches(tally, gregexpr("[0-9]+", tally))[[1]])
  cat(sprintf("%d passed, %d failed, %d skipped\n", counts[4], counts[1], counts[3]))
}

# What the machine lacks is not the package's fault.
log <- readLines("coregp.Rcheck/00check.log")
items <- split(log, cumsum(startsWith(log, "*")))
problems <- Filter(
  function(item) any(grepl("(NOTE|WARNING|ERROR)$", item)) && !any(startsWith(item, "Status")),
  items
)
is_ours <- function(item) {
  !any(grepl("suggested but not available|qpdf|pandoc|verify current time", item))
}
if (length(lacking) > 0) {
  cat("Not installed, so their tests were skipped:", lacking, "\n")
}
if (!passed || any(vapply(problems, is_ours, NA))) {
  stop("The check found problems; see ", work, call. = FALSE)
}

# Installs the R packages that a job lacks. Sourced by the other scripts here.

# Suggested packages that need system libraries. They are used if present, and never installed.
system_bound <- c("gstat", "sf", "stars", "terra", "units")

described_packages <- function(fields) {
  entries <- unlist(strsplit(stats::na.omit(c(read.dcf("DESCRIPTION", fields))), ","))
  least <- ifelse(grepl(">=", entries), gsub(".*>=|[) \n]", "", entries), "0.0")
  stats::setNames(least, trimws(sub("\\(.*", "", entries)))
}

# `least` holds a minimum version for each package, by name.
install_missing <- function(least) {
  is_present <- function(name) {
    nzchar(system.file(package = name)) && utils::packageVersion(name) >= least[[name]]
  }
  wanted <- Filter(Negate(is_present), names(least))
  if (length(wanted) > 0) {
    repos <- getOption("repos")
    repos[repos == "@CRAN@"] <- "https://cloud.r-project.org"
    # The fs package, which testthat and rmarkdown need, would otherwise want a system library.
    Sys.setenv(USE_BUNDLED_LIBUV = "1")
    utils::install.packages(wanted, repos = repos, Ncpus = parallel::detectCores())
  }
  Filter(Negate(is_present), wanted)
}

require_packages <- function(least) {
  failed <- install_missing(least)
  if (length(failed) > 0) stop("Could not install ", toString(failed), ".", call. = FALSE)
}

# Without rights to R's own library, packages go to the user's.
if (file.access(.libPaths()[1], 2) != 0) {
  dir.create(Sys.getenv("R_LIBS_USER"), recursive = TRUE, showWarnings = FALSE)
  .libPaths(Sys.getenv("R_LIBS_USER"))
}

run_r <- function(...) {
  Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  if (!nzchar(Sys.getenv("MAKEFLAGS"))) {
    Sys.setenv(MAKEFLAGS = paste0("-j", parallel::detectCores()))
  }
  if (system2(file.path(R.home("bin"), "R"), c("CMD", ...)) != 0) {
    stop("R CMD ", ..1, " failed.", call. = FALSE)
  }
}

# How many threads to use when the user has not said.

# What tells parallelly::availableCores() of a limit, and may change within a session.
core_limit_variables <- c(
  "BIOCPARALLEL_WORKER_NUMBER",
  "LSB_DJOB_NUMPROC",
  "NCPUS",
  "NSLOTS",
  "OMP_NUM_THREADS",
  "OMP_THREAD_LIMIT",
  "PBS_NUM_PPN",
  "SLURM_CPUS_ON_NODE",
  "SLURM_CPUS_PER_TASK",
  "_R_CHECK_LIMIT_CORES_"
)

known_cores <- new.env(parent = emptyenv())

# The cores that this process is allowed, by a scheduler, a container or `mc.cores`. Asking takes
# milliseconds, so the answer is kept. A forked worker shares its cores with its siblings.
default_threads <- function() {
  key <- list(Sys.getpid(), getOption("mc.cores"), Sys.getenv(core_limit_variables, names = FALSE))
  if (!identical(known_cores$key, key)) {
    known_cores$count <- if (parallelly::isForkedChild()) 1L else parallelly::availableCores()
    known_cores$key <- key
  }
  min(as.integer(known_cores$count), 16L)
}

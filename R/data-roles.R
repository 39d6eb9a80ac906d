# What each column of a model's x stands for. `model$roles` holds one of these for each:
#   space      it says where a value was measured
#   time       a date, a time, a duration, the time of a `ts`, or the input that `time` names
#   other      a number beside coordinates, such as a depth
#   level      the number of a factor's level
#   group      the code of a subject or other group; see data-groups.R
#   slope      what a group's random slope multiplies
#   output     the output's index
#   replicate  the number of the sample at its inputs; see data-replicates.R
input_roles <- c("space", "time", "other", "level", "group")

role_columns <- function(model, roles) which(model$roles %in% roles)

input_columns <- function(model) role_columns(model, input_roles)

# Those along which there are distances.
metric_columns <- function(model) role_columns(model, c("space", "time", "other"))

# The names of the inputs that are times: the one that the user's `time` names, or else those that
# are so by their class.
time_inputs <- function(axes, time, data) {
  kinds <- axis_field(axes, "kind")
  names <- axis_field(axes, "name")
  if (is.null(time)) {
    is_of_ts <- names == "time" & !is.null(attr(data, "ts_frequency"))
    return(names[kinds %in% c("date", "time", "duration") | is_of_ts])
  }
  if (!rlang::is_string(time)) {
    fail("`time` must be the name of an input, not %s.", described(time))
  }
  names <- names[!kinds %in% c("plane", "sphere", "factor")]
  names[match_names(time, names, "input", "time")]
}

# The axes that have a role.
axes_with <- function(axes, role) Filter(function(axis) role %in% axis$roles, axes)

# Gives each axis the `roles` of its columns. `time` names the inputs that are times.
# Without coordinates, all other numbers together say where a value was measured.
with_roles <- function(axes, time = time_inputs(axes, NULL, NULL)) {
  kinds <- axis_field(axes, "kind")
  names <- axis_field(axes, "name")
  is_time <- names %in% time
  is_coordinate <- kinds %in% c("plane", "sphere")
  if (!any(is_coordinate)) {
    is_number <- !is_time & kinds != "factor"
    is_coordinate[coordinate_pair(replace(names, !is_number, "")) %||% is_number] <- TRUE
  }
  roles <- ifelse(is_time, "time", ifelse(is_coordinate, "space", "other"))
  roles[kinds == "factor"] <- "level"
  Map(
    function(axis, role) {
      axis$roles <- rep(role, axis$width)
      # The third coordinate of planar points is a height.
      axis$roles[axis$kind == "plane" & seq_len(axis$width) > 2] <- "other"
      axis
    },
    axes,
    roles
  )
}

axis_field <- function(axes, field) vapply(axes, function(axis) axis[[field]], "")

axis_widths <- function(axes) vapply(axes, function(axis) axis$width, 1L)

# The usual names of the two horizontal coordinates.
coordinate_names <- list(
  degrees = c("lon|long|lng|longitude", "lat|latitude"),
  compass = c("e|east|easting", "n|north|northing"),
  letters = c("x|xloc|xcoord", "y|yloc|ycoord")
)

# The positions of the two `names` that a pair of `patterns` fits, such as "utm_x" and "utm_y"; or
# NULL.
coordinate_pair <- function(names, patterns = coordinate_names) {
  if (length(names) < 2) {
    return(NULL)
  }
  words <- as_words(names)
  for (pair in patterns) {
    found <- lapply(pair, function(word) which(has_word(words, word)))
    if (all(lengths(found) == 1) && found[[1]] != found[[2]]) {
      return(unlist(found))
    }
  }
  NULL
}

as_words <- function(names) tolower(gsub("([a-z])([A-Z])", "\\1_\\2", trimmed(names)))

# Whether each name, from as_words(), holds a word that matches `pattern`, as "site_lat" and
# "siteLat" do "lat".
has_word <- function(words, pattern) {
  grepl(sprintf("(^|[^a-z0-9])(%s)($|[^a-z0-9])", pattern), words)
}

# For each observation, the number of its distinct row among some `columns` of x.
distinct_inputs <- function(model, columns) {
  if (length(columns) == 0) {
    return(rep(1L, length(model$y)))
  }
  site_index(model$observations$x[, columns, drop = FALSE])
}

# Each observation's point in the space of all the inputs, whatever its output or replicate.
observation_sites <- function(model) distinct_inputs(model, input_columns(model))

# The columns that say where a value was measured, whatever its time or depth. A series at one place
# has only its times.
place_columns <- function(model) {
  columns <- role_columns(model, "space")
  is_one_place <- never_varies(model$observations$x[, columns, drop = FALSE])
  if (is_one_place) input_columns(model) else columns
}

# The names of the inputs that give a place, or NULL if it takes all of them.
place_inputs <- function(fit) {
  columns <- place_columns(fit$model)
  if (length(columns) < length(input_columns(fit$model))) {
    axes <- Filter(function(axis) any(axis$columns %in% columns), fit$frame$axes)
    unlist(lapply(axes, function(axis) axis$inputs))
  }
}

observation_places <- function(model) distinct_inputs(model, place_columns(model))

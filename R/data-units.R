# Values of the units package, which is needed only where the data hold them.

unit_name <- function(x) as.character(units(read_column(x)))

unit_of <- function(x) if (inherits(x, "units")) unit_name(x)

# Plain numbers are taken to be in the unit already.
in_units_of <- function(x, prototype, label) {
  unit <- unit_name(prototype)
  tryCatch(`units<-`(x, units(prototype)), error = function(error) {
    fail("%s is in %s, which cannot be converted to the fit's %s.", label, unit_name(x), unit)
  })
}

# For a place that has no unit to convert to.
check_unitless <- function(x, label) {
  if (inherits(x, "units")) {
    fail(
      "%s is in %s, but must be plain numbers.",
      label,
      unit_name(x),
      hint = "Convert it to the unit that the fit uses, and drop that with `as.numeric()`."
    )
  }
  x
}

# A length of 1 in the unit `from`, in the unit `to`; or `otherwise` if they are not known to be
# related.
unit_ratio <- function(from, to, otherwise = 1) {
  if (identical(from, to)) {
    return(1)
  }
  if (is.null(from) || is.null(to)) {
    return(otherwise)
  }
  if (all(c(from, to) %in% names(seconds_in))) {
    return(seconds_in[[from]] / seconds_in[[to]])
  }
  in_unit <- function(x, unit) units::set_units(x, unit, mode = "standard")
  tryCatch(diff(as.double(in_unit(in_unit(0:1, from), to))), error = function(error) otherwise)
}

# What takes the `variance` column called `name` to the scale of a model's output: the square of
# the response's `unit`, after its `transform`.
variance_ratio <- function(variance, name, unit, transform) {
  label <- paste("Column", quoted(name), "of `known_variance`")
  if (is.null(unit) || !inherits(variance, "units")) {
    if (!identical(unit_of(variance), "1")) {
      check_unitless(variance, label)
    }
    return(1)
  }
  one <- units::set_units(1, unit, mode = "standard")
  wanted <- switch(transform, none = unit_name(one^2), sqrt = unit, "1")
  ratio <- unit_ratio(unit_name(variance), wanted, NA)
  if (is.na(ratio)) {
    fail(
      "%s is in %s, which cannot be converted to %s.",
      label,
      unit_name(variance),
      wanted,
      hint = "It must be a variance, not a standard deviation, and on the transformed scale."
    )
  }
  ratio
}

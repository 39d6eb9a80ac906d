# Values of the units package, which is needed only where the data hold them.

unit_name <- function(x) {
  rlang::check_installed("units", "to read columns with units.")
  as.character(units(x))
}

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

# A length of 1 in the unit `from`, in the unit `to`; or 1 if they are not known to be related.
unit_ratio <- function(from, to) {
  if (is.null(from) || is.null(to) || identical(from, to)) {
    return(1)
  }
  if (all(c(from, to) %in% names(seconds_in))) {
    return(seconds_in[[from]] / seconds_in[[to]])
  }
  in_unit <- function(x, unit) units::set_units(x, unit, mode = "standard")
  tryCatch(diff(as.double(in_unit(in_unit(0:1, from), to))), error = function(error) 1)
}

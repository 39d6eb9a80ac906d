# auto_coregp(), called with no other argument, on the public data sets.
source("bench/common.R")

formulas <- list(two_sines = y ~ x, jura_cd = y ~ x1 + x2, fx2007 = y ~ day, weather = y ~ day)
for (name in names(formulas)) {
  data <- read_data(paste0(name, ".csv"))
  time <- seconds(fit <- suppressMessages(auto_coregp(formulas[[name]], data$train, "output")))
  chosen <- fit$search$model[fit$search$chosen]
  do.call(
    report,
    c(name, seconds = time, models = nrow(fit$search), scores(fit, data), chosen = chosen)
  )
}

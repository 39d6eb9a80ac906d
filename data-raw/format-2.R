# Wrote the saved objects of format version 2: a fit of each kind that it adds. The tests show that
# later releases still open them, so never run this again: copy it for the next version.
library(coregp)

set.seed(2)
control <- coregp_control(evaluations = 100)
air <- transform(airquality[1:30, ], day = as.Date(ISOdate(1973, Month, Day)))
field <- transform(data.frame(x = runif(30), y = runif(30)), a = sin(4 * x) + rnorm(30, sd = 0.2))
field <- transform(field, b = a + y + rnorm(30, sd = 0.2), amount = pmax(a, 0), exact = x * y^2)
stations <- merge(field[1:5, c("x", "y")], air["day"])
stations$value <- with(stations, x + sin(as.double(day) / 3) + rnorm(150, sd = 0.3))
chicks <- as.data.frame(ChickWeight)[ChickWeight$Chick %in% 1:6, ]

fits <- list(
  field = coregp(cbind(a, b) ~ x + y, field, control = control),
  series = coregp(cbind(log(Ozone), Temp) ~ day, air, control = control),
  stations = coregp(value ~ x + y + day, stations, control = control),
  subjects = coregp(weight ~ Time, chicks, group = "Chick", control = control),
  simulator = coregp(exact ~ x + y, field[1:12, ], deterministic = TRUE, control = control),
  tweedie = coregp(amount ~ x + y, field, likelihood = tweedie_likelihood(), control = control),
  hurdle = coregp(amount ~ x + y, field, likelihood = hurdle_likelihood(), control = control),
  vecchia = coregp(a ~ x + y, field, kernel = matern_kernel(), solver = "vecchia", method = "REML")
)
describe <- function(fit) {
  list(fit = fit, logLik = logLik(fit), coef = coef(fit), predicted = predict(fit)[c("mean", "sd")])
}
saveRDS(lapply(fits, describe), "tests/testthat/fixtures/format-2.rds", compress = "xz")

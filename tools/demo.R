# Installs coregp, fills the gaps in airquality$Ozone from the other columns, prints B and saves a
# plot. Run it from the package's root: Rscript tools/demo.R
source("tools/dependencies.R")
require_packages(described_packages(c("Imports", "LinkingTo")))
run_r("INSTALL", "--preclean", "--clean", ".")

library(coregp)
air <- transform(airquality, date = as.Date(ISOdate(1973, Month, Day)))
fit <- coregp(cbind(log(Ozone), Solar.R, Wind, Temp) ~ date, air)
print(fit)

cat("\nB:\n")
print(coregionalization_matrix(fit)[[1]], digits = 3)

cat("\nOzone on the days when it was not measured:\n")
print(predict(fit, air[is.na(air$Ozone), ], outputs = "Ozone"), digits = 3, row.names = FALSE)

ggplot2::ggsave("ozone.png", plot(fit, type = "response"), width = 8, height = 7, dpi = 110)
cat("\nSaved ozone.png\n")

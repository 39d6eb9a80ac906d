# Draws the README's picture. Run it from the package's root.
library(coregp)
air <- transform(airquality, date = as.Date(ISOdate(1973, Month, Day)))
fit <- coregp(cbind(log(Ozone), Wind, Temp) ~ date, air)
ggplot2::ggsave("man/figures/README-ozone.png", plot(fit), width = 7.5, height = 4.5, dpi = 90)

# Builds data/two_sines.rda. Run it from the package's root.
two_sines <- read.csv("data-raw/two_sines.csv")
save(two_sines, file = "data/two_sines.rda", compress = "xz")

library(testthat)
library(coregp)

test_check("coregp")

// Rcpp includes this first in RcppExports.cpp, which is quicker to compile without these parts.
#pragma once

#define RCPP_NO_MODULES
#define RCPP_NO_SUGAR

// Rcpp includes this first in RcppExports.cpp. It keeps Eigen's own warnings out of the build log.
#pragma once
#pragma GCC system_header

#include <RcppEigen.h>

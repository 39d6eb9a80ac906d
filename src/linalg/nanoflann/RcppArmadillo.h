// The Rnanoflann package's nanoflann.hpp includes RcppArmadillo.h for the sake of one call of
// Rcpp::stop(), on running out of memory. This stands in for that header, so that searches can run
// on threads that must not touch R.
#pragma once

#include <new>

namespace nanoflann::Rcpp {
[[noreturn]] inline void stop(const char* /*message*/) { throw std::bad_alloc(); }
}  // namespace nanoflann::Rcpp

// R values to core structs and back. Every size and index is checked here, so that a damaged kernel
// or fit gives an error and never reads out of bounds.
#pragma once

#include <Rcpp/Lightest>

#include "kernels/spec.h"
#include "likelihoods/likelihood.h"
#include "linalg/session.h"

namespace coregp::r {

void require(bool holds, const char* what);

Settings settings_from(const Rcpp::List& control);

// Views of R's own memory.
Eigen::Map<const Matrix> view(const Rcpp::NumericMatrix& x);
Eigen::Map<const Vector> view(const Rcpp::NumericVector& x);

Vector vector_from(SEXP x, Index size);
// R's indices from 1 to `count`, as indices from 0.
Indices indices_from(SEXP x, Index count);

struct Sizes {
  Index n_columns;
  Index n_parameters;
};
KernelSpec kernel_from(const Rcpp::List& spec, const Sizes& sizes);

// From a list of `value`, `censoring` (-1 left, 0, 1 right), `known_variance` and `trials`, where
// all but the first may be NULL. The result follows `rows`.
std::vector<Datum> data_from(const Rcpp::List& data, const Indices& rows);

Rcpp::NumericMatrix to_matrix(const ConstMatrixView& x);
Rcpp::NumericVector to_vector(const ConstMatrixView& x);

}  // namespace coregp::r

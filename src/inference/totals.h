// The variance of a total over many new rows, in linear time.
//
// Row i adds g_i(f_i). In Hermite polynomials of the standardized f_i, two rows whose latent values
// have correlation ρ have covariance Σ_k c_ik c_jk ρ^k (Mehler's formula). The first order is that
// of a weighted sum of the f_i.
#pragma once

#include "inference/pair_sums.h"
#include "inference/regression.h"

namespace coregp {

// Σ_k c_ik c_jk ρ_ij^(k + skipped), for k from 1. Only the lower triangles are read and set.
Matrix mehler_series(const ConstMatrixView& c, const ConstMatrixView& correlation, int skipped);

// Each has a row for each of the rows, which are in the order of a k-d tree.
struct Addends {
  ConstMatrixView x;
  Matrix trend;     // from Regression::trend_factor()
  Vector variance;  // of f
  Vector slopes;    // the weights of the first order
  // The c_ik from k = 2 on. There may be none, and then the next two are not used.
  ConstMatrixView higher;
  // For those orders, ρ_ij = scale_i scale_j cov(f_i, f_j) + shared_i · shared_j.
  Vector scale;
  ConstMatrixView shared;
};

// `sum` has the rest of the variance as `known`, which includes what the higher orders add to each
// row's own. Its `terms` are set here.
SumEstimate total_variance(Regression& regression, const Addends& rows, PairSum sum);

}  // namespace coregp

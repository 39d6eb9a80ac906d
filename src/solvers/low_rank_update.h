// The Woodbury identity for S = D + Z K Z', where u ~ N(0, K) has few entries and another solver
// handles D. K may be singular, and D may have negative noise.
#pragma once

#include "linalg/cholesky.h"

namespace coregp {

// With K = R R', A = Z' D^-1 Z and I + R' A R = L L', the posterior covariance of u is
// H = R L^-T L^-1 R', and S^-1 = D^-1 - D^-1 Z H Z' D^-1. Vectors of u's size are rows.
class LowRankUpdate {
 public:
  // `prior` is K and `precision` is A, both whole. Throws NotPositiveDefinite.
  LowRankUpdate(Matrix prior, Matrix precision);

  // log |det S| - log |det D|.
  double log_determinant() const { return log_determinant_; }

  // X R^-T: the covariances X with u, as loadings on independent standard normals.
  Matrix loadings(Matrix covariances) const;
  // (W - X R) L^-T. For loadings W and X = C D^-1 Z, where C is the covariance through D, its
  // square is what not knowing u adds to a posterior covariance.
  Matrix uncertainty(Matrix loadings, const Matrix& x) const;
  // X R L^-T, whose square is X H X'.
  Matrix whiten(const Matrix& x) const;

  const Matrix& precision() const { return precision_; }
  // H, and Z' S^-1 Z = A - A H A.
  Matrix posterior_covariance() const;
  Matrix projected_inverse() const;

 private:
  Matrix root_;       // R
  Matrix precision_;  // A
  Matrix factor_;     // L
  double log_determinant_;
};

}  // namespace coregp

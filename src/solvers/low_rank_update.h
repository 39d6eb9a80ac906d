// The Woodbury identity for S = D + Z K Z', where u ~ N(0, K) has few entries and another solver
// handles D. K may be singular, and D may have negative noise.
#pragma once

#include <utility>
#include <vector>

#include "linalg/cholesky.h"

namespace coregp {

// The lower triangular R with K = R R'. Parts of u that are independent give it blocks along the
// diagonal, and cost nothing outside those.
class PriorRoot {
 public:
  // K is whole. Throws NotPositiveDefinite.
  explicit PriorRoot(const Matrix& prior);

  // X R and X R^-T.
  Matrix times(const Matrix& x) const;
  Matrix solved(Matrix x) const;
  // R' X R and R X R', for a symmetric X.
  Matrix inward(Matrix x) const { return around(std::move(x), Transpose::yes); }
  Matrix outward(Matrix x) const { return around(std::move(x), Transpose::no); }

 private:
  struct Block {
    Index start;
    Matrix root;
  };

  void multiply(Matrix& x, Transpose transpose) const;
  Matrix around(Matrix x, Transpose transpose) const;

  std::vector<Block> blocks_;
};

// With K = R R', A = Z' D^-1 Z and I + R' A R = L L', the posterior covariance of u is
// H = R L^-T L^-1 R', and S^-1 = D^-1 - D^-1 Z H Z' D^-1. Vectors of u's size are rows.
class LowRankUpdate {
 public:
  // `prior` is K and `precision` is A, both whole. Throws NotPositiveDefinite.
  LowRankUpdate(const Matrix& prior, Matrix precision);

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
  // H.
  Matrix posterior_covariance() const;
  // A block on the diagonal of Z' S^-1 Z = A - A H A.
  Matrix projected_inverse(Index start, Index size) const;

 private:
  PriorRoot root_;
  Matrix precision_;  // A
  Matrix factor_;     // L
  double log_determinant_;
};

}  // namespace coregp

// A = L J L' for a symmetric A whose diagonal J of 1s and -1s is known in advance.
#pragma once

#include "linalg/cholesky.h"

namespace coregp {

// The rows with -1 come last in the factor's own order, so that each sign has an ordinary Cholesky
// factor. Vectors are the rows of X.
class SignedCholesky {
 public:
  // Of A = `matrix` + diag(`added`), where J has the signs of `added`. `matrix` is whole. Throws
  // NotPositiveDefinite unless that many eigenvalues of A are negative.
  SignedCholesky(const Matrix& matrix, const Vector& added);

  double log_determinant() const { return log_determinant_; }  // log |det A|

  // W = X L^-T.
  Matrix whiten(const Matrix& x) const;
  // W J W' = X A^-1 X', its diagonal, and the same for two matrices.
  Matrix square(const Matrix& whitened) const;
  Vector squared_norms(const Matrix& whitened) const;
  Matrix product(const Matrix& left, const Matrix& right) const;
  // W J L^-1 = X A^-1.
  Matrix solve(Matrix whitened) const;

  Matrix inverse() const;
  Vector inverse_diagonal() const { return squared_norms(whitened_identity()); }

 private:
  Index n_negative() const { return factor_.rows() - n_positive_; }
  Matrix whitened_identity() const;

  Indices order_;
  Index n_positive_;
  Matrix factor_;
  double log_determinant_;
};

}  // namespace coregp

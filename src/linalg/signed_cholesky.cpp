#include "linalg/signed_cholesky.h"

#include <algorithm>
#include <numeric>

namespace coregp {

SignedCholesky::SignedCholesky(const Matrix& matrix, const Vector& added)
    : order_(added.size()), factor_(added.size(), added.size()) {
  const Index n = added.size();
  std::iota(order_.begin(), order_.end(), 0);
  const auto is_positive = [&](const Index i) { return added[i] >= 0; };
  n_positive_ = std::stable_partition(order_.begin(), order_.end(), is_positive) - order_.begin();
  for (Index j = 0; j < n; ++j) {
    factor_.col(j).head(j).setZero();
    for (Index i = j; i < n; ++i) factor_(i, j) = matrix(order_[i], order_[j]);
    factor_(j, j) += added[order_[j]];
  }
  MatrixView positive = factor_.topLeftCorner(n_positive_, n_positive_);
  log_determinant_ = cholesky(positive);
  if (n_negative() == 0) return;
  MatrixView corner = factor_.bottomLeftCorner(n_negative(), n_positive_);
  MatrixView negative = factor_.bottomRightCorner(n_negative(), n_negative());
  solve_right(transposed(positive), corner);
  negative = -negative;
  add_square(1, corner, negative);
  log_determinant_ += cholesky(negative);
}

Matrix SignedCholesky::whiten(const Matrix& x) const {
  Matrix result(x.rows(), x.cols());
  for (Index j = 0; j < x.cols(); ++j) result.col(j) = x.col(order_[j]);
  solve_right(transposed(factor_), result);
  return result;
}

Matrix SignedCholesky::square(const Matrix& whitened) const {
  Matrix result = Matrix::Zero(whitened.rows(), whitened.rows());
  add_square(1, whitened.leftCols(n_positive_), result);
  add_square(-1, whitened.rightCols(n_negative()), result);
  mirror_lower(result);
  return result;
}

Vector SignedCholesky::squared_norms(const Matrix& whitened) const {
  Vector result = Vector::Zero(whitened.rows());
  for (Index j = 0; j < whitened.cols(); ++j) {
    result += (j < n_positive_ ? 1 : -1) * whitened.col(j).cwiseAbs2();
  }
  return result;
}

Matrix SignedCholesky::product(const Matrix& left, const Matrix& right) const {
  Matrix result =
      coregp::product(left.leftCols(n_positive_), transposed(right.leftCols(n_positive_)));
  add_product(-1, left.rightCols(n_negative()), transposed(right.rightCols(n_negative())), result);
  return result;
}

Matrix SignedCholesky::solve(Matrix whitened) const {
  whitened.rightCols(n_negative()) *= -1;
  solve_right(factor_, whitened);
  if (n_negative() == 0) return whitened;
  Matrix result(whitened.rows(), whitened.cols());
  for (Index j = 0; j < result.cols(); ++j) result.col(order_[j]) = whitened.col(j);
  return result;
}

Matrix SignedCholesky::whitened_identity() const {
  Matrix inverted = factor_;
  invert_triangle(inverted);
  Matrix result(inverted.rows(), inverted.cols());
  for (Index j = 0; j < inverted.cols(); ++j) result.row(order_[j]) = inverted.col(j);
  return result;
}

Matrix SignedCholesky::inverse() const {
  if (n_negative() > 0) return square(whitened_identity());
  Matrix result = factor_;
  invert_triangle(result);
  square_triangle(result);
  mirror_lower(result);
  return result;
}

}  // namespace coregp

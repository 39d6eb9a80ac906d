// The array types that every layer shares.
#pragma once

#include <Eigen/Core>
#include <vector>

namespace coregp {

using Index = Eigen::Index;
using Indices = std::vector<Index>;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using MatrixView = Eigen::Ref<Matrix>;
using ConstMatrixView = Eigen::Ref<const Matrix>;

constexpr double kPi = 3.14159265358979323846;

template <typename Container>
Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

// The given rows of `a`, in the given order.
inline Matrix take_rows(const ConstMatrixView& a, const Indices& rows) {
  Matrix result(length(rows), a.cols());
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < length(rows); ++i) result(i, j) = a(rows[i], j);
  }
  return result;
}

// The reverse: row i of `values` becomes row rows[i] of `a`.
inline void put_rows(const ConstMatrixView& values, const Indices& rows, MatrixView a) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < length(rows); ++i) a(rows[i], j) = values(i, j);
  }
}

// The same two for columns.
inline Matrix take_columns(const Matrix& a, const Indices& columns) {
  Matrix result(a.rows(), length(columns));
  for (Index j = 0; j < length(columns); ++j) result.col(j) = a.col(columns[j]);
  return result;
}

inline void put_columns(const Matrix& values, const Indices& columns, Matrix& a) {
  for (Index j = 0; j < length(columns); ++j) a.col(columns[j]) = values.col(j);
}

// Copies the lower triangle onto the upper one.
inline void mirror_lower(MatrixView a) {
  for (Index j = 1; j < a.cols(); ++j) {
    for (Index i = 0; i < j; ++i) a(i, j) = a(j, i);
  }
}

}  // namespace coregp

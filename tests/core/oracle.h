// Random data, and the naive formulas that the tests take as the truth.
#pragma once

#include <doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/spec.h"
#include "linalg/session.h"

namespace coregp::test {

// Uniform between -1 and 1, and the same on every platform.
inline Matrix uniform(const Index rows, const Index cols, const unsigned seed) {
  std::mt19937 engine(seed);
  Matrix result(rows, cols);
  for (Index i = 0; i < result.size(); ++i) result(i) = static_cast<double>(engine()) * 0x1p-31 - 1;
  return result;
}

// The largest difference, relative to the largest expected entry; infinite if any is NaN.
inline double error(const Matrix& found, const Matrix& expected) {
  REQUIRE((found.rows() == expected.rows() && found.cols() == expected.cols()));
  if (found.hasNaN()) return HUGE_VAL;
  return (found - expected).cwiseAbs().maxCoeff() / expected.cwiseAbs().maxCoeff();
}

inline double error(const double found, const double expected) {
  return std::abs(found / expected - 1);
}

inline Matrix naive_product(const Matrix& a, const Matrix& b) {
  Matrix result = Matrix::Zero(a.rows(), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    for (Index k = 0; k < a.cols(); ++k) result.col(j) += b(k, j) * a.col(k);
  }
  return result;
}

// A^-1 B and log|A|, by Gauss-Jordan elimination, for a positive definite A.
struct NaiveSolution {
  NaiveSolution(const Matrix& a, const Matrix& b) {
    const Index n = a.rows();
    Matrix equations(n + b.cols(), n);  // one in each column
    equations << a, b.transpose();
    for (Index k = 0; k < n; ++k) {
      const double pivot = equations(k, k);
      log_determinant += std::log(pivot);
      equations.col(k) /= pivot;
      for (Index j = 0; j < n; ++j) {
        const double factor = equations(k, j);
        if (j != k) equations.col(j) -= factor * equations.col(k);
      }
    }
    solved = equations.bottomRows(b.cols()).transpose();
  }

  Matrix solved;
  double log_determinant = 0;
};

// The kernel between two points.
inline double naive_kernel(const KernelSpec& spec, const Vector& values, const Vector& x,
                           const Vector& y) {
  if (!spec.parts.empty()) {
    double total = spec.type == "sum" ? 0 : 1;
    for (const KernelSpec& part : spec.parts) {
      const double own = naive_kernel(part, values, x, y);
      total = spec.type == "sum" ? total + own : total * own;
    }
    return total;
  }
  const Index first = spec.columns[0];
  if (spec.type == "coregionalization") {
    const auto p = static_cast<Index>(x[first]) - 1;
    const auto q = static_cast<Index>(y[first]) - 1;
    return values[spec.w_index(p, 0)] * values[spec.w_index(q, 0)] +
           (p == q ? values[spec.kappa_index(p)] : 0);
  }
  const double variance = values[spec.offset];
  if (spec.type == "group") return x[first] == y[first] ? variance : 0;
  double r2 = 0;
  for (Index d = 0; d < length(spec.columns); ++d) {
    const double r = (x[spec.columns[d]] - y[spec.columns[d]]) / values[spec.offset + 1 + d];
    r2 += r * r;
  }
  if (spec.type == "rbf") return variance * std::exp(-r2 / 2);
  if (spec.type == "matern12") return variance * std::exp(-std::sqrt(r2));
  const double s = std::sqrt((spec.type == "matern32" ? 3 : 5) * r2);
  return variance * (1 + s + (spec.type == "matern32" ? 0 : s * s / 3)) * std::exp(-s);
}

// The same between the rows of two matrices.
inline Matrix naive_covariance(const KernelSpec& spec, const Vector& values, const Matrix& left,
                               const Matrix& right) {
  Matrix result(left.rows(), right.rows());
  Vector x;
  Vector y;
  for (Index j = 0; j < right.rows(); ++j) {
    y = right.row(j);
    for (Index i = 0; i < left.rows(); ++i) {
      x = left.row(i);
      result(i, j) = naive_kernel(spec, values, x, y);
    }
  }
  return result;
}

// What `compute` gives on one thread, with the same instructions.
template <typename Compute>
auto on_one_thread(const Compute& compute) {
  Settings alone = settings();
  alone.threads = 1;
  const Session session(alone);
  return compute();
}

}  // namespace coregp::test

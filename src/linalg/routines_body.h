// The one source of the table in routines.h. Each routines_*.cpp includes it after choosing an
// instruction set.
#pragma once

#include "linalg/eigen.h"
#include "linalg/routines.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

using Eigen::Index;
using InputMap = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using OutputMap = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using InputArray = Eigen::Map<const Eigen::ArrayXd>;
using OutputArray = Eigen::Map<Eigen::ArrayXd>;

struct Body {
  static InputMap map(const Input& a) {
    return {a.data, a.rows, a.cols, Eigen::OuterStride<>(a.stride)};
  }
  static OutputMap map(const Output& a) {
    return {a.data, a.rows, a.cols, Eigen::OuterStride<>(a.stride)};
  }

  template <typename Left, typename Right>
  static void accumulate(const double scale, const Left& a, const Right& b, OutputMap c) {
    if (c.cols() == 1) {
      c.col(0).noalias() += scale * a * b.col(0);
    } else if (c.rows() == 1) {
      c.row(0).noalias() += scale * a.row(0) * b;
    } else {
      c.noalias() += scale * a * b;
    }
  }

  static void general(const double scale, const Operand a, const Operand b, const Output c) {
    if (a.transpose == Transpose::yes) {
      accumulate(scale, map(a.matrix).transpose(), map(b.matrix), map(c));
    } else if (b.transpose == Transpose::yes) {
      accumulate(scale, map(a.matrix), map(b.matrix).transpose(), map(c));
    } else {
      accumulate(scale, map(a.matrix), map(b.matrix), map(c));
    }
  }

  static void symmetric(const double scale, const Operand a, const Output c) {
    OutputMap result = map(c);
    if (a.transpose == Transpose::yes) {
      result.selfadjointView<Eigen::Lower>().rankUpdate(map(a.matrix).transpose(), scale);
    } else {
      result.selfadjointView<Eigen::Lower>().rankUpdate(map(a.matrix), scale);
    }
  }

  // Substitution on rows from `row` on, `Height` at a time so that they stay in registers.
  template <int Height>
  static void substitute_rows(const Operand& factor, const Output& x, Index row) {
    using Strip = Eigen::Array<double, Height, 1>;
    const InputMap l = map(factor.matrix);
    const Index n = x.cols;
    for (; row + Height <= x.rows; row += Height) {
      double* const strip = x.data + row;
      for (Index step = 0; step < n; ++step) {
        const bool forward = factor.transpose == Transpose::yes;
        const Index j = forward ? step : n - 1 - step;
        Strip sum = Eigen::Map<Strip>(strip + j * x.stride);
        if (forward) {
          for (Index k = 0; k < j; ++k) sum -= l(j, k) * Eigen::Map<Strip>(strip + k * x.stride);
        } else {
          for (Index k = n - 1; k > j; --k) {
            sum -= l(k, j) * Eigen::Map<Strip>(strip + k * x.stride);
          }
        }
        Eigen::Map<Strip>(strip + j * x.stride) = sum * (1 / l(j, j));
      }
    }
    if constexpr (Height > 1) substitute_rows<Height / 2>(factor, x, row);
  }

  static void substitute(const Operand l, const Output x) { substitute_rows<32>(l, x, 0); }

  static bool cholesky(const Output matrix) {
    OutputMap a = map(matrix);
    for (Index j = 0; j < a.cols(); ++j) {
      if (!(a(j, j) > 0)) return false;
      const double pivot = std::sqrt(a(j, j));
      a(j, j) = pivot;
      a.col(j).tail(a.rows() - j - 1) *= 1 / pivot;
      for (Index k = j + 1; k < a.cols(); ++k) {
        const double factor = a(k, j);
        for (Index i = k; i < a.rows(); ++i) a(i, k) -= factor * a(i, j);
      }
    }
    return true;
  }

  static void exp(const Index n, const double scale, const double* x, double* y) {
    OutputArray(y, n) = (scale * InputArray(x, n)).exp();
  }
  static void sqrt(const Index n, const double scale, const double* x, double* y) {
    OutputArray(y, n) = (scale * InputArray(x, n)).sqrt();
  }
  static void axpy(const Index n, const double scale, const double* x, double* y) {
    OutputArray(y, n) += scale * InputArray(x, n);
  }
  static void squared_difference(const Index n, const double from, const double* x, double* y) {
    OutputArray(y, n) = (InputArray(x, n) - from).square();
  }
  static double dot(const Index n, const double* x, const double* y) {
    return (InputArray(x, n) * InputArray(y, n)).sum();
  }

  static constexpr Routines table() {
    return {general, symmetric, substitute, cholesky, exp, sqrt, axpy,
            squared_difference, dot};
  }
};

}  // namespace
}  // namespace coregp

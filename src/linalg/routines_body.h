// The one source of the table in routines.h. Each routines_*.cpp includes it after choosing an
// instruction set.
#pragma once

#include "linalg/eigen.h"
#include "linalg/elementwise_body.h"
#include "linalg/product_body.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

struct Body : ProductBody, ElementwiseBody {
  using InputMap = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
  using OutputMap = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

  static InputMap map(const Input& a) {
    return {a.data, a.rows, a.cols, Eigen::OuterStride<>(a.stride)};
  }

  template <typename Left, typename Right>
  static void add_thin(const double scale, const Left& a, const Right& b, OutputMap c) {
    if (c.cols() == 1) {
      c.col(0).noalias() += scale * a * b.col(0);
    } else {
      c.row(0).noalias() += scale * a.row(0) * b;
    }
  }

  static void thin(const double scale, const Operand a, const Operand b, const Output c) {
    const OutputMap total(c.data, c.rows, c.cols, Eigen::OuterStride<>(c.stride));
    if (a.transpose == Transpose::yes) {
      add_thin(scale, map(a.matrix).transpose(), map(b.matrix), total);
    } else if (b.transpose == Transpose::yes) {
      add_thin(scale, map(a.matrix), map(b.matrix).transpose(), total);
    } else {
      add_thin(scale, map(a.matrix), map(b.matrix), total);
    }
  }

  // Takes the columns from `col` on, `Count` at a time, and returns the first left over. Each entry
  // is read once, for itself and for its mirror image.
  template <int Count>
  static Size symmetric_columns(const Input& a, const double* x, double* y, Size col) {
    const Size rows = a.rows;
    const Size stride = a.stride;
    for (; col + Count <= a.cols; col += Count) {
      const double* const columns = a.data + col * stride;
      const Size packed = col + Count + (rows - col - Count) % kPack;
      double scales[Count];
      Pack sums[Count] = {};
      for (int k = 0; k < Count; ++k) scales[k] = x[col + k];
      for (Size i = packed; i < rows; i += kPack) {
        const Pack along = at(x + i).pack;
        Pack total = at(y + i).pack;
#pragma GCC unroll 8
        for (int k = 0; k < Count; ++k) {
          const Pack entries = at(columns + k * stride + i).pack;
          total += scales[k] * entries;
          sums[k] += along * entries;
        }
        at(y + i).pack = total;
      }
#pragma GCC unroll 8
      for (int k = 0; k < Count; ++k) {
        const double* const column = columns + k * stride;
        double sum = sum_of(sums[k]) + column[col + k] * scales[k];
        for (Size i = col + k + 1; i < packed; ++i) {
          y[i] += scales[k] * column[i];
          sum += x[i] * column[i];
        }
        y[col + k] += sum;
      }
    }
    return col;
  }

  static void symmetric(const Input a, const double* x, double* y) {
    symmetric_columns<1>(a, x, y, symmetric_columns<4>(a, x, y, 0));
  }

  static bool cholesky(const Output a) {
    for (Size j = 0; j < a.cols; ++j) {
      double* const column = a.data + j * a.stride;
      if (!(column[j] > 0)) return false;
      column[j] = std::sqrt(column[j]);
      const double scale = 1 / column[j];
      for (Size i = j + 1; i < a.rows; ++i) column[i] *= scale;
      for (Size k = j + 1; k < a.cols; ++k) {
        axpy(a.rows - k, -column[k], column + k, a.data + k * a.stride + k);
      }
    }
    return true;
  }

  static constexpr Routines table() {
    return {general, lower,  thin,     symmetric,    triangular, substitute,         cholesky, exp,
            sqrt,    matern, multiply, weighted_sum, axpy,       squared_difference, dot};
  }
};

}  // namespace
}  // namespace coregp

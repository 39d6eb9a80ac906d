// The one source of the table in routines.h. Each routines_*.cpp includes it after choosing an
// instruction set.
#pragma once

#include "linalg/pack.h"
#include "linalg/product_body.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

using Eigen::Index;
using InputArray = Eigen::Map<const Eigen::ArrayXd>;
using OutputArray = Eigen::Map<Eigen::ArrayXd>;

struct Body {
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

  // Substitution on the rows from `row` on, `Count` packs at a time so that they stay in registers.
  // With a `Width` of 1, only the first lane of each is used. Returns the first row left over.
  template <int Width, int Count>
  static Size substitute_rows(const Operand& factor, const Output& x, Size row) {
    const bool forward = factor.transpose == Transpose::yes;
    const Size n = x.cols;
    // Column j of X takes from the column before it in the order of solution, and so on back.
    const Size next = forward ? x.stride : -x.stride;
    const Size along = forward ? factor.matrix.stride : -1;
    for (; row + Width * Count <= x.rows; row += Width * Count) {
      for (Size step = 0; step < n; ++step) {
        const Size j = forward ? step : n - 1 - step;
        double* const target = x.data + row + j * x.stride;
        double* source = x.data + row + (forward ? 0 : (n - 1) * x.stride);
        const double* l = factor.matrix.data + (forward ? j : n - 1 + j * factor.matrix.stride);
        Pack sums[Count] = {};
        for (Size k = 0; k < step; ++k, source += next, l += along) {
#pragma GCC unroll 8
          for (int i = 0; i < Count; ++i) {
            if constexpr (Width == 1) sums[i] -= *l * source[i];
            if constexpr (Width == kPack) sums[i] -= *l * at(source + i * kPack).pack;
          }
        }
        const double scale = 1 / *l;
#pragma GCC unroll 8
        for (int i = 0; i < Count; ++i) {
          if constexpr (Width == 1) target[i] = scale * (target[i] + sums[i][0]);
          if constexpr (Width == kPack)
            at(target + i * kPack).pack = scale * (at(target + i * kPack).pack + sums[i]);
        }
      }
    }
    return row;
  }

  static void substitute(const Operand l, const Output x) {
    Size row = substitute_rows<kPack, 8>(l, x, 0);
    row = substitute_rows<kPack, 4>(l, x, row);
    row = substitute_rows<kPack, 2>(l, x, row);
    row = substitute_rows<kPack, 1>(l, x, row);
    row = substitute_rows<1, 3>(l, x, row);
    row = substitute_rows<1, 2>(l, x, row);
    substitute_rows<1, 1>(l, x, row);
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

  static void exp(const Index n, const double scale, const double* x, double* y) {
    OutputArray(y, n) = (scale * InputArray(x, n)).exp();
  }
  static void sqrt(const Index n, const double scale, const double* x, double* y) {
    OutputArray(y, n) = (scale * InputArray(x, n)).sqrt();
  }
  static void axpy(const Size n, const double scale, const double* x, double* y) {
    Size i = 0;
    for (; i + kPack <= n; i += kPack) at(y + i).pack += scale * at(x + i).pack;
    for (; i < n; ++i) y[i] += scale * x[i];
  }
  static void squared_difference(const Size n, const double from, const double* x, double* y) {
    Size i = 0;
    for (; i + kPack <= n; i += kPack)
      at(y + i).pack = (at(x + i).pack - from) * (at(x + i).pack - from);
    for (; i < n; ++i) y[i] = (x[i] - from) * (x[i] - from);
  }
  static double dot(const Size n, const double* x, const double* y) {
    Pack sums[4] = {};
    Size i = 0;
    for (; i + 4 * kPack <= n; i += 4 * kPack) {
      COREGP_EACH_PACK(k, 4 * kPack) sums[k / kPack] += at(x + i + k).pack * at(y + i + k).pack;
    }
    double sum = sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < n; ++i) sum += x[i] * y[i];
    return sum;
  }

  static constexpr Routines table() {
    return {ProductBody::general, symmetric, substitute, cholesky, exp, sqrt, axpy,
            squared_difference,   dot};
  }
};

}  // namespace
}  // namespace coregp

// Products of a matrix and a vector, for routines_body.h. Memory limits them, so each reads its
// matrix once, a few columns or rows at a time. No sum depends on where its entry lies.
#pragma once

#include <algorithm>

#include "linalg/elementwise_body.h"
#include "linalg/product_body.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

struct VectorBody {
  // y += scale A x, for an A of `rows` x `cols`, and vectors whose entries are so many apart.
  struct Job {
    double scale;
    View a;
    Size rows;
    Size cols;
    const double* x;
    Size x_step;
    double* y;
    Size y_step;
  };

  // So many entries of a vector are gathered at a time.
  static constexpr Size kChunk = 1024;

  // Adds a weighted sum of the first columns of A, in its first `rows` rows, to one Wide.
  template <int Count>
  static COREGP_INLINE void add_lanes(const double (&weights)[Count], const View a, const Size rows,
                                      double* sums) {
    Wide sum = load(sums);
    COREGP_UNROLLED for (int k = 0; k < Count; ++k) sum +=
        weights[k] * load(a.from(0, k).data, rows);
    store(sum, sums);
  }

  // Adds columns of A x to `sums`, from `col` on, `Count` at a time. Returns the first left over.
  template <int Count>
  static Size add_columns(const Job& job, const Size row, const Size rows, Size col, double* sums) {
    for (; col + Count <= job.cols; col += Count) {
      const View columns = job.a.from(row, col);
      double weights[Count];
      COREGP_UNROLLED for (int k = 0; k < Count; ++k) weights[k] = job.x[(col + k) * job.x_step];
      Size i = 0;
      for (; i + kWide <= rows; i += kWide) add_lanes(weights, columns.from(i, 0), kWide, sums + i);
      if (i < rows) add_lanes(weights, columns.from(i, 0), rows - i, sums + i);
    }
    return col;
  }

  static void by_columns(const Job& job) {
    double sums[kChunk];
    for (Size row = 0; row < job.rows; row += kChunk) {
      const Size rows = std::min(kChunk, job.rows - row);
      for (Size i = 0; i < rows; i += kWide) store(Wide{}, sums + i);
      add_columns<1>(job, row, rows, add_columns<4>(job, row, rows, 0, sums), sums);
      double* const y = job.y + row * job.y_step;
      if (job.y_step == 1) {
        ElementwiseBody::axpy(rows, job.scale, sums, y);
      } else {
        for (Size i = 0; i < rows; ++i) y[i * job.y_step] += job.scale * sums[i];
      }
    }
  }

  // Adds to y from `row` on, `Count` entries at a time, for a contiguous x. Returns the first left
  // over.
  template <int Count>
  static Size add_rows(const Job& job, Size row) {
    const Size down = job.a.down;
    for (; row + Count <= job.rows; row += Count) {
      const double* const rows = job.a.from(row, 0).data;
      Wide sums[Count] = {};
      Size j = 0;
      for (; j + kWide <= job.cols; j += kWide) {
        COREGP_UNROLLED for (int k = 0; k < Count; ++k) {
          sums[k] += load(job.x + j) * load(rows + k * down + j);
        }
      }
      COREGP_UNROLLED for (int k = 0; k < Count; ++k) {
        const Size left = job.cols - j;
        if (left > 0) sums[k] += load(job.x + j, left) * load(rows + k * down + j, left);
        job.y[(row + k) * job.y_step] += job.scale * sum_of_lanes(sums[k]);
      }
    }
    return row;
  }

  static void by_rows(const Job& job) {
    double gathered[kChunk];
    const Size step = job.x_step == 1 ? job.cols : kChunk;
    for (Size col = 0; col < job.cols; col += step) {
      Job part = job;
      if (job.x_step != 1) {
        part.a = job.a.from(0, col);
        part.cols = std::min(step, job.cols - col);
        for (Size j = 0; j < part.cols; ++j) gathered[j] = job.x[(col + j) * job.x_step];
        part.x = gathered;
      }
      add_rows<1>(part, add_rows<4>(part, add_rows<8>(part, 0)));
    }
  }

  // For rows too short to repay a sum across lanes.
  template <int Cols>
  static void by_entries(const Job& job) {
    double x[Cols];
    COREGP_UNROLLED for (int j = 0; j < Cols; ++j) x[j] = job.x[j * job.x_step];
    for (Size i = 0; i < job.rows; ++i) {
      const double* const row = job.a.from(i, 0).data;
      double sum = 0;
      COREGP_UNROLLED for (int j = 0; j < Cols; ++j) sum += x[j] * row[j];
      job.y[i * job.y_step] += job.scale * sum;
    }
  }

  static void thin(const double scale, const Operand a, const Operand b, const Output c) {
    const Size depth = a.transpose == Transpose::yes ? a.matrix.rows : a.matrix.cols;
    const View left = View::of(a);
    const View right = View::of(b);
    // A row of C is the column B' a'.
    const Job job = c.cols == 1 ? Job{scale, left, c.rows, depth, right.data, right.down, c.data, 1}
                                : Job{scale,     {right.data, right.across, right.down},
                                      c.cols,    depth,
                                      left.data, left.across,
                                      c.data,    c.stride};
    if (job.a.across != 1) return by_columns(job);
    if (depth == 1) return by_entries<1>(job);
    if (depth == 2) return by_entries<2>(job);
    if (depth == 3) return by_entries<3>(job);
    by_rows(job);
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
};

}  // namespace
}  // namespace coregp

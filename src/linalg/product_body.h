// Matrix products and triangular solves, for routines_body.h.
//
// Each copies a few rows of its left factor into a panel, which stays in the first-level cache, and
// multiplies that by a few columns of the right factor at a time, with the sums in registers (Goto
// and van de Geijn, 2008). An entry's sum runs in the same order wherever the entry lies, so a
// result does not depend on how it is cut into pieces.
#pragma once

#include <algorithm>

#include "linalg/wide.h"

namespace coregp {
namespace {  // NOLINT(cert-dcl59-cpp): each including unit needs a copy of its own

// The sums of a block take 24 of AVX-512's 32 registers, 18 of NEON's 32, or 12 of 16.
constexpr Size kPanelRows = 3 * kWide;
#if defined(COREGP_TARGET_AVX512)
constexpr int kBlockCols = 8;
#elif defined(__aarch64__)
constexpr int kBlockCols = 6;
#else
constexpr int kBlockCols = 4;
#endif

// A matrix with any strides, so that it may be transposed or reversed.
struct View {
  static View of(const Operand& a) {
    if (a.transpose == Transpose::yes) return {a.matrix.data, a.matrix.stride, 1};
    return {a.matrix.data, 1, a.matrix.stride};
  }
  double operator()(const Size i, const Size j) const { return data[i * down + j * across]; }
  View from(const Size i, const Size j) const {
    return {data + i * down + j * across, down, across};
  }

  const double* data;
  Size down;
  Size across;
};

// Up to `Count` vectors' worth of rows, stored column after column and padded with zeros.
template <int Count>
class Panel {
 public:
  static constexpr Size kRows = Count * kWide;
  using Block = Wide[kBlockCols][Count];

  Panel(const View a, const Size rows, const Size cols) : rows_(rows), cols_(cols) {
    if (a.down != 1) {
      copy_rows(a);
      return;
    }
    for (Size k = 0; k < cols; ++k) {
      COREGP_UNROLLED for (int v = 0; v < Count; ++v) {
        store(load(a.data + k * a.across + v * kWide, filled(v)), column(k) + v * kWide);
      }
    }
  }

  // Zeroes the entries above (or below) the diagonal that runs from column `first`.
  void keep_triangle(const Size first, const bool is_lower) {
    for (Size i = 0; i < rows_; ++i) {
      double* const own = column(first + i);
      std::fill(is_lower ? own : own + i + 1, is_lower ? own + i : own + rows_, 0.0);
    }
  }

  // C += scale panel B, in the rows i and columns j with j - i <= `diagonal`.
  void add_product(const double scale, const View b, const Output c, const Size diagonal) const {
    const Size cols = std::min(c.cols, rows_ + diagonal);
    for (Size col = 0; col < cols; col += kBlockCols) {
      Block sums = {};
      accumulate(b.from(0, col), cols_, cols - col, sums);
      COREGP_UNROLLED for (int j = 0; j < kBlockCols; ++j) {
        if (col + j >= cols) break;
        const Size above = col + j - diagonal;
        COREGP_UNROLLED for (int v = 0; v < Count; ++v) {
          double* const target = c.data + (col + j) * c.stride + v * kWide;
          const Wide old = load(target, filled(v));
          const Wide sum = old + scale * sums[j][v];
          store(above > 0 ? from_lane(above - v * kWide, sum, old) : sum, target, filled(v));
        }
      }
    }
  }

  // C = panel B. C may be some rows of B.
  void assign_product(const View b, const Output c) const {
    for (Size col = 0; col < c.cols; col += kBlockCols) {
      Block sums = {};
      accumulate(b.from(0, col), cols_, c.cols - col, sums);
      COREGP_UNROLLED for (int j = 0; j < kBlockCols; ++j) {
        if (col + j >= c.cols) break;
        COREGP_UNROLLED for (int v = 0; v < Count; ++v) {
          store(sums[j][v], c.data + (col + j) * c.stride + v * kWide, filled(v));
        }
      }
    }
  }

  // X = panel U^-1, for an upper triangular U whose diagonal has these reciprocals.
  void substitute(const View u, const double* reciprocals, const Output x) {
    for (Size col = 0; col < cols_; col += kBlockCols) {
      Block sums = {};
      accumulate(u.from(0, col), col, cols_ - col, sums);
      COREGP_UNROLLED for (int j = 0; j < kBlockCols; ++j) {
        if (col + j >= cols_) break;
        COREGP_UNROLLED for (int v = 0; v < Count; ++v) {
          double* const own = column(col + j) + v * kWide;
          sums[j][v] = reciprocals[col + j] * (load(own) - sums[j][v]);
          store(sums[j][v], own);
          store(sums[j][v], x.data + (col + j) * x.stride + v * kWide, filled(v));
        }
        COREGP_UNROLLED for (int later = j + 1; later < kBlockCols; ++later) {
          const double entry = u(col + j, std::min(col + later, cols_ - 1));
          COREGP_UNROLLED for (int v = 0; v < Count; ++v) sums[later][v] += entry * sums[j][v];
        }
      }
    }
  }

 private:
  double* column(const Size k) { return values_ + k * kRows; }
  // How many lanes of a column's v-th vector hold rows.
  Size filled(const int v) const { return v < Count - 1 ? kWide : rows_ - v * kWide; }

  // `after` from this lane on, and `before` up to it.
  static COREGP_INLINE Wide from_lane(const Size lane, const Wide after, const Wide before) {
    static constexpr double kLanes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(kLanes) >= static_cast<double>(lane) ? after : before;
  }

  // For a matrix whose rows are contiguous.
  void copy_rows(const View a) {
    const Size whole_rows = rows_ / kPack * kPack;
    const Size whole_cols = cols_ / kPack * kPack;
    for (Size k = 0; k < cols_ && rows_ < kRows; ++k) store(Wide{}, column(k) + kRows - kWide);
    for (Size i = 0; i < whole_rows; i += kPack) {
      for (Size k = 0; k < whole_cols; k += kPack) {
        Transposed(a.from(i, k).data, a.down).store(column(k) + i, kRows);
      }
    }
    for (Size i = 0; i < rows_; ++i) {
      for (Size k = i < whole_rows ? whole_cols : 0; k < cols_; ++k) column(k)[i] = a(i, k);
    }
  }

  // Adds the first `depth` columns times B. If B has too few columns left, its last is repeated.
  COREGP_INLINE void accumulate(const View b, const Size depth, const Size cols,
                                Block& sums) const {
    Size offsets[kBlockCols];
    COREGP_UNROLLED for (int j = 0; j < kBlockCols; ++j) {
      offsets[j] = std::min<Size>(j, cols - 1) * b.across;
    }
    for (Size k = 0; k < depth; ++k) {
      const double* const row = b.data + k * b.down;
      Wide own[Count];
      COREGP_UNROLLED for (int v = 0; v < Count; ++v) own[v] =
          load(values_ + k * kRows + v * kWide);
      COREGP_UNROLLED for (int j = 0; j < kBlockCols; ++j) {
        COREGP_UNROLLED for (int v = 0; v < Count; ++v) sums[j][v] += row[offsets[j]] * own[v];
      }
    }
  }

  alignas(sizeof(Wide)) double values_[kRows * kMostDepth];
  const Size rows_;
  const Size cols_;
};

// Calls job.run<Count>(row, rows) for the panel that starts at `row`, of a matrix with `size` rows.
template <typename Job>
void run_panel(const Job& job, const Size row, const Size size) {
  const Size rows = std::min(kPanelRows, size - row);
  if (rows > 2 * kWide) return job.template run<3>(row, rows);
  if (rows > kWide) return job.template run<2>(row, rows);
  job.template run<1>(row, rows);
}

inline Output rows_of(const Output& a, const Size row, const Size rows) {
  return {a.data + row, rows, a.cols, a.stride};
}

struct ProductBody {
  struct Product {
    template <int Count>
    void run(const Size row, const Size rows) const {
      Panel<Count>(a.from(row, 0), rows, depth)
          .add_product(scale, b, rows_of(c, row, rows), diagonal + row);
    }
    double scale;
    View a;
    View b;
    Output c;
    Size depth;
    Size diagonal;
  };

  static void add_product(const double scale, const Operand a, const Operand b, const Output c,
                          const Size diagonal) {
    const Size depth = a.transpose == Transpose::yes ? a.matrix.rows : a.matrix.cols;
    for (Size k = 0; k < depth; k += kMostDepth) {
      const Product job{scale, View::of(a).from(0, k),          View::of(b).from(k, 0),
                        c,     std::min(kMostDepth, depth - k), diagonal};
      for (Size row = 0; row < c.rows; row += kPanelRows) run_panel(job, row, c.rows);
    }
  }

  static void general(const double scale, const Operand a, const Operand b, const Output c) {
    add_product(scale, a, b, c, c.cols);
  }

  static void lower(const double scale, const Operand a, const Operand b, const Output c) {
    add_product(scale, a, b, c, 0);
  }

  struct TriangularProduct {
    template <int Count>
    void run(const Size row, const Size rows) const {
      const Size first = is_lower ? 0 : row;
      Panel<Count> panel(l.from(row, first), rows, is_lower ? row + rows : x.rows - row);
      panel.keep_triangle(row - first, is_lower);
      panel.assign_product({x.data + first, 1, x.stride}, rows_of(x, row, rows));
    }
    View l;
    bool is_lower;
    Output x;
  };

  // In the order in which no row of X is overwritten while it is still needed.
  static void triangular(const Operand l, const Output x) {
    if (x.cols == 0) return;
    const TriangularProduct job{View::of(l), l.transpose == Transpose::no, x};
    const Size last = (x.rows - 1) / kPanelRows * kPanelRows;
    for (Size row = 0; row < x.rows; row += kPanelRows) {
      run_panel(job, job.is_lower ? last - row : row, x.rows);
    }
  }

  struct Substitution {
    template <int Count>
    void run(const Size row, const Size rows) const {
      Panel<Count>({x.data + row, 1, x.stride}, rows, x.cols)
          .substitute(u, reciprocals, rows_of(x, row, rows));
    }
    View u;
    const double* reciprocals;
    Output x;
  };

  static void substitute(const Operand l, Output x) {
    if (x.rows == 0 || x.cols == 0) return;
    View u = View::of(l);
    if (l.transpose == Transpose::no) {
      // With its rows and columns reversed, L is upper triangular too.
      const Size last = x.cols - 1;
      u = {u.from(last, last).data, -u.down, -u.across};
      x = {x.data + last * x.stride, x.rows, x.cols, -x.stride};
    }
    double reciprocals[kMostDepth];
    for (Size j = 0; j < x.cols; ++j) reciprocals[j] = 1 / u(j, j);
    const Substitution job{u, reciprocals, x};
    for (Size row = 0; row < x.rows; row += kPanelRows) run_panel(job, row, x.rows);
  }
};

}  // namespace
}  // namespace coregp

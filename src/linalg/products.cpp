#include "linalg/products.h"

#include <algorithm>

#include "linalg/lapack.h"
#include "linalg/session.h"

namespace coregp {
namespace {

constexpr Index kAlignment = 24;  // the rows of the widest panel
constexpr double kLongestTask = 2e9;
// A slice of the right factor with this many columns stays in the second-level cache.
constexpr Index kWidth = 288;
// Entries this far apart each lie on a page of their own, so a slice of them is best copied.
constexpr Index kLongStride = 1024;

void add_product_here(const double scale, const Factor& a, const Factor& b, MatrixView c) {
  const auto general = routines().general;
  const bool is_scattered =
      b.is_transposed() && b.operand().matrix.stride >= kLongStride && c.rows() > 4 * kAlignment;
  Matrix copy;
  for (Index col = 0; col < c.cols(); col += kWidth) {
    MatrixView part = c.middleCols(col, std::min(kWidth, c.cols() - col));
    for (Index k = 0; k < a.cols(); k += kMostDepth) {
      const Index depth = std::min(kMostDepth, a.cols() - k);
      Factor slice = b.block(k, col, depth, part.cols());
      if (is_scattered) {
        const Input& own = slice.operand().matrix;
        copy = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(own.data, own.rows, own.cols,
                                                                 Eigen::OuterStride<>(own.stride))
                   .transpose();
        slice = copy;
      }
      general(scale, a.block(0, k, c.rows(), depth).operand(), slice.operand(), output_of(part));
    }
  }
}

void add_thin_product(const double scale, const Factor& a, const Factor& b, MatrixView c) {
  routines().thin(scale, a.operand(), b.operand(), output_of(c));
}

// Adds the columns of A A' from `start` on, `width` of them, on and below the diagonal.
void add_square_columns(const double scale, const Factor& a, MatrixView c, const Index start,
                        const Index width, const bool use_blas) {
  const Index below = c.rows() - start - width;
  const Factor top = a.block(start, 0, width, a.cols());
  MatrixView diagonal = c.block(start, start, width, width);
  if (use_blas) {
    lapack::symmetric(scale, top.operand(), output_of(diagonal));
  } else {
    routines().lower(scale, top.operand(), transposed(top).operand(), output_of(diagonal));
  }
  (use_blas ? add_product : add_product_here)(scale, a.block(start + width, 0, below, a.cols()),
                                              transposed(top),
                                              c.block(start + width, start, below, width));
}

}  // namespace

Factor Factor::block(Index row, Index col, Index rows, Index cols) const {
  if (is_transposed()) {
    std::swap(row, col);
    std::swap(rows, cols);
  }
  Factor result = *this;
  const Input& a = operand_.matrix;
  result.operand_.matrix = {rows * cols == 0 ? a.data : a.data + row + col * a.stride, rows, cols,
                            a.stride};
  return result;
}

Factor transposed(Factor a) {
  a.operand_.transpose = a.is_transposed() ? Transpose::no : Transpose::yes;
  return a;
}

Pieces::Pieces(const Index size, const double flops) : size_(size) {
  const Index threads = concurrency();
  const Index rounds = 1 + static_cast<Index>(flops / kLongestTask) / threads;
  const Index even = (size + threads * rounds - 1) / (threads * rounds);
  step_ = std::max<Index>(1, (even + kAlignment - 1) / kAlignment) * kAlignment;
}

void add_product(const double scale, const Factor& a, const Factor& b, MatrixView c) {
  const double flops = 2 * flops_of(c.rows(), c.cols(), a.cols());
  if (flops == 0) return;
  if (lapack::is_preferred(flops)) {
    const Index step = 1 + static_cast<Index>(kLongestCall / flops * static_cast<double>(c.cols()));
    for (Index col = 0; col < c.cols(); col += step) {
      check_interrupt();
      MatrixView part = c.middleCols(col, std::min(step, c.cols() - col));
      lapack::general(scale, a.operand(), b.block(0, col, b.rows(), part.cols()).operand(),
                      output_of(part));
    }
    return;
  }
  const bool by_rows = c.rows() >= c.cols();
  const bool is_thin = std::min(c.rows(), c.cols()) == 1;
  const auto add = is_thin ? add_thin_product : add_product_here;
  const Pieces pieces(by_rows ? c.rows() : c.cols(), flops);
  parallel_for(pieces.count(), flops, [&](const Index piece, int) {
    const Index start = pieces.start(piece);
    const Index size = pieces.size(piece);
    if (by_rows) {
      add(scale, a.block(start, 0, size, a.cols()), b, c.middleRows(start, size));
    } else {
      add(scale, a, b.block(0, start, b.rows(), size), c.middleCols(start, size));
    }
  });
}

Matrix product(const Factor& a, const Factor& b) {
  Matrix result = Matrix::Zero(a.rows(), b.cols());
  add_product(1, a, b, result);
  return result;
}

void add_square(const double scale, const Factor& a, MatrixView c) {
  const Index n = c.rows();
  const double flops = flops_of(n, n, a.cols());
  if (flops == 0) return;
  if (lapack::is_preferred(flops)) {
    const Index step = 1 + static_cast<Index>(kLongestCall / flops * static_cast<double>(n));
    for (Index col = 0; col < n; col += step) {
      add_square_columns(scale, a, c, col, std::min(step, n - col), true);
    }
    return;
  }
  // Strips of columns, longest first, so that the threads finish together.
  const Index strips = 3 * static_cast<Index>(concurrency());
  const Index width =
      concurrency() == 1 ? kWidth
                         : std::clamp(n / strips / kAlignment * kAlignment, 2 * kAlignment, kWidth);
  parallel_for((n + width - 1) / width, flops, [&](const Index strip, int) {
    const Index start = strip * width;
    for (Index k = 0; k < a.cols(); k += kMostDepth) {
      if (k > 0) check_interrupt();
      add_square_columns(scale, a.block(0, k, n, std::min(kMostDepth, a.cols() - k)), c, start,
                         std::min(width, n - start), false);
    }
  });
}

Matrix square(const Factor& a) {
  Matrix result = Matrix::Zero(a.rows(), a.rows());
  add_square(1, a, result);
  mirror_lower(result);
  return result;
}

}  // namespace coregp

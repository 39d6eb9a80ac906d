#include "linalg/products.h"

#include <algorithm>

#include "linalg/lapack.h"
#include "linalg/session.h"

namespace coregp {
namespace {

constexpr Index kAlignment = 24;  // the rows of Eigen's widest micro-kernel
constexpr double kLongestTask = 2e9;
// Products go through Eigen in slices of this depth, which bounds its packing buffers.
constexpr Index kDepth = 256;
constexpr Index kHeight = 384;

void add_product_here(const double scale, const Factor& a, const Factor& b, MatrixView c) {
  const Routines& table = routines();
  const Index height = c.cols() == 1 ? c.rows() : kHeight;
  const Index depth = c.cols() == 1 ? a.cols() : kDepth;
  for (Index k = 0; k < a.cols(); k += depth) {
    const Index inner = std::min(depth, a.cols() - k);
    for (Index row = 0; row < c.rows(); row += height) {
      MatrixView part = c.middleRows(row, std::min(height, c.rows() - row));
      table.general(scale, a.block(row, k, part.rows(), inner).operand(),
                    b.block(k, 0, inner, c.cols()).operand(), output_of(part));
    }
  }
}

// A block on the diagonal: halved until it is small enough to be computed whole, off to the side.
void add_square_here(const double scale, const Factor& a, MatrixView c) {
  const Index n = c.rows();
  if (n <= kAlignment) {
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kAlignment, kAlignment> whole;
    add_product_here(scale, a, transposed(a), whole.setZero(n, n));
    for (Index j = 0; j < n; ++j) c.col(j).tail(n - j) += whole.col(j).tail(n - j);
    return;
  }
  const Index k = (n / kAlignment + 1) / 2 * kAlignment;
  const Factor top = a.block(0, 0, k, a.cols());
  const Factor bottom = a.block(k, 0, n - k, a.cols());
  add_square_here(scale, top, c.topLeftCorner(k, k));
  add_product_here(scale, bottom, transposed(top), c.bottomLeftCorner(n - k, k));
  add_square_here(scale, bottom, c.bottomRightCorner(n - k, n - k));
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
    add_square_here(scale, top, diagonal);
  }
  add_product(scale, a.block(start + width, 0, below, a.cols()), transposed(top),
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
  const Pieces pieces(by_rows ? c.rows() : c.cols(), flops);
  parallel_for(pieces.count(), flops, [&](const Index piece, int) {
    const Index start = pieces.start(piece);
    const Index size = pieces.size(piece);
    if (by_rows) {
      add_product_here(scale, a.block(start, 0, size, a.cols()), b, c.middleRows(start, size));
    } else {
      add_product_here(scale, a, b.block(0, start, b.rows(), size), c.middleCols(start, size));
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
  const Index width = std::clamp<Index>(n / strips / kAlignment, 2, 8) * kAlignment;
  parallel_for((n + width - 1) / width, flops, [&](const Index strip, int) {
    const Index start = strip * width;
    for (Index k = 0; k < a.cols(); k += kDepth) {
      if (k > 0) check_interrupt();
      add_square_columns(scale, a.block(0, k, n, std::min(kDepth, a.cols() - k)), c, start,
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

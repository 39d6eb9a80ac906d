// Matrix products, spread over the session's threads or handed to R's BLAS.
#pragma once

#include "linalg/matrix.h"
#include "linalg/routines.h"

namespace coregp {

// A matrix, or its transpose, as a factor of a product. It lives no longer than the call.
class Factor {
 public:
  template <typename Derived>
  Factor(const Eigen::MatrixBase<Derived>& a)  // NOLINT(google-explicit-constructor)
      : operand_{{a.derived().data(), a.rows(), a.cols(), a.derived().outerStride()},
                 Transpose::no} {
    static_assert(!Derived::IsRowMajor, "use transposed()");
  }

  Index rows() const { return is_transposed() ? operand_.matrix.cols : operand_.matrix.rows; }
  Index cols() const { return is_transposed() ? operand_.matrix.rows : operand_.matrix.cols; }
  bool is_transposed() const { return operand_.transpose == Transpose::yes; }
  const Operand& operand() const { return operand_; }

  Factor block(Index row, Index col, Index rows, Index cols) const;
  friend Factor transposed(Factor a);

 private:
  Operand operand_;
};

Factor transposed(Factor a);

inline Output output_of(MatrixView& a) { return {a.data(), a.rows(), a.cols(), a.outerStride()}; }

// C += scale A B.
void add_product(double scale, const Factor& a, const Factor& b, MatrixView c);
Matrix product(const Factor& a, const Factor& b);

// The lower triangle of C += scale A A'.
void add_square(double scale, const Factor& a, MatrixView c);
// A A', whole.
Matrix square(const Factor& a);

// Cuts `size` rows or columns into even, aligned pieces: enough for every thread to have the same
// number, and for each piece to end soon after an interrupt.
class Pieces {
 public:
  Pieces(Index size, double flops);
  // A single row or column left over joins the last piece, since alone it would round differently.
  Index count() const { return size_ <= 1 ? size_ : (size_ - 2) / step_ + 1; }
  Index start(const Index piece) const { return piece * step_; }
  Index size(const Index piece) const { return piece + 1 < count() ? step_ : size_ - start(piece); }

 private:
  Index size_;
  Index step_;
};

// The largest job given to R's BLAS in one call, during which it cannot be interrupted.
constexpr double kLongestCall = 2e10;

inline double flops_of(const Index a, const Index b, const Index c) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

}  // namespace coregp

#include "solvers/low_rank_update.h"

#include <algorithm>

namespace coregp {
namespace {

// Smaller blocks would make for slow products.
constexpr Index kSmallestBlock = 48;

// Where the block that starts here ends, with only zeros below it.
Index end_of_block(const Matrix& prior, const Index start) {
  Index end = std::min(start + kSmallestBlock, prior.rows());
  for (Index j = start; j < end; ++j) {
    Index last = prior.rows();
    while (last > end && prior(last - 1, j) == 0) --last;
    end = last;
  }
  return end;
}

}  // namespace

// K's diagonal grows by a little more than its rounding errors, so that it has a Cholesky factor.
PriorRoot::PriorRoot(const Matrix& prior) {
  const double share = 4 * kSmallestPivot + 2e-15 * static_cast<double>(prior.rows());
  for (Index start = 0, end = 0; start < prior.rows(); start = end) {
    end = end_of_block(prior, start);
    Matrix root = prior.block(start, start, end - start, end - start);
    root.diagonal() = ((1 + share) * root.diagonal()).cwiseMax(1e-280);
    cholesky(root);
    root.triangularView<Eigen::StrictlyUpper>().setZero();
    blocks_.push_back({start, std::move(root)});
  }
}

void PriorRoot::multiply(Matrix& x, const Transpose transpose) const {
  for (const auto& [start, root] : blocks_) {
    multiply_left(transpose == Transpose::yes ? transposed(root) : Factor(root),
                  x.middleRows(start, root.rows()));
  }
}

Matrix PriorRoot::around(Matrix x, const Transpose transpose) const {
  multiply(x, transpose);
  x.transposeInPlace();
  multiply(x, transpose);
  mirror_lower(x);
  return x;
}

Matrix PriorRoot::times(const Matrix& x) const {
  Matrix columns = x.transpose();
  multiply(columns, Transpose::yes);
  return columns.transpose();
}

Matrix PriorRoot::solved(Matrix x) const {
  for (const auto& [start, root] : blocks_) {
    solve_right(transposed(root), x.middleCols(start, root.rows()));
  }
  return x;
}

LowRankUpdate::LowRankUpdate(const Matrix& prior, Matrix precision)
    : root_(prior), precision_(std::move(precision)), factor_(root_.inward(precision_)) {
  factor_.diagonal().array() += 1;
  log_determinant_ = cholesky(factor_);
}

Matrix LowRankUpdate::loadings(Matrix covariances) const {
  return root_.solved(std::move(covariances));
}

Matrix LowRankUpdate::uncertainty(Matrix loadings, const Matrix& x) const {
  loadings -= root_.times(x);
  solve_right(transposed(factor_), loadings);
  return loadings;
}

Matrix LowRankUpdate::whiten(const Matrix& x) const {
  Matrix result = root_.times(x);
  solve_right(transposed(factor_), result);
  return result;
}

Matrix LowRankUpdate::posterior_covariance() const {
  Matrix inverse = factor_;
  invert_triangle(inverse);
  square_triangle(inverse);
  mirror_lower(inverse);
  return root_.outward(std::move(inverse));
}

Matrix LowRankUpdate::projected_inverse(const Index start, const Index size) const {
  return precision_.block(start, start, size, size) -
         square(whiten(precision_.middleRows(start, size)));
}

}  // namespace coregp

#include "solvers/low_rank_update.h"

#include <utility>

namespace coregp {
namespace {

// K's diagonal grows by a little more than its rounding errors, so that it has a Cholesky factor.
Matrix root_of(Matrix prior) {
  const double share = 4 * kSmallestPivot + 2e-15 * static_cast<double>(prior.rows());
  prior.diagonal() = ((1 + share) * prior.diagonal()).cwiseMax(1e-280);
  cholesky(prior);
  prior.triangularView<Eigen::StrictlyUpper>().setZero();
  return prior;
}

// X R, for a lower triangular R.
Matrix times_root(const Matrix& x, const Matrix& root) {
  Matrix columns = x.transpose();
  multiply_left(transposed(root), columns);
  return columns.transpose();
}

}  // namespace

LowRankUpdate::LowRankUpdate(Matrix prior, Matrix precision)
    : root_(root_of(std::move(prior))),
      precision_(std::move(precision)),
      factor_(times_root(precision_, root_)) {
  multiply_left(transposed(root_), factor_);
  factor_.diagonal().array() += 1;
  log_determinant_ = cholesky(factor_);
}

Matrix LowRankUpdate::loadings(Matrix covariances) const {
  solve_right(transposed(root_), covariances);
  return covariances;
}

Matrix LowRankUpdate::uncertainty(Matrix loadings, const Matrix& x) const {
  loadings -= times_root(x, root_);
  solve_right(transposed(factor_), loadings);
  return loadings;
}

Matrix LowRankUpdate::whiten(const Matrix& x) const {
  Matrix result = times_root(x, root_);
  solve_right(transposed(factor_), result);
  return result;
}

Matrix LowRankUpdate::posterior_covariance() const {
  Matrix half = root_;
  solve_right(transposed(factor_), half);
  return square(half);
}

Matrix LowRankUpdate::projected_inverse() const { return precision_ - square(whiten(precision_)); }

}  // namespace coregp

// Regression::leave_out(). With Q = S^-1 - S^-1 X (X' S^-1 X)^-1 X' S^-1, the errors of predicting
// a group g from the rest are Q_gg^-1 (Q y)_g, and their covariance is Q_gg^-1 (Dubrule 1983).
#include <algorithm>
#include <cmath>
#include <limits>

#include "inference/regression.h"
#include "linalg/cholesky.h"
#include "linalg/session.h"

namespace coregp {
namespace {

// A group that keeps less than this share of its precision once β is estimated determines β.
constexpr double kUnidentified = 1e-9;

// A^-1 for a symmetric A that need not be definite, by Gauss-Jordan elimination in order.
// `reference` gives the size of a sound pivot; the result is NaN if one falls far below it.
Matrix small_inverse(Matrix a, const Vector& reference) {
  for (Index k = 0; k < a.rows(); ++k) {
    const double pivot = a(k, k);
    if (!(std::abs(pivot) > kUnidentified * std::abs(reference[k]))) {
      return Matrix::Constant(a.rows(), a.cols(), std::numeric_limits<double>::quiet_NaN());
    }
    const Vector column = a.col(k) / pivot;
    for (Index j = 0; j < a.cols(); ++j) {
      if (j != k) a.col(j) -= a(k, j) * column;
    }
    a.col(k) = column;
    a.row(k) = column.transpose();
    a(k, k) = -1 / pivot;
  }
  return -a;
}

Matrix block_inverse(const Matrix& a, const Vector& reference) {
  constexpr Index kWorthAFactorization = 32;
  if (a.rows() > kWorthAFactorization) {
    try {
      Matrix result = inverse(a);
      if (kUnidentified * result.diagonal().cwiseProduct(reference).maxCoeff() < 1) return result;
    } catch (const NotPositiveDefinite&) {
      return small_inverse(a, reference);
    }
  }
  return small_inverse(a, reference);
}

// The log of the normal density of `error`, less that of each entry alone. `solved` is
// covariance^-1 error. NaN if the covariance is not positive definite.
double log_dependence(Matrix covariance, const Vector& error, const Vector& solved) {
  const Vector variance = covariance.diagonal();
  try {
    const double alone = (variance.array().log() + error.array().square() / variance.array()).sum();
    return 0.5 * (alone - cholesky(covariance) - error.dot(solved));
  } catch (const NotPositiveDefinite&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace

Vector Regression::solve_residuals(const std::function<void(const Matrix&)>& visit) {
  const Matrix mix = whitening_mix();
  const Index width = columns_at_a_time(system_->noise.size());
  Vector alpha;
  for (Index start = 0; start < mix.cols(); start += width) {
    check_interrupt();
    Matrix solved = solver_->solved(mix.middleCols(start, std::min(width, mix.cols() - start)));
    if (start == 0) {
      alpha = solved.col(0);
      solved.col(0).setZero();
    }
    visit(solved);
  }
  return alpha;
}

LeftOut Regression::leave_each_out() {
  const Vector whole = solver_->inverse_diagonal();
  Vector kept = whole;
  const Vector alpha =
      solve_residuals([&](const Matrix& absorbed) { kept -= absorbed.rowwise().squaredNorm(); });
  const Vector variance =
      (kept.array().abs() > kUnidentified * whole.array().abs())
          .select(kept.cwiseInverse(), std::numeric_limits<double>::quiet_NaN());
  return {{system_->response - alpha.cwiseProduct(variance), variance}, Vector::Zero(alpha.size())};
}

LeftOut Regression::leave_groups_out(const std::vector<Indices>& groups) {
  std::vector<Matrix> blocks = solver_->inverse_blocks(groups);
  std::vector<Vector> whole;
  whole.reserve(blocks.size());
  for (const Matrix& block : blocks) whole.emplace_back(block.diagonal());
  const Vector alpha = solve_residuals([&](const Matrix& absorbed) {
    parallel_for(length(groups),
                 [&](const Index g, int) { blocks[g] -= square(take_rows(absorbed, groups[g])); });
  });
  LeftOut result{{system_->response, Vector(alpha.size())}, Vector(length(groups))};
  parallel_for(length(groups), [&](const Index g, int) {
    const Indices& group = groups[g];
    const Matrix covariance = block_inverse(blocks[g], whole[g]);
    const Matrix error = product(covariance, take_rows(alpha, group));
    result.dependence[g] = log_dependence(covariance, error, take_rows(alpha, group));
    for (Index a = 0; a < length(group); ++a) {
      result.mean[group[a]] -= error(a, 0);
      result.variance[group[a]] = covariance(a, a);
    }
  });
  return result;
}

LeftOut Regression::leave_out(const std::vector<Indices>& groups) {
  const Vector& noise = system_->noise;
  LeftOut result = length(groups) == noise.size() ? leave_each_out() : leave_groups_out(groups);
  result.variance -= noise;
  if (noise.minCoeff() >= 0) {
    result.variance = clamp_rounding(result.variance, *system_, solver_->points(), noise);
  }
  return result;
}

}  // namespace coregp

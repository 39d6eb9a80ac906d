#include "inference/regression.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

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

}  // namespace

Matrix Design::expanded(const Points& points) const {
  Matrix x = Matrix::Zero(points.size(), n_coefficients());
  for (Index i = 0; i < points.size(); ++i) {
    const Index p = points.output[i];
    for (Index c = first[p]; c < first[p + 1]; ++c) x(i, c) = values(points.row[i], c - first[p]);
  }
  return x;
}

Regression::Regression(std::unique_ptr<Solver> solver, const Matrix& design, Vector prior_precision,
                       const Method method)
    : solver_(std::move(solver)),
      prior_precision_(std::move(prior_precision)),
      method_(method),
      columns_(design.rows(), 1 + design.cols()) {
  columns_.rightCols(design.cols()) = design;
}

System& Regression::next_system(Covariance covariance) {
  Matrix columns = std::move(system_ ? system_->columns : columns_);
  Vector noise = system_ ? std::move(system_->noise) : Vector(columns.rows());
  return system_.emplace(System{std::move(covariance), std::move(noise), std::move(columns)});
}

void Regression::condition() {
  const Factorization factorization = solver_->factorize(*system_);
  const Matrix& gram = factorization.gram;
  log_determinant_ = factorization.log_determinant;

  const Index p = n_coefficients();
  root_ = gram.bottomRightCorner(p, p);
  root_.diagonal() += prior_precision_;
  cholesky(root_);
  Matrix beta = gram.col(0).tail(p).transpose();
  solve_right(transposed(root_), beta);
  quadratic_ = gram(0, 0) - beta.squaredNorm();
  solve_right(root_, beta);
  residual_mix_.resize(1 + p);
  residual_mix_[0] = 1;
  residual_mix_.tail(p) = -beta.row(0).transpose();
  if (!std::isfinite(log_determinant_ + quadratic_)) throw NotPositiveDefinite();
}

double Regression::log_likelihood() const {
  const auto n = static_cast<double>(system_->noise.size());
  const double ml = -0.5 * (n * kLogTwoPi + log_determinant_ + quadratic_);
  if (method_ == Method::ml) return ml;
  return ml + 0.5 * static_cast<double>(n_coefficients()) * kLogTwoPi -
         root_.diagonal().array().log().sum();
}

Gradient Regression::differentiate(const FreeParameters& free) {
  const Index p = n_coefficients();
  Matrix mix = Matrix::Identity(1 + p, method_ == Method::ml ? 1 : 1 + p);
  mix.col(0) = residual_mix_;
  // -½ log|X' S^-1 X| varies as -½ tr(R' S^-1 R) does at R = X L^-T.
  if (method_ == Method::reml) solve_right(transposed(root_), mix.bottomRightCorner(p, p));
  Gradient result = solver_->differentiate(mix, free);
  if (free.count > 0) {
    Matrix absorbed = result.curvature.cross.rightCols(p);
    solve_right(transposed(root_), absorbed);
    result.curvature.information = 0.5 * (result.curvature.information - square(absorbed));
  }
  return result;
}

Matrix Regression::coefficient_covariance() const {
  Matrix factor = Matrix::Identity(n_coefficients(), n_coefficients());
  solve_right(transposed(root_), factor);
  return square(factor);
}

double Regression::least_trend_pivot() const {
  double least = 1;
  for (Index i = 0; i < root_.rows(); ++i) {
    least = std::min(least, root_(i, i) * root_(i, i) / root_.row(i).head(i + 1).squaredNorm());
  }
  return least;
}

Regression::Residuals Regression::residuals() {
  const Matrix solved = solver_->solved();
  Residuals result{product(solved, residual_mix_), solved.rightCols(n_coefficients())};
  solve_right(transposed(root_), result.absorbed);
  return result;
}

Regression::Fitted Regression::fitted() {
  const Residuals parts = residuals();
  const auto noise = system_->noise.array();
  return {system_->columns.col(0).array() - noise * parts.alpha.array(),
          noise * (1 - noise * solver_->inverse_diagonal().array()),
          noise.square() * parts.absorbed.rowwise().squaredNorm().array()};
}

Matrix Regression::trend_factor(const Marginals& marginals, const Matrix& design) const {
  Matrix factor = design - marginals.means.rightCols(n_coefficients());
  solve_right(transposed(root_), factor);
  return factor;
}

Vector Regression::mean_of(const Marginals& marginals, const Matrix& design) const {
  return product(marginals.means, residual_mix_) + product(design, coefficients());
}

Moments Regression::predict(const Points& at, const Matrix& design) {
  const Marginals marginals = solver_->predict(at);
  // Rounding can leave a variance just below zero at a noise-free observation.
  return {mean_of(marginals, design),
          marginals.variance.cwiseMax(0) + trend_factor(marginals, design).rowwise().squaredNorm()};
}

Matrix Regression::covariance(const Points& at, const Matrix& design) {
  Matrix result = solver_->covariance(at);
  result.diagonal() = result.diagonal().cwiseMax(0);
  if (n_coefficients() > 0) {
    add_square(1, trend_factor(solver_->predict(at), design), result);
    mirror_lower(result);
  }
  return result;
}

Matrix Regression::draw(const Points& at, const Matrix& design, const Index count,
                        const NormalSource& normal) {
  const Marginals marginals = solver_->predict(at);
  Matrix draws = solver_->draw(at, count, normal);
  Matrix for_trend(n_coefficients(), count);
  normal(for_trend);
  add_product(1, trend_factor(marginals, design), for_trend, draws);
  draws.colwise() += mean_of(marginals, design);
  return draws;
}

// With Q = S^-1 - S^-1 X (X' S^-1 X)^-1 X' S^-1, a group's errors are Q_gg^-1 (Q y)_g and their
// covariance is Q_gg^-1 (Dubrule 1983).
Moments Regression::leave_out(const std::vector<Indices>& groups) {
  const Residuals parts = residuals();
  const Vector& alpha = parts.alpha;
  const Matrix& absorbed = parts.absorbed;
  Moments result{system_->columns.col(0), Vector(alpha.size())};

  if (length(groups) == alpha.size()) {
    const Vector whole = solver_->inverse_diagonal();
    const Vector kept = whole - absorbed.rowwise().squaredNorm();
    result.variance = (kept.array().abs() > kUnidentified * whole.array().abs())
                          .select(kept.cwiseInverse(), std::numeric_limits<double>::quiet_NaN());
    result.mean -= alpha.cwiseProduct(result.variance);
    return result;
  }
  const std::vector<Matrix> blocks = solver_->inverse_blocks(groups);
  parallel_for(length(groups), [&](const Index g, int) {
    const Indices& group = groups[g];
    const Matrix spread =
        block_inverse(blocks[g] - square(take_rows(absorbed, group)), blocks[g].diagonal());
    const Matrix error = product(spread, take_rows(alpha, group));
    for (Index a = 0; a < length(group); ++a) {
      result.mean[group[a]] -= error(a, 0);
      result.variance[group[a]] = spread(a, a);
    }
  });
  return result;
}

}  // namespace coregp

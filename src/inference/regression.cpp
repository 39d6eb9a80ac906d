#include "inference/regression.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.h"

namespace coregp {

Regression::Regression(std::unique_ptr<Solver> solver, const Design& design, Vector prior_precision,
                       const Method method)
    : solver_(std::move(solver)),
      design_(design),
      prior_precision_(std::move(prior_precision)),
      method_(method) {}

System& Regression::next_system(Covariance covariance) {
  if (system_) {
    system_->covariance = std::move(covariance);
    return *system_;
  }
  const Index n = design_.values.rows();
  return system_.emplace(System{std::move(covariance), Vector(n), Vector(n), design_});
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

Matrix Regression::whitening_mix() const {
  const Index p = n_coefficients();
  Matrix mix = Matrix::Identity(1 + p, 1 + p);
  mix.col(0) = residual_mix_;
  solve_right(transposed(root_), mix.bottomRightCorner(p, p));
  return mix;
}

Gradient Regression::differentiate(const FreeParameters& free) {
  // -½ log|X' S^-1 X| varies as -½ tr(R' S^-1 R) does at R = X L^-T.
  Gradient result =
      solver_->differentiate(method_ == Method::ml ? Matrix(residual_mix_) : whitening_mix(), free);
  if (free.count > 0) {
    Matrix absorbed = result.curvature.cross.rightCols(n_coefficients());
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

Regression::Fitted Regression::fitted() {
  const Index p = n_coefficients();
  const Matrix mix = whitening_mix();
  Marginals marginals = solver_->marginals(mix);
  // Adding X β to the first column gives the mean, and taking X L^-T from the rest gives minus the
  // trend's factor.
  design_.add_times(Matrix(-mix.bottomRows(p)), marginals.means);
  return {
      marginals.means.col(0),
      clamp_rounding(std::move(marginals.variance), *system_, solver_->points(), system_->noise),
      marginals.means.rightCols(p).rowwise().squaredNorm()};
}

Matrix Regression::trend_factor(const Points& at, const Design& design) {
  return trend_factor_of(solver_->predict_means(at), design);
}

Matrix Regression::trend_factor_of(const Matrix& means, const Design& design) const {
  Matrix factor = -means.rightCols(n_coefficients());
  design.add_to(factor);
  solve_right(transposed(root_), factor);
  return factor;
}

Vector Regression::mean_of(const Matrix& means, const Design& design) const {
  Matrix mean = product(means, residual_mix_);
  design.add_times(coefficients(), mean);
  return mean;
}

Moments Regression::predict(const Points& at, const Design& design) {
  const Marginals marginals = solver_->predict(at);
  return {mean_of(marginals.means, design),
          clamp_rounding(marginals.variance, *system_, at) +
              trend_factor_of(marginals.means, design).rowwise().squaredNorm()};
}

Matrix Regression::covariance(const Points& at, const Design& design, const Indices& labels) {
  Matrix result = labels.empty() ? solver_->covariance(at) : solver_->covariance_within(at, labels);
  result.diagonal() = clamp_rounding(result.diagonal(), *system_, at);
  if (n_coefficients() > 0) {
    add_square(1, trend_factor(at, design), result);
    mirror_lower(result);
  }
  return result;
}

Matrix Regression::draw(const Points& at, const Design& design, const Index count,
                        const NormalSource& normal) {
  const Matrix means = solver_->predict_means(at);
  Matrix draws = solver_->draw(at, count, normal);
  Matrix for_trend(n_coefficients(), count);
  normal(for_trend);
  add_product(1, trend_factor_of(means, design), for_trend, draws);
  draws.colwise() += mean_of(means, design);
  return draws;
}

}  // namespace coregp

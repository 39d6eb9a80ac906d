#include "inference/step.h"

#include <algorithm>
#include <cmath>

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"

namespace coregp {

LocalModel::LocalModel(const Quadratic& at, const ParameterMap& map) {
  Vector open = Vector::Ones(map.size());
  for (Index k = 0; k < map.size(); ++k) open[k] = map.is_blocked(k, at) ? 0 : 1;
  gradient_ = open.cwiseProduct(at.gradient);
  roughness_ = at.roughness;
  reach_ = at.reach;
  // In these units the quartic term is about as strong in every direction.
  const Vector unit = (at.weights.array() + 1).sqrt();
  const Vector inverse = open.cwiseQuotient(unit);
  const Spectrum spectrum(inverse.asDiagonal() * (at.information + at.bending) *
                          inverse.asDiagonal());
  curvature_ = square(Matrix(unit.asDiagonal() * spectrum.vectors *
                             spectrum.values.cwiseAbs().cwiseSqrt().asDiagonal()));
  curvature_.diagonal().array() += 1e10 * (1 - open.array());
  upward_ = inverse.cwiseProduct(spectrum.vectors.col(0));
  upward_curvature_ = -spectrum.values[0];
}

Matrix LocalModel::corrected(const std::deque<Secant>& secants) const {
  // Powell's damping keeps the result positive definite.
  constexpr double kLeastShare = 0.2;
  Matrix result = curvature_;
  for (const Secant& secant : secants) {
    const Vector expected = product(result, secant.step);
    const double modelled = secant.step.dot(expected);
    const double seen = secant.step.dot(secant.fall);
    if (!(modelled > 0)) continue;
    const double trust =
        seen < kLeastShare * modelled ? (1 - kLeastShare) * modelled / (modelled - seen) : 1;
    const Vector fall = trust * secant.fall + (1 - trust) * expected;
    add_square(1 / secant.step.dot(fall), fall, result);
    add_square(-1 / modelled, expected, result);
    mirror_lower(result);
  }
  return result;
}

// Solves (curvature + λ roughness + μ I) δ = g, where λ = 2 caution δ' roughness δ, and μ keeps δ
// within the radius.
Step LocalModel::step(const Matrix& curvature, const Trust& trust) const {
  double lambda = 0;
  double mu = 1e-10;
  double rough = 0;
  Vector change = Vector::Zero(gradient_.size());
  for (int round = 0; round < 40; ++round) {
    Matrix root = curvature + lambda * roughness_;
    root.diagonal().array() = root.diagonal().array() * (1 + 1e-12) + mu / reach_.array().square();
    try {
      cholesky(root);
    } catch (const NotPositiveDefinite&) {
      mu *= 100;
      continue;
    }
    Matrix row = gradient_.transpose();
    solve_right(transposed(root), row);
    solve_right(root, row);
    change = row.transpose();
    const double norm = change.cwiseQuotient(reach_).norm();
    rough = std::max(0.0, change.dot(Vector(product(roughness_, change))));
    if (norm == 0) break;
    const double wanted =
        2 * trust.caution * rough * std::min(1.0, std::pow(trust.radius / norm, 2));
    const bool is_inside = norm < 1.05 * trust.radius && (mu < 2e-10 || norm > 0.9 * trust.radius);
    const bool is_negligible = std::max(wanted, lambda) * rough < 0.01 * gradient_.dot(change);
    if (is_inside && (is_negligible || std::abs(wanted - lambda) < 0.2 * lambda)) break;
    // Newton's method on 1 / |δ|, which is nearly linear in μ.
    row = change.cwiseQuotient(reach_.cwiseAbs2()).transpose();
    solve_right(transposed(root), row);
    mu = std::max(1e-10, mu + norm * norm / row.squaredNorm() * (norm / trust.radius - 1));
    lambda = lambda == 0 ? std::min(wanted, gradient_.dot(change) / (rough + 1e-300))
                         : std::cbrt(lambda * lambda * wanted);
  }
  const double norm = change.cwiseQuotient(reach_).norm();
  const double length = std::min(norm, 1.05 * trust.radius);
  if (length < norm) change *= length / norm;
  return {change, gradient_.dot(change) - 0.5 * change.dot(Vector(product(curvature, change))),
          length};
}

Step LocalModel::escape(const Trust& trust) const {
  if (!(upward_curvature_ > 0)) return {};
  const double rough = upward_.dot(Vector(product(roughness_, upward_)));
  const double quartic = trust.caution * rough * rough;
  const double norm = upward_.cwiseQuotient(reach_).norm();
  const double size =
      std::min(std::sqrt(upward_curvature_ / (2 * quartic + 1e-300)), trust.radius / norm);
  const double slope = gradient_.dot(upward_);
  return {(slope < 0 ? -size : size) * upward_,
          size * (std::abs(slope) + 0.5 * size * (upward_curvature_ - quartic * size * size)),
          size * norm};
}

}  // namespace coregp

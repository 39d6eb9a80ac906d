#include "inference/step.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"

namespace coregp {
namespace {

// A coordinate with this much more curvature stays where it is.
constexpr double kPinned = 1e10;
constexpr int kMostBoundsMet = 4;

}  // namespace

LocalModel::LocalModel(Quadratic at) : at_(std::move(at)) {
  const Vector room = (at_.gradient.array() > 0).select(at_.most, -at_.least);
  const Vector open = (room.array() > 1e-10).cast<double>();
  gradient_ = open.cwiseProduct(at_.gradient);
  // In these units the quartic term is about as strong in every direction.
  const Vector unit = (at_.weights.array() + 1).sqrt();
  const Vector inverse = open.cwiseQuotient(unit);
  const Spectrum spectrum(inverse.asDiagonal() * (at_.information + at_.bending) *
                          inverse.asDiagonal());
  curvature_ = square(Matrix(unit.asDiagonal() * spectrum.vectors *
                             spectrum.values.cwiseAbs().cwiseSqrt().asDiagonal()));
  curvature_.diagonal().array() += kPinned * (1 - open.array());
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
    add_product(1 / secant.step.dot(fall), fall, transposed(fall), result);
    add_product(-1 / modelled, expected, transposed(expected), result);
  }
  return result;
}

// Solves (curvature + λ roughness + μ I) δ = g, where λ = 2 caution δ' roughness δ, and μ keeps δ
// within the radius.
Vector LocalModel::unbounded_step(const Matrix& curvature, const Vector& gradient,
                                  const Trust& trust) const {
  double lambda = 0;
  double mu = 1e-10;
  double rough = 0;
  Vector change = Vector::Zero(gradient.size());
  for (int round = 0; round < 40; ++round) {
    Matrix root = curvature + lambda * at_.roughness;
    root.diagonal().array() =
        root.diagonal().array() * (1 + 1e-12) + mu / at_.reach.array().square();
    try {
      cholesky(root);
    } catch (const NotPositiveDefinite&) {
      mu *= 100;
      continue;
    }
    Matrix row = gradient.transpose();
    solve_right(transposed(root), row);
    solve_right(root, row);
    change = row.transpose();
    const double norm = length_of(change);
    rough = std::max(0.0, change.dot(Vector(product(at_.roughness, change))));
    if (norm == 0) break;
    const double wanted =
        2 * trust.caution * rough * std::min(1.0, std::pow(trust.radius / norm, 2));
    const bool is_inside = norm < 1.05 * trust.radius && (mu < 2e-10 || norm > 0.9 * trust.radius);
    const bool is_negligible = std::max(wanted, lambda) * rough < 0.01 * gradient.dot(change);
    if (is_inside && (is_negligible || std::abs(wanted - lambda) < 0.2 * lambda)) break;
    // Newton's method on 1 / |δ|, which is nearly linear in μ.
    row = change.cwiseQuotient(at_.reach.cwiseAbs2()).transpose();
    solve_right(transposed(root), row);
    mu = std::max(1e-10, mu + norm * norm / row.squaredNorm() * (norm / trust.radius - 1));
    lambda = lambda == 0 ? std::min(wanted, gradient.dot(change) / (rough + 1e-300))
                         : std::cbrt(lambda * lambda * wanted);
  }
  return change * std::min(1.0, 1.05 * trust.radius / (length_of(change) + 1e-300));
}

// The first coordinate to meet a bound stays there, and the others are chosen again.
Step LocalModel::step(const Matrix& curvature, const Trust& trust) const {
  Vector change = unbounded_step(curvature, gradient_, trust);
  Vector fixed = Vector::Zero(change.size());
  Vector open = Vector::Ones(change.size());
  for (int met = 0; met < kMostBoundsMet; ++met) {
    const Vector inside = change.cwiseMax(at_.least).cwiseMin(at_.most);
    const Vector excess = (change - inside).cwiseAbs().cwiseProduct(open);
    Index k = 0;
    if (!((excess.array() / (change.array().abs() + 1e-9)).maxCoeff(&k) > 0.01)) break;
    fixed[k] = inside[k];
    open[k] = 0;
    Matrix pinned = curvature;
    pinned.diagonal().array() += kPinned * (1 - open.array());
    const Vector gradient = open.cwiseProduct(gradient_ - product(curvature, fixed));
    change = fixed + open.cwiseProduct(unbounded_step(pinned, gradient, trust));
  }
  return {change, gradient_.dot(change) - 0.5 * change.dot(Vector(product(curvature, change))),
          length_of(change)};
}

Step LocalModel::escape(const Trust& trust) const {
  if (!(upward_curvature_ > 0)) return {};
  const double rough = upward_.dot(Vector(product(at_.roughness, upward_)));
  const double quartic = trust.caution * rough * rough;
  const double norm = length_of(upward_);
  const double size =
      std::min(std::sqrt(upward_curvature_ / (2 * quartic + 1e-300)), trust.radius / norm);
  const double slope = gradient_.dot(upward_);
  return {(slope < 0 ? -size : size) * upward_,
          size * (std::abs(slope) + 0.5 * size * (upward_curvature_ - quartic * size * size)),
          size * norm};
}

}  // namespace coregp

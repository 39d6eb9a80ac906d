#include "optimizer/step.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/spectrum.h"

namespace coregp {
namespace {

// Adding this to the curvature of a coordinate holds it where it is.
constexpr double kPinned = 1e10;
constexpr int kMostBoundsMet = 4;

}  // namespace

LocalModel::LocalModel(Quadratic at) : at_(std::move(at)) {
  const Vector room = (at_.gradient.array() > 0).select(at_.highest_step, -at_.lowest_step);
  const Vector is_free = (room.array() > 1e-10).cast<double>();
  gradient_ = is_free.cwiseProduct(at_.gradient);
  if (at_.second_order.isZero(0)) {
    // The information alone curves upwards nowhere, so it needs no eigenvalues.
    curvature_ = is_free.asDiagonal() * at_.information * is_free.asDiagonal();
    curvature_.diagonal().array() += kPinned * (1 - is_free.array());
    return;
  }
  // In these units the quartic term is about as strong in every direction.
  const Vector unit = (at_.quartic_weights.array() + 1).sqrt();
  const Vector inverse = is_free.cwiseQuotient(unit);
  const Spectrum spectrum(inverse.asDiagonal() * (at_.information + at_.second_order) *
                          inverse.asDiagonal());
  curvature_ = square(Matrix(unit.asDiagonal() * spectrum.vectors *
                             spectrum.values.cwiseAbs().cwiseSqrt().asDiagonal()));
  curvature_.diagonal().array() += kPinned * (1 - is_free.array());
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
    const double seen = secant.step.dot(secant.gradient_change);
    if (!(modelled > 0)) continue;
    const double share =
        seen < kLeastShare * modelled ? (1 - kLeastShare) * modelled / (modelled - seen) : 1;
    const Vector damped = share * secant.gradient_change + (1 - share) * expected;
    add_product(1 / secant.step.dot(damped), damped, transposed(damped), result);
    add_product(-1 / modelled, expected, transposed(expected), result);
  }
  return result;
}

// With H the curvature, Q the quartic matrix and ω its factor, the gain g'δ - δ'Hδ/2 - ω(δ'Qδ)²/2
// is greatest where (H + λQ + μ diag(scale)^-2) δ = g. Here λ = 2ω δ'Qδ, and μ ≥ 0 is the Lagrange
// multiplier of the radius. Both depend on δ, and are found together by iteration.
Vector LocalModel::unbounded_step(const Matrix& curvature, const Vector& gradient,
                                  const Region& region) const {
  double lambda = 0;
  double mu = 1e-10;
  double form = 0;  // δ'Qδ
  Vector change = Vector::Zero(gradient.size());
  for (int round = 0; round < 40; ++round) {
    Matrix root = curvature + lambda * at_.quartic;
    root.diagonal().array() =
        root.diagonal().array() * (1 + 1e-12) + mu / at_.scale.array().square();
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
    form = std::max(0.0, change.dot(Vector(product(at_.quartic, change))));
    if (norm == 0) break;
    const double wanted =
        2 * region.quartic_factor * form * std::min(1.0, std::pow(region.radius / norm, 2));
    const bool is_inside =
        norm < 1.05 * region.radius && (mu < 2e-10 || norm > 0.9 * region.radius);
    const bool is_negligible = std::max(wanted, lambda) * form < 0.01 * gradient.dot(change);
    if (is_inside && (is_negligible || std::abs(wanted - lambda) < 0.2 * lambda)) break;
    // Newton's method on 1 / |δ|, which is nearly linear in μ.
    row = change.cwiseQuotient(at_.scale.cwiseAbs2()).transpose();
    solve_right(transposed(root), row);
    mu = std::max(1e-10, mu + norm * norm / row.squaredNorm() * (norm / region.radius - 1));
    // δ'Qδ falls at most as 1 / λ², and for that rate this geometric mean is the fixed point.
    lambda = lambda == 0 ? std::min(wanted, gradient.dot(change) / (form + 1e-300))
                         : std::cbrt(lambda * lambda * wanted);
  }
  return change * std::min(1.0, 1.05 * region.radius / (length_of(change) + 1e-300));
}

// An active-set method: the coordinate that would meet its bound first is held there, and the step
// in the others is found again.
Step LocalModel::step(const Matrix& curvature, const Region& region) const {
  Vector change = unbounded_step(curvature, gradient_, region);
  Vector fixed = Vector::Zero(change.size());
  Vector is_free = Vector::Ones(change.size());
  for (int met = 0; met < kMostBoundsMet; ++met) {
    const Vector inside = change.cwiseMax(at_.lowest_step).cwiseMin(at_.highest_step);
    const Vector excess = (change - inside).cwiseAbs().cwiseProduct(is_free);
    Index k = 0;
    if (!((excess.array() / (change.array().abs() + 1e-9)).maxCoeff(&k) > 0.01)) break;
    fixed[k] = inside[k];
    is_free[k] = 0;
    Matrix pinned = curvature;
    pinned.diagonal().array() += kPinned * (1 - is_free.array());
    const Vector gradient = is_free.cwiseProduct(gradient_ - product(curvature, fixed));
    change = fixed + is_free.cwiseProduct(unbounded_step(pinned, gradient, region));
  }
  return {change, gradient_.dot(change) - 0.5 * change.dot(Vector(product(curvature, change))),
          length_of(change)};
}

Step LocalModel::saddle_step(const Region& region) const {
  if (!(upward_curvature_ > 0)) return {};
  const double form = upward_.dot(Vector(product(at_.quartic, upward_)));
  const double quartic = region.quartic_factor * form * form;
  // A step of size t gains (curvature t² - quartic t⁴) / 2, beside what the slope gives.
  const double norm = length_of(upward_);
  const double size =
      std::min(std::sqrt(upward_curvature_ / (2 * quartic + 1e-300)), region.radius / norm);
  const double slope = gradient_.dot(upward_);
  return {(slope < 0 ? -size : size) * upward_,
          size * (std::abs(slope) + 0.5 * size * (upward_curvature_ - quartic * size * size)),
          size * norm};
}

}  // namespace coregp

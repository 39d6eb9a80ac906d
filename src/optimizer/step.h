// The trust-region subproblem: the best step under a local model of the objective.
#pragma once

#include <deque>

#include "optimizer/objective.h"

namespace coregp {

struct Step {
  Vector change;
  double gain = 0;    // as predicted
  double length = 0;  // in the trust region's norm
};

// A secant pair of BFGS: a past step, and the gradient before it less the gradient after it.
struct Secant {
  Vector step;
  Vector gradient_change;
};

// The two limits on a step. Both tighten when the model predicts badly.
struct Region {
  double radius = 1;
  double quartic_factor = 1;  // multiplies the quartic term
};

// The curvature is minus the Hessian, with each eigenvalue replaced by its absolute value, so that
// a Newton step leads away from a saddle point. In directions with next to no curvature, such as a
// rotation of W or a trade of W for kappa, it is the quartic term that keeps the step short.
class LocalModel {
 public:
  explicit LocalModel(Quadratic at);

  const Quadratic& at() const { return at_; }
  const Matrix& curvature() const { return curvature_; }
  // The curvature after a BFGS update for each secant pair.
  Matrix corrected(const std::deque<Secant>& secants) const;

  Step step(const Matrix& curvature, const Region& region) const;
  // Along the direction in which the objective curves upwards most. This leaves a saddle point even
  // where the gradient is zero.
  Step saddle_step(const Region& region) const;

 private:
  Vector unbounded_step(const Matrix& curvature, const Vector& gradient,
                        const Region& region) const;
  double length_of(const Vector& change) const { return change.cwiseQuotient(at_.scale).norm(); }

  Quadratic at_;
  Vector gradient_;  // projected: zero where it points out of the bounds
  Matrix curvature_;
  Vector upward_;  // the direction of saddle_step()
  double upward_curvature_ = 0;
};

}  // namespace coregp

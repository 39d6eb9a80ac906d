// One step of the optimizer, from a local model of the objective.
#pragma once

#include <deque>

#include "inference/parameter_map.h"

namespace coregp {

struct Step {
  Vector change;
  double gain = 0;  // as predicted
  double length = 0;
};

// A past step, and the fall in the gradient over it.
struct Secant {
  Vector step;
  Vector fall;
};

struct Trust {
  double radius = 1;
  double caution = 1;  // multiplies the quartic term
};

// The curvature is made positive by taking absolute eigenvalues, which turns a saddle into a slope.
// The quartic term then keeps steps out of the directions that only rotate W or trade it for kappa.
class LocalModel {
 public:
  explicit LocalModel(Quadratic at);

  const Quadratic& at() const { return at_; }

  // The curvature, corrected by BFGS updates for what the average information leaves out.
  Matrix corrected(const std::deque<Secant>& secants) const;
  const Matrix& curvature() const { return curvature_; }

  Step step(const Matrix& curvature, const Trust& trust) const;
  // Along the direction in which the objective curves upwards most, where the gradient may be zero.
  Step escape(const Trust& trust) const;

 private:
  Vector unbounded_step(const Matrix& curvature, const Vector& gradient, const Trust& trust) const;
  double length_of(const Vector& change) const { return change.cwiseQuotient(at_.reach).norm(); }

  Quadratic at_;
  Vector gradient_;  // without what pushes against a bound
  Matrix curvature_;
  Vector upward_;  // that direction
  double upward_curvature_;
};

}  // namespace coregp

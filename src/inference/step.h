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
  LocalModel(const Quadratic& at, const ParameterMap& map);

  // The curvature, corrected by BFGS updates for what the average information leaves out.
  Matrix corrected(const std::deque<Secant>& secants) const;
  const Matrix& curvature() const { return curvature_; }

  Step step(const Matrix& curvature, const Trust& trust) const;
  // Along the direction in which the objective curves upwards most, where the gradient may be zero.
  Step escape(const Trust& trust) const;

 private:
  Vector reach_;
  Vector gradient_;
  Matrix roughness_;
  Matrix curvature_;
  Vector upward_;  // that direction
  double upward_curvature_;
};

}  // namespace coregp

// All that the optimizer knows of the function that it maximizes.
#pragma once

#include <cmath>
#include <utility>

#include "linalg/matrix.h"

namespace coregp {

// The objective near the point z. A step δ is predicted to gain
//
//   g'δ - δ'(information + second_order)δ / 2 - (δ' quartic δ)² / 2.
//
// The quartic term is for coordinates that enter the objective through their squares, and is
// derived in inference/parameter_map.cpp.
struct Quadratic {
  // With no second-order or quartic term, unit scales and no bounds.
  Quadratic(Vector at, Vector slope, Matrix curvature)
      : z(std::move(at)),
        gradient(std::move(slope)),
        information(std::move(curvature)),
        second_order(Matrix::Zero(z.size(), z.size())),
        quartic(second_order),
        quartic_weights(Vector::Zero(z.size())),
        scale(Vector::Ones(z.size())),
        lowest_step(Vector::Constant(z.size(), -HUGE_VAL)),
        highest_step(Vector::Constant(z.size(), HUGE_VAL)) {}

  Vector z;
  Vector gradient;
  Matrix information;      // a positive semidefinite estimate of minus the Hessian
  Matrix second_order;     // the rest of minus the Hessian, as far as it is known
  Matrix quartic;          // positive semidefinite
  Vector quartic_weights;  // how strong the quartic term is in each coordinate
  Vector scale;            // the trust region bounds the norm of δ / scale
  Vector lowest_step;      // the steps that lead to the bounds
  Vector highest_step;
};

class Objective {
 public:
  virtual ~Objective() = default;

  // To within about `accuracy`; -infinity where the objective is not defined.
  virtual double value(const Vector& z, double accuracy) = 0;
  // Called when the optimizer accepts z, which is the point of the last call of value().
  virtual Quadratic quadratic(const Vector& z) = 0;
  // The point that a step leads to, within the bounds. To first order it is from.z + step.
  virtual Vector move(const Quadratic& from, const Vector& step) const = 0;
  // The objective is a log density, summed over this many observations.
  virtual Index n_observations() const = 0;
};

}  // namespace coregp

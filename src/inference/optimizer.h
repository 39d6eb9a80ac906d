// A trust-region Newton method on the average information.
#pragma once

#include <functional>

#include "inference/step.h"

namespace coregp {

struct Stopping {
  Index max_iterations;
  // Converged once a full step is predicted to gain less than this.
  double tolerance;
  // A search that settles no higher than this is not worth finishing.
  double incumbent = -HUGE_VAL;
};

enum class Outcome {
  converged,
  // The remaining gain is smaller than the rounding error of the objective.
  precision_limit,
  iteration_limit,
  // No step gains, although the gradient says that one should.
  stalled
};

struct Optimum {
  Vector parameters;
  double value;
  Outcome outcome;
  Sites sites;
  std::deque<Secant> secants;  // the last few steps on the way there
};

// As Model::evaluate(), but -infinity where S is not positive definite.
using Evaluate = std::function<double(const Vector& parameters, double accuracy)>;

// `model` was last evaluated at `start`.
Optimum maximize(Model& model, const ParameterMap& map, const Evaluate& evaluate,
                 const Optimum& start, const Stopping& stopping);

}  // namespace coregp

// A trust-region Newton method with bounds, for an objective whose curvature is only estimated.
// Near the optimum, BFGS updates correct that estimate.
#pragma once

#include "optimizer/step.h"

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
  // The remaining gain is smaller than the error of the objective: its rounding, or that of an
  // approximation, which only the caller can judge.
  precision_limit,
  iteration_limit,
  // No step gains, although the gradient says that one should.
  stalled
};

struct Optimum {
  Vector z;
  double value;
  Outcome outcome;
  std::deque<Secant> secants;  // of the last few steps, for a search that goes on from here
};

// The objective was last evaluated at `start`.
Optimum maximize(Objective& objective, Optimum start, const Stopping& stopping);

}  // namespace coregp

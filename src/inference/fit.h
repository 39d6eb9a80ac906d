// The search for the best parameters: starts, jitter, and the stages of an approximate solver.
#pragma once

#include <functional>
#include <vector>

#include "inference/optimizer.h"

namespace coregp {

struct FitOptions {
  Stopping stopping;
  Index n_starts;
  Index neighbours;  // 0 for an exact solver
  // Called after each evaluation, with the best value so far.
  std::function<void(double)> report;
};

struct Fit {
  Optimum optimum;
  Index evaluations;
  Vector adapted_at;  // the parameters that chose the approximation
};

// Searches from the best few of `candidates`, and leaves the model conditioned at the result. With
// no free parameters it only conditions. Throws NotPositiveDefinite if no jitter helps.
Fit fit(Model& model, const ParameterMap& map, const std::vector<Vector>& candidates,
        const FitOptions& options);

// Conditions the model where a search ended. Another processor may round S to just short of
// positive definite, so this adds jitter of the size of rounding errors if it must.
void resume(Model& model, const Vector& parameters);

}  // namespace coregp

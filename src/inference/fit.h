// The search for the best parameters: starts, jitter, and the stages of an approximate solver.
#pragma once

#include <functional>
#include <vector>

#include "inference/accuracy.h"
#include "inference/coordinates.h"
#include "optimizer/trust_region.h"

namespace coregp {

struct FitOptions {
  Stopping stopping;
  Index n_starts;
  // Called after each evaluation, with the best value so far.
  std::function<void(double)> report;
};

struct Fit {
  Vector z;
  Vector parameters;
  double value;  // of the model's objective, without the log prior
  double log_prior;
  Outcome outcome;
  Index evaluations;
  Accuracy accuracy;  // of an approximate solver, if the search chose its approximation
};

// Maximizes the model's objective plus the log prior, from the best few of the `candidates` for the
// parameters, and leaves the model conditioned at the result. With no coordinates it only
// conditions, and keeps any approximation that has been chosen. Throws NotPositiveDefinite if no
// jitter helps.
Fit fit(Model& model, const Coordinates& coordinates, const std::vector<Vector>& candidates,
        const FitOptions& options);

// Conditions the model where a search ended. Another processor may round S to just short of
// positive definite, so this adds jitter of the size of rounding errors if it must.
void resume(Model& model, const Vector& parameters);

}  // namespace coregp

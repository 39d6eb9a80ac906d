// The search for the best parameters: starts, jitter, and the stages of an approximate solver.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "inference/accuracy.h"
#include "inference/coordinates.h"
#include "optimizer/trust_region.h"

namespace coregp {

// Parameter values away from an optimum, from which a search might reach a better one.
struct Probes {
  std::vector<Vector> candidates;
  Index n_searches;  // how many of the best to search from, however poor their values
};

struct FitOptions {
  Stopping stopping;
  Index n_starts;
  // Called after each evaluation, with the best value so far.
  std::function<void(double)> report;
  // Gives groups of probes, each of which is ranked on its own.
  std::function<std::vector<Probes>(const Vector&)> probes_around = nullptr;
  // Starts from an earlier fit. They are tried last, so that they can only improve on a fresh one.
  std::vector<Vector> earlier = {};
  // The other starts are left out if the first so many all reach one optimum.
  Index enough_agreeing = std::numeric_limits<Index>::max();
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

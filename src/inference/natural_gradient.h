// The search for the pseudo-observations that maximize the ELBO.
#pragma once

#include <functional>
#include <vector>

#include "inference/conditioning.h"

namespace coregp {

// Pseudo-observations, and what follows from them. Vectors have an entry for each.
struct Approximation {
  PseudoObservations pseudo;
  double elbo = 0;
  Vector mean;  // of the latent value, without the offset
  // The variance by which a change of the pseudo-observation is measured: that of the latent value
  // and the trend, kept away from zero.
  Vector metric;
  Vector least_precision;     // in absolute value
  std::vector<Score> scores;  // the expected log-likelihood of the datum
  Matrix by_parameter;  // its gradient over the likelihood's parameters: a column for each datum
  double gap = 0;       // roughly how much the ELBO can still rise
};

// Throws NotPositiveDefinite for pseudo-observations that do not give a distribution.
using Approximator = std::function<Approximation(const PseudoObservations&)>;

// Natural-gradient ascent (Khan and Lin 2017) with Anderson acceleration, until the gap is below
// `accuracy`. The last call of `approximate` is for the result.
Approximation maximize_elbo(Approximation start, const Approximator& approximate, double accuracy);

}  // namespace coregp

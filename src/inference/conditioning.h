// Gaussian conditioning: from parameter values to a regression, and from its gradient back to them.
// A conjugate datum enters as it is, and any other through a pseudo-observation.
#pragma once

#include <memory>
#include <vector>

#include "inference/jitter.h"
#include "inference/problem.h"

namespace coregp {

// In natural parameters: number k multiplies the prior by exp(shift_k f - precision_k f² / 2), as
// would an observation shift_k / precision_k with noise variance 1 / precision_k. A precision can
// be negative, or nearly zero.
struct PseudoObservations {
  Vector precision;
  Vector shift;

  Index size() const { return precision.size(); }
};

struct Derivatives {
  Vector gradient;           // over all parameters, on their natural scales
  std::vector<Matrix> by_b;  // the same over each B_q
  Matrix information;        // the average information, over the free parameters
};

class Conditioning {
 public:
  Conditioning(const Problem& problem, std::unique_ptr<Solver> solver);

  // `pseudo` has an entry for each of the problem's approximated points. Throws
  // NotPositiveDefinite.
  void condition(const Covariance& covariance, const PseudoObservations& pseudo);

  // Of the regression's log-likelihood, with the pseudo-observations held.
  Derivatives differentiate(const FreeParameters& free);
  // For the parameters with these indices.
  FreeParameters free_parameters(const Indices& indices) const;

  Regression regression;
  Jitter jitter;

 private:
  // For each point, the parameter that is its noise variance, or -1.
  Indices noise_parameters() const;

  const Problem& problem_;
};

}  // namespace coregp

// The best Gaussian approximation to a posterior is the prior times one Gaussian pseudo-observation
// for each datum (Opper and Archambeau 2009). Under ML it is over f, at the best trend
// coefficients; under REML it is over f and the coefficients together.
#pragma once

#include "inference/natural_gradient.h"

namespace coregp {

// The approximation at one set of parameter values. Its methods leave `conditioning` conditioned on
// their result, and throw NotPositiveDefinite.
class Variational {
 public:
  Variational(const Problem& problem, Conditioning& conditioning, const Vector& parameters);

  Approximation at(const PseudoObservations& pseudo);
  // The best, to about `accuracy` in the ELBO. `start` may be empty.
  Approximation optimize(const PseudoObservations& start, double accuracy);

  // The ELBO is stationary in the pseudo-observations at their optimum, so its derivatives are the
  // regression's, plus what this adds for the likelihoods' own parameters.
  void add_derivatives(const Approximation& optimum, const FreeParameters& free,
                       Derivatives& derivatives) const;

 private:
  PseudoObservations cold_start() const;
  Approximation warm_start(const PseudoObservations& start);
  const Likelihood& likelihood_at(const Index point) const {
    return *likelihoods_[problem_.points.output[point]];
  }

  const Problem& problem_;
  Conditioning& conditioning_;
  const Covariance covariance_;
  const Likelihoods likelihoods_;
};

}  // namespace coregp

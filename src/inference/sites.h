// The best Gaussian approximation to a posterior is the prior times one Gaussian site per
// observation (Opper and Archambeau 2009). This finds those sites.
#pragma once

#include <functional>
#include <vector>
#include "likelihoods/likelihood.h"

namespace coregp {

// Site i is exp(shift_i f - precision_i f² / 2). A precision can be negative, or nearly zero.
struct Sites {
  Vector precision;
  Vector shift;

  Index size() const { return precision.size(); }
};

// Sites, and what follows from them.
struct Approximation {
  Sites sites;
  double elbo = 0;
  Vector mean;  // of f at each site
  Vector variance;
  // The scales on which sites are judged. Both stay finite where f has hardly any variance.
  Vector uncertainty;         // the variance of f with that of the trend
  Vector vagueness;           // the larger of f's variance and that of the datum alone
  std::vector<Score> scores;  // the expected log-likelihood at each site
  double gap = 0;             // roughly how much better sites would add to the ELBO
};

// Throws NotPositiveDefinite for sites that do not give a distribution.
using Approximator = std::function<Approximation(const Sites&)>;

// Natural-gradient ascent (Khan and Lin 2017) with Anderson acceleration, until the gap is below
// `accuracy`. The last call of `approximate` is for the result.
Approximation optimize_sites(Approximation start, const Approximator& approximate, double accuracy);

}  // namespace coregp

// A mixture of normals: what is known of a latent value when the parameters are uncertain.
#pragma once

#include <vector>
#include "likelihoods/likelihood.h"

namespace coregp {

struct Component {
  Normal normal;
  double weight;
};

// The weights sum to 1.
using NormalMixture = std::vector<Component>;

// The one normal with the mixture's mean and variance.
Normal matched_normal(const NormalMixture& mixture);

// The quantile at probability Φ(z). Any thread may call this.
double mixture_quantile(const NormalMixture& mixture, double z);

}  // namespace coregp

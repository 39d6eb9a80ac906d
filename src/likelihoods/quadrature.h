// Rules for expectations over a normal variable.
#pragma once

#include <vector>
#include "likelihoods/likelihood.h"

namespace coregp {

struct Node {
  double position;
  double weight;
};
using Rule = std::vector<Node>;

// For a standard normal.
Rule gauss_hermite(Index size);

// For the integral over f of a function with features at each of `features`: Gauss-Legendre on
// panels that are narrow at each mean and widen away from it. The first sets the range.
Rule panels(const std::vector<Normal>& features);

// The mean and variance of rise(f) for a normal f. It goes from 0 to 1 over about one unit of f,
// and rise(-f) = 1 - rise(f).
Normal proportion_moments(double (*rise)(double), Normal f);

}  // namespace coregp

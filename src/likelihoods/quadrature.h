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

}  // namespace coregp

// An order in which to draw many points, from coarse to fine, a block at a time.
#pragma once

#include <vector>

#include "kernels/points.h"

namespace coregp {

// Some points that lie together, and the nearest of those in earlier blocks.
struct Step {
  Indices points;  // the earlier ones first
  Index n_earlier;
};

// The first step is spread over all the points. Those at one site stay together.
std::vector<Step> coarse_to_fine(const Covariance& covariance, const Points& points);

}  // namespace coregp

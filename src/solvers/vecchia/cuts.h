// Where to cut a cell in two.
#pragma once

#include "solvers/vecchia/space.h"

namespace coregp::vecchia {

struct Cut {
  Index column;
  double position;
  Indices lower;  // both in increasing order
  Indices upper;
};

// Across the column along which the `members` spread most, where they are sparse, and near the
// quantile `share`. Points that are all at one site are halved, by a cut at infinity.
Cut cut_in_two(const Space& space, const Points& points, const Indices& members, double share);

// About this share of the points, as whole cells of some hundreds.
Indices in_patches(const Space& space, const Points& points, double share);

}  // namespace coregp::vecchia

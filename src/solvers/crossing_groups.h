// Whether groups run alongside one another, as patients do in time, or lie apart, as plots do.
#pragma once

#include <unordered_map>

#include "kernels/points.h"

namespace coregp {

// Whether more groups have sites on both sides of an input's mean than knots could carry across it.
inline bool many_groups_cross(const Points& points, const Index group_column, const Index along) {
  constexpr Index kMany = 100;
  constexpr unsigned kBothSides = 3;
  const double middle = points.sites.col(along).mean();
  std::unordered_map<double, unsigned> sides;
  Index count = 0;
  for (Index s = 0; s < points.n_sites() && count <= kMany; ++s) {
    unsigned& own = sides[points.sites(s, group_column)];
    if (own == kBothSides) continue;
    own |= points.sites(s, along) > middle ? 1U : 2U;
    if (own == kBothSides) ++count;
  }
  return count > kMany;
}

}  // namespace coregp

// What "near" means for a covariance, within an output and across outputs.
#pragma once

#include "kernels/points.h"

namespace coregp::legacy_vecchia {

class Geometry {
 public:
  Geometry(const Covariance& covariance, const Points& training);

  // A column per site, in length scales.
  Matrix coordinates(const Points& points) const;
  // How much output q is worth as a neighbour of output p.
  double affinity(const Index p, const Index q) const { return affinity_(p, q); }

 private:
  Metric metric_;
  Indices columns_;
  Vector rates_;    // for each of those, one over its shortest length scale
  Vector origins_;  // the same: its first training value
  Matrix affinity_;
};

// Two orders of some points, from one k-d tree.
struct Orders {
  // `coordinates` has a column per point.
  explicit Orders(const Matrix& coordinates);

  // Each cell gets a point near its centre before any gets a second. This stands in for the max-min
  // order (Guinness 2018), in O(n log n) for any number of inputs.
  Indices coarse_to_fine;
  // Cell by cell, so that points close in this order share most of their neighbours.
  Indices sweep;
};

}  // namespace coregp::legacy_vecchia

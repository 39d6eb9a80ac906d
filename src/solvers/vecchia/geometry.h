// What "near" means for a covariance, within an output and across outputs.
#pragma once

#include "kernels/points.h"

namespace coregp::vecchia {

class Geometry {
 public:
  Geometry(const Covariance& covariance, const Points& training);

  // A column per site, in length scales.
  Matrix coordinates(const Points& points) const;
  // How much output q is worth as a neighbour of output p.
  double affinity(const Index p, const Index q) const { return affinity_(p, q); }
  // The largest change in the log of a ratio of length scales.
  double distance_from(const Geometry& other) const;

 private:
  void read(const KernelSpec& spec, const Vector& parameters, Vector& rates);

  Indices columns_;
  Vector rates_;    // for each of those, one over its shortest length scale
  Vector origins_;  // the same: its first training value
  Index delayed_column_ = -1;
  Vector delays_;
  Matrix affinity_;
};

// An order that goes from coarse to fine: each cell of a k-d partition gets a point near its
// centre before any gets a second. It stands in for the max-min order (Guinness 2018), in
// O(n log n) for any number of inputs. `coordinates` has a column per point.
Indices coarse_to_fine(const Matrix& coordinates);

}  // namespace coregp::vecchia

// An order of a set of points, and the choice of neighbours among them.
//
// Outputs with far fewer values than others come last, so that they can condition on the final,
// close neighbours of the dense outputs. A unit is the points of one site that are consecutive in
// that order; they share their neighbours.
#pragma once

#include <cstdint>
#include <vector>

#include "linalg/kd_tree.h"
#include "solvers/legacy_vecchia/geometry.h"

namespace coregp::legacy_vecchia {

// Places in the order, increasing, or the points there. There are many, so they are narrow.
using Positions = std::vector<std::int32_t>;

// How many of its very closest neighbours a unit may share a factorization with.
constexpr std::size_t kMergeCandidates = 8;

class Neighbours {
 public:
  Neighbours(const Geometry& geometry, const Points& points, Index n_outputs);

  const Indices& order() const { return order_; }  // the point at each position
  Positions points_at(Positions positions) const;
  const Indices& sweep() const { return sweep_; }  // the units, place by place
  Index n_units() const { return length(first_) - 1; }
  Index first(const Index unit) const { return first_[unit]; }
  // The unit's own positions and those of its earlier neighbours. `nearest` gets the very closest.
  Positions of_unit(Index unit, Index count, Positions& nearest) const;
  // The neighbours, among all positions, of another point.
  Positions of_point(const double* coordinates, Index output, Index count) const;

 private:
  struct Query {
    const double* coordinates;
    Indices outputs;
    Index count;
    Index limit;  // only positions before this qualify
  };

  Positions search(const Query& query, Positions& nearest) const;
  Indices quotas(const Query& query) const;
  void append(Index output, const Query& query, Positions& result) const;
  const double* coordinates_at(const Index position) const {
    return &coordinates_(0, points_.site[order_[position]]);
  }

  const Geometry& geometry_;
  const Points& points_;
  const Matrix coordinates_;
  Indices order_;
  Indices first_;
  Indices sweep_;
  // For each output:
  std::vector<Positions> positions_;
  std::vector<NearestNeighbours> searches_;
  Indices tiers_;
};

}  // namespace coregp::legacy_vecchia

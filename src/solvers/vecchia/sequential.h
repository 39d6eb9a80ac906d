// New points, each conditional on its neighbours among the data and the new points before it.
#pragma once

#include <vector>

#include "solvers/vecchia/local.h"

namespace coregp::vecchia {

class Sequential {
 public:
  struct Training {
    const System& system;
    const Points& points;
    const Geometry& geometry;
    const Neighbours& neighbours;
    Index count;  // of neighbours
  };

  // `jitter` is a variance added to each new point. Throws NotPositiveDefinite.
  Sequential(const Training& training, const Points& at, const Vector& jitter);

  // Turns independent standard normals, a row per new point, into errors of prediction.
  Matrix colour(const Matrix& draws) const;

 private:
  struct Conditional {
    Indices parents;  // earlier new points
    Vector weights;
    double sd;
  };

  // Sets the conditionals of some of the `fresh` points.
  void condition(const Local& data, const Points& fresh, const Positions& members,
                 const Vector& jitter);

  Indices order_;
  std::vector<Conditional> conditionals_;  // for each new point
};

}  // namespace coregp::vecchia

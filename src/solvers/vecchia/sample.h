// The few rows that stand for all of a cell when its knots are chosen.
#pragma once

#include <vector>

#include "solvers/vecchia/region.h"
#include "solvers/vecchia/space.h"

namespace coregp::vecchia {

struct Sample {
  void append(const Sample& more);
  Index size() const { return points.size(); }

  Points points;
  // For each: the variance of its noise, and how many like it it stands for.
  std::vector<double> noise;
  std::vector<double> weights;
  // How much its dependence counts. A rare output's counts for more: its predictions matter as much
  // as another's, and it has few rows to speak for them.
  std::vector<double> importance;
};

class Sampler {
 public:
  Sampler(const Space& space, const Points& points, const Vector& noise, Index n_outputs);

  // Of the `members`: the `n_near` that are nearest to the finite sides of `walls`, about as many
  // again from farther in, and some spread evenly. Their `row` refers to all the points.
  Sample data(const Region& walls, const Indices& members, double n_near) const;
  // Places all over the members' region, and every output, so that the knots also serve predictions
  // where there are no data. They go with a sample of `n_data`.
  Sample probes(const Region& region, const Indices& members, Index n_data) const;

 private:
  float distance(Index point, const Region& walls) const;
  Vector chances(const Region& walls, const Indices& members, double n_near) const;

  const Space& space_;
  const Points& points_;
  const Vector& noise_;
  // For each output:
  Vector mean_precision_;
  Vector importance_;
};

}  // namespace coregp::vecchia

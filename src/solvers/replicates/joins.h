// New points that join a pooled sample, and so share its nugget.
//
// Such a point is the same output of the pool's mean, plus its sample's deviation from that mean.
// The deviation depends on nothing but the pool's contrasts.
#pragma once

#include <map>

#include "solvers/replicates/contrasts.h"

namespace coregp::replicates {

class Joins {
 public:
  Joins(const Contrasts& contrasts, const Points& data, const Points& at);

  // The new points as the solver of the means sees them; `row` refers to `at`.
  Points points;
  // For each pool, by its first mean, the new points that join it.
  std::map<Index, Indices> by_pool;

  // The deviations' posterior: a mean for each column of V, and the covariance within a pool.
  Matrix mean(Index i) const;
  double covariance(Index i, Index j) const;
  Matrix covariance(const Indices& group) const;

 private:
  // The regression of the nugget of every output on a sample's errors, and what it leaves.
  struct Regression {
    Matrix slopes;
    Matrix residual;
  };

  const Mean& mean_of(const Index i) const {
    const Pools& pools = contrasts_.pools();
    return pools.means[pools.mean_of[sample_[i]]];
  }

  const Contrasts& contrasts_;
  const Points& at_;
  Indices sample_;  // for each new point, the first point of the sample that it joins
  std::map<Index, Regression> regressions_;  // by pattern
};

}  // namespace coregp::replicates

// The split of a system into its means and the contrasts within its pools.
//
// Let A take the values to their means, whose covariance is T. Then S^-1 = A' T^-1 A + Q, where Q
// is zero between pools. Sample s of a pool has weight a_s in the means, and errors of covariance
// R / u_s. Between samples s and t, Q = u_s (δ_st - a_t) R^-1. In a weighted pattern R = 1 and u is
// the precision; in any other, u = 1.
#pragma once

#include <vector>

#include "solvers/replicates/pools.h"
#include "solvers/solver.h"

namespace coregp::replicates {

// One pattern's sums of squares. A sample's rows of V, less their means, are strung together into a
// vector z, which leaves out the coefficients of other outputs.
struct Scatter {
  Indices column;  // of V, for each entry of z
  Indices slot;    // the output's place in the sample, likewise
  Matrix sums;     // Σ u z z'
};

class Contrasts {
 public:
  Contrasts(const Pools& pools, const Design& design);
  Contrasts(const Contrasts&) = delete;
  Contrasts& operator=(const Contrasts&) = delete;

  // Returns what the contrasts add to the means' factorization. Throws NotPositiveDefinite.
  Factorization split(const System& system);

  const Pools& pools() const { return pools_; }
  const System& means() const { return *means_; }
  // V less its means, and the noise of the whole system.
  const System& deviations() const { return *deviations_; }
  // a and u, for each point.
  const Vector& weight() const { return weight_; }
  const Vector& relative_precision() const { return relative_precision_; }
  // N, R^-1 and the sums of squares.
  const Matrix& nugget() const { return nugget_; }
  const Matrix& precision(const Index pattern) const { return precisions_[pattern]; }
  const Scatter& scatter(const Index pattern) const { return scatters_[pattern]; }

  // Q's entry for two points.
  double inverse(Index i, Index j) const;
  // Q V mix.
  Matrix solved(const Matrix& mix) const;

 private:
  double weigh(const Vector& noise);
  void centre(const System& system);
  Scatter scatter_of(const Pattern& pattern) const;

  const Pools& pools_;
  Design mean_design_;
  Design deviation_design_;
  std::optional<System> means_;
  std::optional<System> deviations_;
  Vector response_;  // the one last centred
  Vector weight_;
  Vector relative_precision_;
  double log_counts_ = 0;  // summed over the unweighted means
  bool is_weighted_ = false;
  Matrix nugget_;
  std::vector<Matrix> precisions_;
  std::vector<Scatter> scatters_;
};

}  // namespace coregp::replicates

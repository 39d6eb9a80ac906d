// A solver whose approximation depends on the parameters, and can be made cheaper during a search.
#pragma once

#include "solvers/solver.h"

namespace coregp {

// What it may leave out while a search is under way.
enum class Effort {
  full,
  // It finds the gradient in the same pass as the value, for the `mix` that it was given last, and
  // uses that if the new one is close. It becomes exact as the search settles.
  steering,
  // It also sums over only a weighted sample of the data.
  sampling
};

class ApproximateSolver : public Solver {
 public:
  using Solver::Solver;

  // Chooses the approximation, and keeps it for later systems.
  virtual void adapt(const Covariance& covariance, Index neighbours) = 0;
  // How far the log ratios of the length scales have moved since then.
  virtual double drift(const Covariance& covariance) const = 0;
  virtual void set_effort(Effort effort) = 0;
};

}  // namespace coregp

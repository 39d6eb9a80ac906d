// A solver whose approximation depends on the parameters, and can be made finer.
#pragma once

#include <memory>

#include "solvers/solver.h"

namespace coregp {

class ApproximateSolver : public Solver {
 public:
  using Solver::Solver;

  // Chooses the approximation, and keeps it for later systems. Call it before any other method.
  // `noise` is about the variance with which each point is observed. Levels count from 0, and each
  // about halves the errors of the last.
  virtual void adapt(const Covariance& covariance, const Vector& noise, int level) = 0;

  // False if no level is finer than another, as when the data are too few to need approximating.
  virtual bool has_levels() const = 0;
  // Of one evaluation at this level, as in Cost.
  virtual double flops() const = 0;
  // Some points like those at which predictions are wanted, to compare two levels at.
  virtual Points check_points() const = 0;

  // A solver of the same kind for other points.
  virtual std::unique_ptr<Solver> for_points(const Points& points) const = 0;
  // The column that names groups which a part of the data must take whole, or -1.
  virtual Index group_column() const { return -1; }
};

}  // namespace coregp

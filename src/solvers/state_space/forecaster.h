// Forecasts from the data up to a time, by the Kalman filter alone.
#pragma once

#include <limits>

#include "solvers/state_space/pass.h"
#include "solvers/state_space/timeline.h"
#include "solvers/system.h"

namespace coregp::state_space {

// All that the data up to `time` say about the future and about the trend's coefficients.
struct Memory {
  double time = -std::numeric_limits<double>::infinity();
  Matrix covariance;  // d x d, of the state
  Matrix means;       // c x d: the state's mean for each column of V
  Matrix gram;        // V' S^-1 V
};

// Of the trend plus f, with the trend's coefficients estimated from the same data under a flat
// prior. Both are NaN where those data do not determine the trend.
struct Forecast {
  Vector mean;
  Vector variance;
};

class Forecaster {
 public:
  static bool applies(const Structure& structure);

  // `earlier` sums up any data before all the `points`. The system must outlive this.
  Forecaster(const System& system, const Points& points, const Memory& earlier);

  // Takes in the points up to and at a time. It cannot go back.
  void advance(double time);
  Memory memory() const;

  // Each point of `at` from the data up to its origin. A point is not before its origin, and a
  // later point has no earlier origin.
  Forecast forecast(const Points& at, const Design& design, const Vector& origins);

 private:
  // From the last point taken in, to point i of `at`.
  double step_to(const Points& at, Index i) const;

  const System& system_;
  const Points& points_;
  const Form form_;
  const Dynamics dynamics_;
  Timeline timeline_;
  Belief belief_;
  Matrix gram_;
  double time_;
  Index n_taken_ = 0;
  Pass pass_;
};

}  // namespace coregp::state_space

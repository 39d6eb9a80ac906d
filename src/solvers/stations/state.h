// The state x that carries the separable terms from one date to the next. Its covariance is Π, a
// step multiplies it by A, and the values at a date are H x. Arrays have a column for each entry.
#pragma once

#include <vector>

#include "solvers/stations/network.h"
#include "solvers/stations/time_kernel.h"

namespace coregp::stations {

// A part's share of the state: for each slot of its kernel in time, an entry for each series.
struct Block {
  Index size() const { return series.points.size(); }
  Index n_slots() const { return time.n_slots(); }
  Index first_of(const Index slot) const { return first + slot * size(); }
  Index first_observed() const { return first_of(time.observed); }

  const Separable& part;
  const Series& series;
  TimeKernel time;
  Covariance space;
  Matrix between;  // the covariance of the series, by `space`
  Index first;
};

enum class Direction { forward, back };

class State {
 public:
  State(const Network& network, const Covariance& covariance);

  Index size() const { return prior.cols(); }

  // X <- X A', or back X A.
  void move(double step, Direction direction, Matrix& x) const;
  // X <- A X A', or back A' X A, for a symmetric X.
  void move_square(double step, Direction direction, Matrix& x) const;
  // X H'.
  Matrix observe(const Matrix& x, const Epoch& epoch) const;
  // X += Y H.
  void add_observed(const Matrix& y, const Epoch& epoch, Matrix& x) const;

  // The covariance of the terms that are white in time.
  Matrix instant_covariance(const Points& left, const Points& right) const;

  std::vector<Block> blocks;
  Matrix prior;  // the columns of Π that H reads; the others are zero
  Covariance instant;
};

}  // namespace coregp::stations

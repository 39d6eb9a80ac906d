// The recursions run over one segment, with the arrays that they need.
#pragma once

#include <functional>
#include <vector>

#include "solvers/state_space/form.h"

namespace coregp::state_space {

// Owns a State.
struct Belief {
  Belief() = default;
  Belief(Index d, Index n_columns);

  // For the data columns V mix.
  Belief mixed(const Matrix& mix) const;
  State state() { return {square.data(), means.data(), n_columns}; }

  Matrix square;
  Matrix means;
  Index n_columns = 0;
};

class Pass {
 public:
  // Starts on `events`, with zero data.
  void reset(Index n_columns);
  Index size() const { return length(events); }

  // Over the events from `begin` up to `end`.
  void forward(const Dynamics& dynamics, Belief& belief, Index begin, Index end);
  void forward(const Dynamics& dynamics, Belief& belief) { forward(dynamics, belief, 0, size()); }
  void backward(const Dynamics& dynamics, Belief& adjoint);

  // 1 / s, the inverse of an innovation's variance.
  double precision(const Index e) const { return 1 / (variance[e] + events[e].noise); }
  // After backward(): S^-1[i, i].
  double inverse_diagonal(const Index e) const {
    return precision(e) * (1 + precision(e) * explained[e]);
  }
  // After forward(): adds Σ v v' / s.
  void add_gram(Matrix& gram) const;

  std::vector<Event> events;
  // As in Tape and Adjoints, with a column or an entry per event.
  Matrix innovation, gain, adjoint_gain;
  Vector variance, explained, by_step;

  bool keeps_adjoint_gain = false;
  Dynamics::Sums* sums = nullptr;  // set for a gradient

 private:
  std::vector<double> states_;
};

// Runs first(k, pass) and then second(k, pass) for k = 0, 1, ..., each stage in order. The two
// stages work on neighbouring segments at once.
using Stage = std::function<void(Index, Pass&)>;
void pipeline(Index count, const Stage& first, const Stage& second);

}  // namespace coregp::state_space

// A Markov kernel in time, as m(lag) = (exp(F lag) stationary)[observed].
//
// As in the state-space solver, a Matérn process is a cascade of first-order filters, and each wave
// of a cycle has two copies of it that turn into each other. The observed slot holds the sum of the
// waves, in place of the first one.
#pragma once

#include <vector>

#include "kernels/markov.h"

namespace coregp::stations {

class TimeKernel {
 public:
  TimeKernel(const MarkovComponent& component, const Vector& parameters);

  // How many slots the component has at typical parameters.
  static Index typical_slots(const MarkovComponent& component);

  Index n_slots() const { return stationary.size(); }
  bool is_constant() const { return rate_ == 0 && frequencies_.empty(); }
  // exp(F step).
  Matrix transition(double step) const;

  // The derivatives of F and of `stationary` for one parameter.
  struct Slope {
    Index parameter;
    Matrix generator;
    Vector stationary;
  };
  std::vector<Slope> slopes;
  Vector stationary;  // the covariance of each slot with the observed one
  Index observed;

 private:
  // From slots that keep the waves apart, for a vector and for a linear map.
  Vector summed(Vector x) const;
  Matrix summed_map(Matrix a) const;

  Index order_;
  double rate_ = 0;
  std::vector<double> frequencies_;  // of the waves; none without a cycle
};

}  // namespace coregp::stations

// The products K_q A and ∂K_q A of solvers/directions.h, in linear time.
//
// Each component is Re Σ_k weight_k φ_k(lag), with φ_k = lag^k / k! exp((-rate + i frequency) lag),
// and so are its derivatives. The sums of φ_k A over the past, and over the future, follow
// recursions.
#pragma once

#include <vector>

#include "solvers/directions.h"
#include "solvers/state_space/timeline.h"

namespace coregp::state_space {

class Convolution {
 public:
  // `alpha` is in the timeline's order.
  Convolution(const Form& form, const Dynamics& dynamics, const Covariance& covariance,
              const Timeline& timeline, const Vector& alpha);

  // Adds the terms for a segment. Call it for each segment in turn.
  void add_segment(Index segment, const Points& points, Directions& directions);

 private:
  // P x (phases * K): the real parts for each φ_k, then the imaginary ones.
  using Sums = Matrix;
  // A linear function of the sums, and the block of the products that it adds to.
  struct Readout {
    Index block;
    Vector weights;
    bool is_lag_derivative;
  };

  Index n_moments(Index k) const { return dynamics_.block(k).order + 1; }
  std::vector<Readout> readouts(Index k, const Indices& inputs) const;
  void advance(Index k, double step, Sums& sums);
  // Walks a segment forwards or backwards, recording the sums at each site if `record` is given.
  void sweep(Index k, Index segment, bool forwards, Sums& sums, Matrix* record);

  const Form& form_;
  const Dynamics& dynamics_;
  const Covariance& covariance_;
  const Timeline& timeline_;
  const Vector& alpha_;
  const Index n_outputs_;
  std::vector<Sums> past_;                 // for each component
  std::vector<std::vector<Sums>> future_;  // for each component, at the end of each segment
};

}  // namespace coregp::state_space

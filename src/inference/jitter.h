// A variance added to each output's noise, to keep S positive definite.
#pragma once

#include "kernels/points.h"

namespace coregp {

// It is a share of the output's prior variance, and so part of the objective. A fixed amount would
// only invite the search to raise the prior variance until S is singular again.
class Jitter {
 public:
  Jitter(const Points& points, Index n_outputs);

  // For each output, at its point farthest from the origin, where a linear kernel is largest.
  Vector prior_variances(const Covariance& covariance) const;
  Vector variances(const Covariance& covariance) const;
  // Given the gradient for each output's noise, adds what reaches the covariance's parameters.
  void add_gradient(const Covariance& covariance, const Vector& by_noise,
                    CovarianceGradient& total) const;

  double share = 0;

 private:
  Index n_outputs_;
  Points farthest_;
};

}  // namespace coregp

// The Gaussian noise at each point. For output p it is θ_p exp(z'γ_p), where z is the point's row
// of the problem's noise design. An output's parameters are θ_p and then any γ_p.
#pragma once

#include "inference/problem.h"

namespace coregp {

inline bool has_varying_noise(const Problem& problem, const Index output) {
  return problem.noise_design.n_coefficients(output) > 0;
}

// exp(z'γ) at a point.
double noise_ratio(const Problem& problem, const Vector& parameters, Index point);

// Adds the derivatives for the θ and γ of outputs whose noise varies, given the gradient for each
// point's noise. `position` is as in FreeParameters. The outer product of the points' scores serves
// as the information.
struct NoiseDerivatives {
  const Problem& problem;
  const Vector& parameters;
  const Indices& position;

  void add(const Vector& by_noise, Vector& gradient, Matrix& information) const;
};

}  // namespace coregp

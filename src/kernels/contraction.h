// The reverse pass: a matrix of weights, summed against every derivative of a covariance at once.
#pragma once

#include "kernels/points.h"

namespace coregp {

// The gradient of ½ Σ G ∘ K(x, x), for a symmetric G given by its lower triangle.
Vector contract_kernel(const KernelSpec& spec, const Vector& parameters, const Matrix& x,
                       const Matrix& g);

// The same for the model's covariance, with G = α α' - M and M given by its lower triangle.
CovarianceGradient contract_covariance(const Covariance& covariance, const Points& points,
                                       const Matrix& alpha, const ConstMatrixView& m);

}  // namespace coregp

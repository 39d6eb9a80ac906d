// What solvers that draw in their own way share with Solver::draw().
#pragma once

#include "linalg/matrix.h"

namespace coregp {

// The lower Cholesky factor of a posterior covariance, which may be singular up to rounding at the
// scale of the `prior_variance`. Its upper triangle is zero.
Matrix jittered_root(Matrix covariance, const Vector& prior_variance);

}  // namespace coregp

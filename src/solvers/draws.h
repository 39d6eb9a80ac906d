// What solvers that draw in their own way share with Solver::draw().
#pragma once

#include <functional>

#include "solvers/solver.h"

namespace coregp {

// The lower Cholesky factor of a posterior covariance, which may be singular up to rounding at the
// scale of the `prior_variance`. Its upper triangle is zero.
Matrix jittered_root(Matrix covariance, const Vector& prior_variance);

// Draws at points with this `prior_variance`. colour(jitter, Z) multiplies Z by a root of their
// covariance plus diag(jitter), or throws NotPositiveDefinite.
using Colouring = std::function<Matrix(const Vector&, const Matrix&)>;
Matrix draw_with_jitter(const Vector& prior_variance, Index count, const NormalSource& normal,
                        const Colouring& colour);

}  // namespace coregp

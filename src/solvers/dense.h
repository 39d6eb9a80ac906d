// Any kernel, by one Cholesky factorization: O(n³) time, and one n x n matrix of which only the
// lower triangle is touched.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType dense_solver();

}  // namespace coregp

// Any kernel, by one Cholesky factorization: O(n³) time, and one n x n matrix of which only the
// lower triangle is touched.
#pragma once

#include <memory>

#include "solvers/solver.h"

namespace coregp {

Cost dense_cost(const Workload& workload);
std::unique_ptr<Solver> make_dense_solver(const Workload& workload);

}  // namespace coregp

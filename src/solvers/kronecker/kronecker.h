// One ICM term and any nuggets, with the outputs at shared sites and one noise variance per output:
// O(N³) time rather than O(N³ P³). Missing cells are exact, at a cost that grows with their number.
#pragma once

#include <memory>

#include "solvers/solver.h"

namespace coregp {

Cost kronecker_cost(const Workload& workload);
std::unique_ptr<Solver> make_kronecker_solver(const Workload& workload);

}  // namespace coregp

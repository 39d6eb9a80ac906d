// One ICM term and any nuggets, with the outputs at shared sites and one noise variance per output:
// O(N³) time rather than O(N³ P³). Missing cells are exact, at a cost that grows with their number.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType kronecker_solver();

}  // namespace coregp

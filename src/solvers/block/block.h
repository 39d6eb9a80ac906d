// For subjects and random effects: blocks of points, plus a few values that the blocks share.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType block_solver();
// The same, with each shared curve interpolated from a grid.
SolverType block_grid_solver();

}  // namespace coregp

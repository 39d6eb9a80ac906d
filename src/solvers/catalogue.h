// Every solver. The first applies to any model, and is the reference for the others.
#pragma once

#include <vector>

#include "solvers/block/block.h"
#include "solvers/dense.h"
#include "solvers/factor/factor.h"
#include "solvers/kronecker/kronecker.h"
#include "solvers/state_space/reduced.h"
#include "solvers/stations/stations.h"
#include "solvers/vecchia/vecchia.h"

namespace coregp {

inline std::vector<SolverType> solver_types() {
  return {
      dense_solver(),    kronecker_solver(), reduced_state_space_solver(),
      stations_solver(), block_solver(),     block_grid_solver(),
      factor_solver(),   vecchia_solver(),
  };
}

}  // namespace coregp

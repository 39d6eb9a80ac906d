// Every solver. The first applies to any model, and is the reference for the others.
#pragma once

#include <vector>

#include "solvers/dense.h"
#include "solvers/kronecker/kronecker.h"
#include "solvers/state_space/reduced.h"
#include "solvers/stations/stations.h"
#include "solvers/vecchia/vecchia.h"

namespace coregp {

inline std::vector<SolverType> solver_types() {
  return {
      dense_solver(),    kronecker_solver(), reduced_state_space_solver(),
      stations_solver(), vecchia_solver(),
  };
}

}  // namespace coregp

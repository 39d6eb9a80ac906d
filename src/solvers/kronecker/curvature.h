// The average information of a Kronecker model, one system at a time.
#pragma once

#include "solvers/kronecker/factored_columns.h"
#include "solvers/solver.h"

namespace coregp {

struct SolvedData {
  const Stack& alpha;  // rotated
  const GridData& data;
};

// `free` has a noise position for each output.
Curvature kronecker_curvature(const System& system, const CellGrid& grid,
                              const FreeParameters& free, const SolvedData& solved);

}  // namespace coregp

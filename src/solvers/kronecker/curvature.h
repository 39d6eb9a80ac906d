// The average information of a Kronecker model, one system at a time.
#pragma once

#include "solvers/kronecker/grid.h"
#include "solvers/solver.h"

namespace coregp {

// Both are rotated.
struct SolvedData {
  const Stack& alpha;
  const Stack& whitened;  // V
};

// `free` has a noise position for each output.
Curvature kronecker_curvature(const Covariance& covariance, const CellGrid& grid,
                              const FreeParameters& free, const SolvedData& data);

}  // namespace coregp

// Any kernel and likelihood, approximately, in nearly linear time and memory. It is a Vecchia
// approximation of the latent function whose conditioning sets are nested, as in a multi-resolution
// approximation, so that conditioning on data with any noise is exact under it and fills nothing
// in. Start with cell.h.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType vecchia_solver();

}  // namespace coregp

// Any kernel, approximately: each observation is conditioned on near, earlier ones only (Vecchia
// 1988). Time and memory are linear in the number of observations.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType vecchia_solver();

}  // namespace coregp

// The exact solver for fixed stations with gaps, in time linear in the number of dates.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType stations_solver();

}  // namespace coregp

// The state-space solver, with the fewest states wherever that saves much.
//
// Zeros that are held in a B allow fewer states (see Mixing in form.h), which give the gradient for
// the parameters that can move, but not that for all of B. A search takes some of its curvature
// from the latter, so its steps use all the states. Sampling and prediction use the few.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType reduced_state_space_solver();

}  // namespace coregp

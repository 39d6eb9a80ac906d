// One input and Markov kernels, by Kalman filtering and smoothing: exact, in time and memory linear
// in the number of observations.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType state_space_solver();

}  // namespace coregp

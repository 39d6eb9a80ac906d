// One input and Markov kernels, by Kalman filtering and smoothing: exact, in time and memory linear
// in the number of observations.
#pragma once

#include <memory>

#include "solvers/solver.h"

namespace coregp {

Cost state_space_cost(const Workload& workload);
std::unique_ptr<Solver> make_state_space_solver(const Workload& workload);

}  // namespace coregp

// Any kernel, approximately: each observation is conditioned on near, earlier ones only (Vecchia
// 1988). Time and memory are linear in the number of observations.
#pragma once

#include <memory>

#include "solvers/solver.h"

namespace coregp {

Cost vecchia_cost(const Workload& workload);
std::unique_ptr<Solver> make_vecchia_solver(const Workload& workload);

}  // namespace coregp

// The Vecchia solver of version 0.1.0, kept only so that its saved fits predict as they did. It
// conditions each observation on near, earlier ones (Vecchia 1988), which fails when those are
// noisy or all in one place.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

std::unique_ptr<Solver> make_legacy_vecchia_solver(const Workload& workload);

}  // namespace coregp

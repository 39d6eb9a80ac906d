// Many outputs that share a few latent factors, as the species of a community do. The work is
// linear in the outputs, and cubic in the sites times the factors.
#pragma once

#include "solvers/solver_type.h"

namespace coregp {

SolverType factor_solver();

}  // namespace coregp

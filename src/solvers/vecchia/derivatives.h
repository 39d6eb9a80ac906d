// The exact gradient and average information of the tree's likelihood, with its knots held.
#pragma once

#include "solvers/vecchia/posterior.h"

namespace coregp::vecchia {

// As Solver::differentiate().
Gradient differentiate(Posterior& posterior, const Matrix& mix, const FreeParameters& free);

}  // namespace coregp::vecchia

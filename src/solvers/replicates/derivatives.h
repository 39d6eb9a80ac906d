// The gradient and the average information of a pooled system.
#pragma once

#include "solvers/replicates/contrasts.h"

namespace coregp::replicates {

// As Solver::differentiate(), given the solver of the means. A pseudo-observation's noise is held,
// so its entry of the gradient is left incomplete.
Gradient differentiate(const Contrasts& contrasts, Solver& inner, const Matrix& mix,
                       const FreeParameters& free);

}  // namespace coregp::replicates

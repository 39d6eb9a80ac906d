// The curvature that standard errors come from.
#pragma once

#include <functional>

#include "inference/parameter_map.h"
#include "solvers/solver_type.h"

namespace coregp {

// Minus the Hessian of the objective in the map's coordinates, each in units of its scale, by
// differences of the analytic gradient. Pseudo-observations are optimized anew at each point, so
// their response is included. `report`, if set, is called after each coordinate.
struct Information {
  Matrix matrix;
  Vector slopes;  // of each parameter in its coordinate
};
Information observed_information(Model& model, const ParameterMap& map, const Vector& values,
                                 const Abilities& solver, const std::function<void()>& report);

}  // namespace coregp

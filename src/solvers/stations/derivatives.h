// The gradient and the average information, each in a pass or two over the dates.
#pragma once

#include "solvers/stations/filter.h"

namespace coregp::stations {

// As Solver::differentiate(), for the system and the points that the filter ran on.
Gradient differentiate(const Filter& filter, const System& system, const Points& points,
                       const Matrix& mix, const FreeParameters& free);

}  // namespace coregp::stations

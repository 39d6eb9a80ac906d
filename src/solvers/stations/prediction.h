// Predictions at any station and time. In a separable term, a new station's series is a fixed
// combination of the known ones, plus a remainder of which the data say nothing.
#pragma once

#include "solvers/stations/filter.h"

namespace coregp::stations {

// As the methods of Solver.
Marginals predict(const Filter& filter, const Covariance& covariance, const Points& at);
Matrix posterior_covariance(const Filter& filter, const Covariance& covariance, const Points& at);

}  // namespace coregp::stations

// A part of a large problem, on which a search finds its way before it turns to all the data.
#pragma once

#include <optional>

#include "inference/model.h"

namespace coregp {

// Whole patches, for the short scales and the noise, and sites from everywhere, for the long ones.
// Empty if that would not be much smaller. The model's solver is approximate.
std::optional<Problem> pilot_problem(Model& model, const Vector& parameters);

}  // namespace coregp

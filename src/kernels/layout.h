// Where sites lie, in units in which near ones are the most alike.
#pragma once

#include "kernels/points.h"

namespace coregp {

// What becomes of a column that only names groups.
enum class Groups { ignored, far_apart };

// A column for each row of `sites`. Inputs are in length scales, or else relative to their range.
Matrix layout_of(const Covariance& covariance, const ConstMatrixView& sites, Groups groups);

}  // namespace coregp

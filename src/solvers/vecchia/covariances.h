// Posterior covariances of values that belong to different leaves.
#pragma once

#include <functional>
#include <vector>

#include "solvers/vecchia/posterior.h"

namespace coregp::vecchia {

// Some values in a leaf: z weights', plus a residual that is independent of all z and of other
// leaves' residuals.
struct LeafValues {
  Indices indices;
  Matrix weights;
  Matrix residual_covariance;
};

// For each group of values, their covariance matrix. The time is linear in the values and the pairs
// within groups.
std::vector<Matrix> group_covariances(
    Posterior& posterior, const Posterior::Wanted& is_wanted, const Membership& membership,
    const std::function<LeafValues(const Cell&, const Node&)>& values_in);

}  // namespace coregp::vecchia

// Posterior covariances between distant events, without a matrix over the events in between.
//
// Give each marked event i a vector that starts as its `gain`, and is multiplied by the `transfer`
// of each later marked event. The entry for a later marked j is its `readout` times that vector, as
// it stood at the mark before j.
#pragma once

#include <functional>
#include <vector>

#include "solvers/solver.h"

namespace coregp::state_space {

struct Link {
  Index point;
  double own;  // the diagonal entry
  Vector gain;
  Matrix transfer;
  Vector readout;
};

// Calls its argument for each link in turn.
using Links = std::function<void(const std::function<void(const Link&)>&)>;

// For each group of points, the matrix that the links stand for.
std::vector<Matrix> linked_blocks(const Links& links, const Membership& membership);

// weights' M weights, for that matrix M over all points.
double linked_sum(const Links& links, const Vector& weights);

// Multiplies `draws` by a Cholesky factor of that matrix, over all points, with `jitter` added to
// its diagonal. Throws NotPositiveDefinite.
Matrix linked_draws(const Links& links, const Vector& jitter, Matrix draws);

}  // namespace coregp::state_space

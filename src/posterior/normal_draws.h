// A few draws from the normal approximation at a density's mode, for about two evaluations each.
#pragma once

#include "posterior/hamiltonian.h"

namespace coregp {

// A column for each of `count` draws, at least 2. They start balanced about the mode, with the
// normal's covariance on average. One that lands where the density is far below the normal's is
// moved towards the mode, and each is then corrected for skew. The same arguments give the same
// draws.
Matrix normal_draws(Density& density, const Vector& mode, Index count, std::uint64_t seed);

}  // namespace coregp

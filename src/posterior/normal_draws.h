// A few draws from the normal approximation at a density's mode, for an evaluation or so each.
#pragma once

#include "posterior/hamiltonian.h"

namespace coregp {

// A column for each of `count` draws, at least 2. They are balanced about the mode, and on average
// have the normal's covariance. One that lands where the density is far below the normal's is moved
// towards the mode. The same arguments give the same draws.
Matrix normal_draws(Density& density, const Vector& mode, Index count, std::uint64_t seed);

}  // namespace coregp

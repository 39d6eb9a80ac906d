// A few draws from a normal approximation to a density, for about two evaluations each in a round.
#pragma once

#include "posterior/hamiltonian.h"

namespace coregp {

struct NormalOptions {
  Index count;  // at least 2
  int rounds;   // at least 1
  std::uint64_t seed;
};

// A column for each draw. They start balanced about the mode, with the normal's covariance on
// average. One that lands where the density is far below the normal's is moved towards the mode,
// and each is then corrected for skew. The same arguments give the same draws.
//
// With many parameters the mode lies far from most of the mass: loadings fit the data too well
// there, and variances are too small. So each further round takes the normal at the mean of the
// last draws.
Matrix normal_draws(Density& density, const Vector& mode, const NormalOptions& options);

}  // namespace coregp

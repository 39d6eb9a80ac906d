// Groups of units that are conditioned together.
#pragma once

#include <vector>

#include "solvers/legacy_vecchia/neighbours.h"

namespace coregp::legacy_vecchia {

// Units that share one factorization. Each member conditions on all the points before its own.
struct Block {
  Positions points;
  Positions members;  // indices into `points`
};

// Merges units whose neighbours overlap enough that one factorization costs less than two
// (Guinness 2018). That is both faster and more accurate.
std::vector<Block> make_blocks(const Neighbours& neighbours, Index count);

}  // namespace coregp::legacy_vecchia

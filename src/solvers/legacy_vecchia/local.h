// The exact Gaussian process on the few points of one block.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "linalg/session.h"
#include "solvers/solver.h"
#include "solvers/legacy_vecchia/blocks.h"

namespace coregp::legacy_vecchia {

// With L L' the block's covariance, row i of L^-1 turns the data into the standardized error of
// predicting point i from those before it.
struct Local {
  Local(const System& system, const Points& all, const Positions& chosen);

  // Some rows of L^-1.
  Matrix rows(const Positions& members) const;

  // The members' share of the factorization.
  Factorization conditionals(const Positions& members) const;
  // The same for the gradient, for the data V mix. Here `noise` has an entry for each of the
  // block's points.
  Gradient gradient(const Positions& members, const Matrix& mix) const;
  // Twice the Fisher information of one conditional.
  Matrix information(std::int32_t member, const FreeParameters& free) const;

  const System& system;
  const Points points;  // `row` refers to all the points
  Matrix factor;
  Matrix whitened;  // L^-1 V
};

// Runs compute(k) for k below `count` on all threads, and consume(k, its result) in order on this
// one.
template <typename Compute, typename Consume>
void map_in_order(const Index count, const Compute& compute, const Consume& consume) {
  const Index batch = 128 * static_cast<Index>(concurrency());
  std::vector<std::optional<decltype(compute(0))>> results(batch);
  for (Index start = 0; start < count; start += batch) {
    const Index size = std::min(batch, count - start);
    parallel_for(size, [&](const Index k, int) { results[k].emplace(compute(start + k)); });
    for (Index k = 0; k < size; ++k) consume(start + k, *results[k]);
  }
}

}  // namespace coregp::legacy_vecchia

// S = D + Z K Z', where D holds the noise and the terms that stay within blocks (batch.h), and the
// rest is what the blocks share (knots.h). The work is linear in the number of blocks.
#pragma once

#include <optional>
#include <vector>

#include "solvers/approximate_solver.h"
#include "solvers/block/batch.h"
#include "solvers/low_rank_update.h"

namespace coregp::block {

// The algebra behind both solvers of block.cpp.
class BlockSystem {
 public:
  BlockSystem(const Points& points, Split split);
  BlockSystem(const BlockSystem&) = delete;
  BlockSystem& operator=(const BlockSystem&) = delete;

  const Split& split() const { return split_; }
  const Blocks& blocks() const { return blocks_; }
  const Knots& knots() const { return knots_.value(); }
  Levels& levels() { return levels_; }
  // Call it before the methods below, which are those of Solver.
  void place_knots(const Indices& intervals);

  Factorization decompose(const System& system);
  Gradient differentiate(const Matrix& mix, const FreeParameters& free) const;
  Matrix solved(const Matrix& mix) const;
  Vector inverse_diagonal() const;
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) const;
  Marginals predict(const Points& at) const;
  Matrix covariance(const Points& at) const;
  // The most points that lie in one block, old or new. Drawing takes the cube of that.
  Index largest_block(const Points& at) const;
  Matrix draw(const Points& at, Index count, const NormalSource& normal) const;

 private:
  // A block, by its batch and its place there.
  struct Address {
    Index batch;
    Index block;
  };
  // The new points that fall in one block, with their covariance C to its points through D.
  struct Visit {
    Address address;
    Indices rows;
    Matrix cross;   // C
    Matrix solved;  // C D^-1
  };
  // The posterior covariance of new points is the prior's, less C D^-1 C' within each visit, less
  // the square of `loadings`, plus that of `uncertainty`.
  struct Projection {
    std::vector<Visit> visits;
    Matrix loadings;
    Matrix uncertainty;
  };

  Index n_lanes() const;
  // Runs task(batch, lane) on all threads. Each lane's batches run in order.
  template <typename Task>
  void for_each_batch(const Task& task) const;
  // (V mix)' at a batch, less Z times the posterior mean of u for it.
  Matrix residuals(const Batch& batch, const Matrix& mix, const Matrix& shared_means) const;
  // That mean, as rows.
  Matrix shared_means(const Matrix& mix, const Matrix& h) const;
  Address address_of(Index block) const;
  Indices rows_of(const Address& address) const;
  Projection project(const Points& at) const;

  const Points& points_;
  const Split split_;
  const Blocks blocks_;
  Levels levels_;
  std::vector<Batch> batches_;
  Indices first_block_;  // of each batch
  std::optional<Knots> knots_;

  const System* system_ = nullptr;
  std::optional<LowRankUpdate> update_;
  Matrix projected_;  // V' D^-1 Z
  Matrix whitened_;   // that times R L^-T
};

}  // namespace coregp::block

// A run of blocks of D, the local terms plus the noise. It is one thread's task, and its kernels
// are evaluated together, so that tiles are full however small the blocks are. Vectors are rows.
#pragma once

#include <vector>

#include "kernels/tiles.h"
#include "solvers/block/knots.h"

namespace coregp::block {

// The local terms' input kernels, for each pair of sites in a block.
struct PairValues {
  // For each term, a column of values and then one for the derivative for each of `parameters`.
  std::vector<Matrix> terms;
  std::vector<Indices> parameters;
};

class Batch {
 public:
  // Takes the blocks from `begin` up to `end`.
  Batch(const Points& all, const Blocks& blocks, Index begin, Index end);

  // Their `row` refers to the solver's points.
  const Points& points() const { return points_; }
  Index n_blocks() const { return length(first_) - 1; }
  Index first(const Index block) const { return first_[block]; }
  Index size(const Index block) const { return first_[block + 1] - first_[block]; }

  // Inverts each block, and returns log |det D|. Throws NotPositiveDefinite.
  double invert(const Covariance& local, Evaluator& evaluator, const Vector& noise);
  Eigen::Map<const Matrix> inverse(const Index block) const { return block_in(inverses_, block); }
  // X D^-1.
  Matrix solve(const Matrix& x) const;

  // Adds a matrix whose sum with its transpose is Z' D^-1 Z.
  void add_half_precision(const Knots& knots, Matrix& total) const;
  // A block of S^-1 = D^-1 - D^-1 Z H Z' D^-1.
  Matrix whole_inverse(Index block, const Knots& knots, const Matrix& h) const;

  PairValues evaluate(const Covariance& local, Evaluator& evaluator, bool with_derivatives) const;
  // The blocks of G = α'α - S^-1, one after another.
  Vector gradient_weights(const Matrix& alpha, const Knots& knots, const Matrix& h) const;
  Eigen::Map<const Matrix> block_in(const Vector& blocks, Index block) const;
  // Adds the gradient of ½ Σ G ∘ D for the local terms.
  void add_gradient(const Covariance& local, const PairValues& values, const Vector& g,
                    CovarianceGradient& total) const;
  // The rows (∂D/∂θ α)', one for each free parameter.
  Matrix directions(const Covariance& local, const PairValues& values, const FreeParameters& free,
                    const Vector& alpha) const;

 private:
  // Where the pair of the sites s >= t of one block lies among all the pairs.
  Index pair(const Index s, const Index t) const { return pair_offset_[t] + s; }

  Points points_;
  Indices first_;        // where each block starts among the points, and then their number
  Indices first_entry_;  // the same among the entries of the inverses
  Indices site_end_;     // for each site, the one after the last of its block
  Indices pair_offset_;
  Index n_pairs_ = 0;
  Vector inverses_;
};

std::vector<Batch> make_batches(const Points& points, const Blocks& blocks);

}  // namespace coregp::block

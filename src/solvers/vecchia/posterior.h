// Exact Gaussian conditioning under the tree's prior, by passing messages up the tree and beliefs
// back down. Each column of V is conditioned on as if it were the data.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "linalg/signed_cholesky.h"
#include "solvers/vecchia/clique.h"
#include "solvers/vecchia/tree.h"
#include "solvers/solver.h"

namespace coregp::vecchia {

// The latent function at a leaf's data is Φ z plus an independent residual of covariance R.
struct LeafPrior {
  Points data;      // `row` refers to all the data
  Matrix loadings;  // Φ
  Matrix residual;  // R
};

// With D = R + diag(noise), the covariance of a leaf's data given z.
struct LeafSystem {
  SignedCholesky factor;  // of D
  Matrix loadings;        // Φ', whitened by it
  Matrix columns;         // V', likewise
};

// Given the inherited z and the data, a cell's own z are intercepts + z_inherited slopes + e C^-1,
// for a row e of standard normals.
struct Conditional {
  Matrix intercepts;  // a row for each column of V
  Matrix slopes;
  Matrix root;  // C

  // From weights on all of the cell's z to the regression of their sums on the inherited z.
  Matrix on_inherited(const Matrix& weights) const;
};

// The posterior of a cell's z.
struct Belief {
  Matrix means;  // a row for each column of V
  Matrix covariance;
};

// What is known of one cell. Only the conditional is sure to outlast a visit.
struct Node {
  std::optional<Clique> clique;
  std::optional<LeafPrior> prior;
  std::optional<LeafSystem> system;
  Conditional conditional;
  std::optional<Belief> belief;
};

class Posterior {
 public:
  // The tree's points are the data, and after them any that are not observed. Cells are kept up to
  // `most_bytes`, the large ones first, and the rest are computed afresh at each visit.
  Posterior(const Tree& tree, const Points& points, double most_bytes);

  // Throws NotPositiveDefinite. What depends only on the parameters is reused while they stay.
  Factorization condition(const System& system);

  // As walk(), with the node of each cell and of its parts complete during both calls. Any
  // of the three may be null.
  using Wanted = std::function<bool(const Cell&)>;
  using Visitor = std::function<void(const Cell&, const Node&)>;
  void visit(const Wanted& is_wanted, const Visitor& enter, const Visitor& leave);
  void visit_leaves(const Visitor& visitor);

  // For any data, as if they were those of the leaf with this clique.
  LeafPrior prior_of(const Clique& clique, const Indices& data) const;
  LeafSystem system_of(const LeafPrior& prior) const;

  const Node& node(const Cell& cell) const { return nodes_[cell.id]; }
  const Tree& tree() const { return tree_; }
  const Points& points() const { return points_; }
  const System& system() const { return *system_; }
  const std::vector<Covariance>& components() const { return components_; }

 private:
  struct Message;

  Node& prepare(const Cell& cell);
  void release_parts(const Cell& cell);
  Message eliminate(const Cell& cell, const std::vector<Message>& messages);
  Matrix gram_of_residuals();
  Belief belief_of(const Cell& cell) const;

  const Tree& tree_;
  const Points& points_;
  const System* system_ = nullptr;
  std::vector<Covariance> components_;
  std::vector<Node> nodes_;
  std::vector<bool> is_kept_;  // whether there is room to keep a cell's node whole
};

// The rows of S^-1 V at a leaf's data, transposed.
Matrix solved_at(const Node& leaf);

}  // namespace coregp::vecchia

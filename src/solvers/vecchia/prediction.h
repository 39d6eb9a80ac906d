// The posterior at new points, each of which is treated like the data of the leaf that it falls in.
#pragma once

#include <optional>
#include <vector>

#include "solvers/vecchia/posterior.h"

namespace coregp::vecchia {

// Where some points lie in the tree.
class Placement {
 public:
  explicit Placement(const Tree& tree);
  void add(Index point, const Cell& leaf);

  const Indices& in(const Cell& leaf) const { return points_[leaf.id]; }
  // Whether a cell holds any.
  Posterior::Wanted is_occupied() const {
    return [this](const Cell& cell) { return is_occupied_[cell.id]; };
  }

 private:
  std::vector<Indices> points_;
  std::vector<bool> is_occupied_;
};

// At some points in a leaf, the error of prediction is (z - E[z]) weights' plus a residual that is
// independent of all z and of other leaves' residuals.
class LeafPrediction {
 public:
  LeafPrediction(const Posterior& posterior, const Node& leaf, Points at);

  Matrix means() const;
  Vector variance() const;
  Matrix residual_covariance() const;

  const Points at;
  Matrix weights;

 private:
  const Posterior& posterior_;
  const Node& leaf_;
  const Matrix loadings_;  // on z
  Matrix cross_;           // the covariance given z with the leaf's data, whitened
};

Marginals predict(Posterior& posterior, const Points& at);
Matrix predict_means(Posterior& posterior, const Points& at);

// The covariance of points that lie close together, all taken as points of one leaf, in a time that
// does not grow with the data. Empty unless that gives nearly the `variance` of their predictions.
std::optional<Matrix> local_covariance(Posterior& posterior, const Points& at,
                                       const Vector& variance);

}  // namespace coregp::vecchia

// The prior of one cell's knots, in coordinates z that are independent standard normals.
//
// A component's knots are L z, where L L' is their covariance. The entries of z run through each
// component's inherited knots, and then through each one's own. Vectors over z are rows.
#pragma once

#include <vector>

#include "kernels/points.h"
#include "solvers/vecchia/cell.h"

namespace coregp::vecchia {

// L for some knots.
Matrix knot_factor(const Covariance& component, const Points& knots);
// The covariance of the component at some points with the z of those knots.
Matrix loadings_on(const Covariance& component, const Points& knots, const Matrix& factor,
                   const Points& at);

class Clique {
 public:
  // One component's share.
  struct Block {
    Points knots;
    Matrix factor;    // L; the upper triangle is zero
    Matrix transfer;  // its inherited z are this times its z in the parent. Empty for the identity.
    // Where its two runs of z start, and their lengths.
    Index inherited_at;
    Index n_inherited;
    Index own_at;
    Index n_own;

    // Its columns of rows over all z, and the reverse.
    Matrix take(const ConstMatrixView& rows) const;
    void add(const ConstMatrixView& own, MatrixView rows) const;
  };

  // `parent` is null for the root.
  Clique(const std::vector<Covariance>& components, const Points& points, const Cell& cell,
         const Clique* parent);

  const std::vector<Block>& blocks() const { return blocks_; }
  Index n_inherited() const { return n_inherited_; }
  Index n_own() const { return n_own_; }
  Index size() const { return n_inherited_ + n_own_; }

  // The covariance of the latent function at some points with z.
  Matrix loadings(const std::vector<Covariance>& components, const Points& at) const;

  // From values of the parent's z to those of the inherited z.
  Matrix from_parent(const Clique& parent, const Matrix& values) const;
  // From weights on the inherited z to those on the parent's z that give the same sums.
  Matrix to_parent(const Clique& parent, const Matrix& weights) const;

 private:
  std::vector<Block> blocks_;
  Index n_inherited_ = 0;
  Index n_own_ = 0;
};

}  // namespace coregp::vecchia

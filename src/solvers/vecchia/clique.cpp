#include "solvers/vecchia/clique.h"

#include "kernels/tiles.h"
#include "linalg/cholesky.h"

namespace coregp::vecchia {

Matrix knot_factor(const Covariance& component, const Points& knots) {
  Matrix factor(knots.size(), knots.size());
  fill_covariance(component, knots, knots, Part::lower, factor);
  factor.triangularView<Eigen::StrictlyUpper>().setZero();
  // A component's variance may have fallen to zero since its knots were chosen.
  factor.diagonal() = (1 + kKnotNoise) * factor.diagonal().array() + 1e-200;
  cholesky(factor);
  return factor;
}

Matrix loadings_on(const Covariance& component, const Points& knots, const Matrix& factor,
                   const Points& at) {
  Matrix result(at.size(), knots.size());
  fill_covariance(component, at, knots, Part::whole, result);
  solve_right(transposed(factor), result);
  return result;
}

Matrix Clique::Block::take(const ConstMatrixView& rows) const {
  Matrix result(rows.rows(), n_inherited + n_own);
  result.leftCols(n_inherited) = rows.middleCols(inherited_at, n_inherited);
  result.rightCols(n_own) = rows.middleCols(own_at, n_own);
  return result;
}

void Clique::Block::add(const ConstMatrixView& own, MatrixView rows) const {
  rows.middleCols(inherited_at, n_inherited) += own.leftCols(n_inherited);
  rows.middleCols(own_at, n_own) += own.rightCols(n_own);
}

Clique::Clique(const std::vector<Covariance>& components, const Points& points, const Cell& cell,
               const Clique* parent) {
  for (const Knots& knots : cell.knots) {
    blocks_.push_back({points.subset(knots.points),
                       {},
                       {},
                       n_inherited_,
                       knots.n_inherited(),
                       n_own_,
                       knots.n_own()});
    n_inherited_ += knots.n_inherited();
    n_own_ += knots.n_own();
  }
  for (Index q = 0; q < length(blocks_); ++q) {
    Block& block = blocks_[q];
    block.own_at += n_inherited_;
    block.factor = knot_factor(components[q], block.knots);
    if (block.n_inherited == 0 || block.n_inherited == parent->blocks_[q].knots.size()) continue;
    // Both factors give the same knots: L z = (their rows of the parent's L) z_parent.
    block.transfer = take_rows(parent->blocks_[q].factor, cell.knots[q].inherited);
    solve_left(block.factor.topLeftCorner(block.n_inherited, block.n_inherited), block.transfer);
  }
}

Matrix Clique::loadings(const std::vector<Covariance>& components, const Points& at) const {
  Matrix result = Matrix::Zero(at.size(), size());
  for (Index q = 0; q < length(blocks_); ++q) {
    blocks_[q].add(loadings_on(components[q], blocks_[q].knots, blocks_[q].factor, at), result);
  }
  return result;
}

Matrix Clique::from_parent(const Clique& parent, const Matrix& values) const {
  Matrix result(values.rows(), n_inherited_);
  for (Index q = 0; q < length(blocks_); ++q) {
    const Block& block = blocks_[q];
    if (block.n_inherited == 0) continue;
    const Matrix own = parent.blocks_[q].take(values);
    result.middleCols(block.inherited_at, block.n_inherited) =
        block.transfer.size() == 0 ? own : product(own, transposed(block.transfer));
  }
  return result;
}

Matrix Clique::to_parent(const Clique& parent, const Matrix& weights) const {
  Matrix result = Matrix::Zero(weights.rows(), parent.size());
  for (Index q = 0; q < length(blocks_); ++q) {
    const Block& block = blocks_[q];
    if (block.n_inherited == 0) continue;
    const auto own = weights.middleCols(block.inherited_at, block.n_inherited);
    parent.blocks_[q].add(block.transfer.size() == 0 ? Matrix(own) : product(own, block.transfer),
                          result);
  }
  return result;
}

}  // namespace coregp::vecchia

// S^-1 for S = B ⊗ K + Σ ⊗ I on a grid of N sites by P outputs, less its missing cells.
//
// With U' B U = diag(c) and U' Σ U = diag(d), rotating the outputs by U splits the full grid into
// the independent systems c_j K + d_j I. With E the unit vectors of the m missing cells and
// H = E' S^-1 E, the observed cells have determinant |S| |H| and inverse S^-1 - Z Z', where
// Z = S^-1 E H^-½.
#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/points.h"
#include "solvers/kronecker/site_systems.h"

namespace coregp {

// k vectors over the grid: an N x k block for each output or, once rotated, for each system.
class Stack {
 public:
  Stack() = default;
  Stack(const Index n_sites, const Index k, const Index n_blocks)
      : Stack(Matrix::Zero(n_sites, k * n_blocks), n_blocks) {}
  Stack(Matrix blocks, const Index n_blocks) : blocks(std::move(blocks)), n_blocks_(n_blocks) {}

  Index k() const { return blocks.cols() / n_blocks_; }
  MatrixView block(const Index j) { return blocks.middleCols(j * k(), k()); }
  ConstMatrixView block(const Index j) const { return blocks.middleCols(j * k(), k()); }
  // With a column per block.
  Eigen::Map<Matrix> flat() { return {blocks.data(), blocks.rows() * k(), n_blocks_}; }
  Eigen::Map<const Matrix> flat() const { return {blocks.data(), blocks.rows() * k(), n_blocks_}; }
  // Block j of the result is Σ_p block(p) mix[p, j].
  Stack mixed(const Matrix& mix) const;

  Matrix blocks;

 private:
  Index n_blocks_ = 1;
};

class CellGrid {
 public:
  CellGrid(const Points& points, Index n_outputs, std::unique_ptr<SiteSystems> systems);

  // Returns the log determinant for the observed cells.
  double decompose(Matrix k, const Matrix& b, const Matrix& sigma);

  // A vector over the points, as a stack in the systems' basis.
  Stack enter(const Vector& values) const;
  // A rotated stack, as columns over the points.
  Matrix leave(const Stack& rotated) const;

  // Sets the missing cells to their conditional means given the observed ones. The full grid's
  // S^-1 then acts on the vectors as the observed cells' inverse does.
  Stack filled(Stack stack) const;
  // The observed cells' inverse times the vectors, rotated. Values at missing cells are ignored.
  Stack solve(Stack stack) const { return solve_full(filled(std::move(stack))); }
  // Passes Z, rotated, a few columns at a time.
  void for_each_correction(const std::function<void(Stack)>& visit) const;

  // The full grid's S^-1 among some cells.
  Matrix full_inverse(const Indices& sites, const Indices& outputs) const;

  // For the solved block of system j: its share of the vectors' values at the missing cells, k x m.
  Matrix at_missing(Index j, const ConstMatrixView& solved) const;
  // X <- X H^-½.
  void whiten_missing(MatrixView x) const;

  Index n_missing() const { return length(missing_sites_); }
  const Points& points() const { return points_; }
  const Matrix& rotation() const { return rotation_; }
  const Vector& c() const { return c_; }
  SiteSystems& systems() const { return *systems_; }

 private:
  double decompose_outputs(const Matrix& b, const Matrix& sigma, double typical);
  double decompose_missing();
  Stack solve_full(const Stack& stack) const;
  // The vectors whose values at the missing cells are the rows of `values`, k x m.
  Stack spread(const ConstMatrixView& values) const;
  Index n_missing(const Index p) const { return first_missing_[p + 1] - first_missing_[p]; }

  const Points& points_;
  const Index n_outputs_;
  const std::unique_ptr<SiteSystems> systems_;
  Indices missing_sites_;  // output by output
  Indices first_missing_;  // P + 1

  Matrix rotation_;  // U
  Vector c_, d_;
  Matrix units_;  // N x m: the missing sites in the systems' basis
  Matrix root_;   // the Cholesky factor of H
};

}  // namespace coregp

// With each B_q = W_q W_q' + diag(kappa_q), S = D + Z K Z'.
//
//   u  holds the factors at the N sites: one factor for each column of each W_q, F in all.
//   K  is its covariance, with the block k_q for each factor of term q.
//   Z  gives a point the factors at its site, times its output's loadings.
//   D  has a block for each of the P outputs: its noise, plus Σ_q kappa_q k_q.
#pragma once

#include <optional>
#include <vector>

#include "linalg/signed_cholesky.h"
#include "solvers/low_rank_update.h"
#include "solvers/solver.h"

namespace coregp::factor {

// A term with no coregionalization kernel is one factor, with loadings of 1.
inline Index n_factors(const Term& term) { return term.outputs ? term.outputs->rank : 1; }

// One output's part of D.
struct OwnBlock {
  Indices points;
  Indices sites;                         // of those
  std::optional<SignedCholesky> factor;  // none if it has no points
  Matrix inverse;
};

// Rows X, as the two parts of X S^-1 Y' = X D^-1 Y' - (X D^-1 Z) H (Y D^-1 Z)', where H is the
// posterior covariance of u.
struct Halves {
  Matrix own;     // X D^-1
  Matrix shared;  // X D^-1 Z times a root of H
};

// Vectors are rows.
class Decomposition {
 public:
  // Throws NotPositiveDefinite.
  Decomposition(const System& system, const Points& points);

  double log_determinant() const;
  Halves halves(const Matrix& x) const;
  // X S^-1, from X D^-1.
  Matrix solve(const Matrix& own) const;
  Vector inverse_diagonal() const;
  std::vector<Matrix> inverse_blocks(const std::vector<Indices>& groups) const;
  // Of ½ Σ (α α' - S^-1) ∘ S, where α is given as columns.
  CovarianceGradient gradient(const Matrix& alpha) const;

 private:
  Index n_sites() const { return points_.n_sites(); }
  // Runs task(p) for each output that has points, on all threads.
  template <typename Task>
  void for_each_output(double flops, const Task& task) const;
  void factorize_output(Index p, const Vector& noise);
  LowRankUpdate update_for_factors() const;
  // X D^-1 and X Z.
  Matrix solve_own(const Matrix& x) const;
  Matrix project(const Matrix& x) const;
  // Runs visit(first, covariances) for a few outputs at a time. Each has a column, which holds the
  // posterior covariance of u with what that output takes from the factors, NF x N.
  template <typename Visit>
  void visit_covariances(const Visit& visit) const;
  // Σ_f W[p, f] X_f, for the F blocks of N columns of X.
  Matrix loaded(Index p, const ConstMatrixView& x) const;

  const Covariance& covariance_;
  const Points& points_;
  std::vector<Matrix> kernels_;  // N x N, for each term
  Indices term_;                 // of each factor
  Matrix loadings_;              // P x F
  Matrix kappa_;                 // P x terms
  std::vector<OwnBlock> blocks_;
  Matrix precisions_;  // N² x P: each block of D^-1, summed by site
  std::optional<LowRankUpdate> update_;
  Matrix posterior_;  // H
};

}  // namespace coregp::factor

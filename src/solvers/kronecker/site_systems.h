// The P systems C_j = c_j K + d_j I over the N sites, into which a Kronecker model splits.
//
// Vectors over the sites are columns, expressed in a basis that the implementation chooses.
#pragma once

#include <memory>

#include "linalg/matrix.h"

namespace coregp {

class SiteSystems {
 public:
  virtual ~SiteSystems() = default;

  // Reads the lower triangle of K. Returns Σ log|C_j|, or throws NotPositiveDefinite.
  virtual double decompose(Matrix k, const Vector& c, const Vector& d) = 0;

  virtual Matrix to_basis(Matrix x) const = 0;
  virtual Matrix from_basis(Matrix x) const = 0;
  // The unit vectors of some sites.
  virtual Matrix units(const Indices& sites) const = 0;

  // X <- R^-1 X and X <- R^-T X, for R R' = C_j.
  virtual void whiten(Index j, MatrixView x) const = 0;
  virtual void finish_solve(Index j, MatrixView x) const = 0;
  virtual Matrix times_kernel(const ConstMatrixView& x) const = 0;

  // P x 2: tr(C_j^-1 K) and tr(C_j^-1).
  virtual Matrix traces() = 0;
  // The rest are over the sites themselves. N x P: the diagonal of each C_j^-1.
  virtual Matrix inverse_diagonals() = 0;
  // A block of Σ weights_j C_j^-1.
  virtual Matrix inverse_block(const Vector& weights, const Indices& rows, const Indices& cols) = 0;
  // Takes Σ c_j C_j^-1 from the lower triangle of `g`.
  virtual void subtract_inverses(Matrix& g) = 0;
};

// One eigendecomposition of K serves every system.
std::unique_ptr<SiteSystems> make_spectral_systems();
// A Cholesky factor for each system: cheaper for few outputs.
std::unique_ptr<SiteSystems> make_factored_systems();

}  // namespace coregp

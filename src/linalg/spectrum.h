// Eigendecompositions of symmetric matrices.
#pragma once

#include <stdexcept>
#include <utility>

#include "linalg/lapack.h"
#include "linalg/products.h"

namespace coregp {

// A = vectors diag(values) vectors', with the values increasing.
struct Spectrum {
  // Reads the lower triangle.
  explicit Spectrum(Matrix a) : vectors(std::move(a)), values(vectors.rows()) {
    for (Index j = 0; j < vectors.cols(); ++j) {
      if (!vectors.col(j).tail(vectors.rows() - j).allFinite()) {
        throw std::overflow_error("A covariance is too large for double precision.");
      }
    }
    MatrixView view = vectors;
    if (view.rows() > 0) lapack::symmetric_eigen(output_of(view), values.data());
  }

  Matrix vectors;
  Vector values;
};

// R with R R' = A, for a positive semidefinite A whose rows may differ widely in scale.
inline Matrix semidefinite_root(const Matrix& a) {
  const Vector scale = (a.diagonal().array() > 0).select(a.diagonal().cwiseAbs().cwiseSqrt(), 1);
  const Vector inverse_scale = scale.cwiseInverse();
  const Spectrum spectrum(inverse_scale.asDiagonal() * a * inverse_scale.asDiagonal());
  return scale.asDiagonal() * spectrum.vectors *
         spectrum.values.cwiseMax(0).cwiseSqrt().asDiagonal();
}

}  // namespace coregp

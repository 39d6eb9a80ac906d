// Eigendecompositions of symmetric matrices.
#pragma once

#include "linalg/products.h"

namespace coregp {

// A = vectors diag(values) vectors', with the values increasing.
struct Spectrum {
  // Reads the lower triangle.
  explicit Spectrum(Matrix a);

  Matrix vectors;
  Vector values;
};

}  // namespace coregp

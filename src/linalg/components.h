// Principal components of a matrix Y, by way of the smaller of Y Y' and Y' Y. Time and memory are
// linear in its longer side.
#pragma once

#include "linalg/matrix.h"

namespace coregp {

// Y = scores loadings', to within rounding. The loadings are orthonormal, the largest entry of each
// is positive, and the scores' norms decrease. Components that rounding hides are left out.
struct Components {
  explicit Components(const ConstMatrixView& y);

  Matrix scores;
  Matrix loadings;
};

// Y with each component shrunk by the factor d² / (d² + ridge), where d is its singular value.
Matrix shrunk_components(const ConstMatrixView& y, double ridge);

}  // namespace coregp

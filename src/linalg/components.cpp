#include "linalg/components.h"

#include <cmath>

#include "linalg/spectrum.h"

namespace coregp {
namespace {

// An eigenvalue below this share of the largest has hardly a correct digit.
constexpr double kLeastEigenvalueShare = 1e-14;

bool is_wide(const ConstMatrixView& y) { return y.rows() < y.cols(); }

Spectrum smaller_spectrum(const ConstMatrixView& y) {
  return Spectrum(is_wide(y) ? square(y) : square(transposed(y)));
}

}  // namespace

Components::Components(const ConstMatrixView& y) {
  const Spectrum spectrum = smaller_spectrum(y);
  const double least = kLeastEigenvalueShare * spectrum.values.maxCoeff();
  const Index rank = (spectrum.values.array() > least).count();
  const Matrix vectors = spectrum.vectors.rightCols(rank).rowwise().reverse();
  scores = is_wide(y) ? vectors : product(y, vectors);
  loadings = is_wide(y) ? product(transposed(y), vectors) : vectors;
  for (Index j = 0; j < rank; ++j) {
    Index largest = 0;
    loadings.col(j).cwiseAbs().maxCoeff(&largest);
    const double size = std::copysign(loadings.col(j).norm(), loadings(largest, j));
    loadings.col(j) /= size;
    scores.col(j) *= size;
  }
}

Matrix shrunk_components(const ConstMatrixView& y, const double ridge) {
  const Spectrum spectrum = smaller_spectrum(y);
  const Eigen::ArrayXd squares = spectrum.values.cwiseMax(0);
  const Vector roots = (squares / (squares + ridge)).sqrt();
  const Matrix smoother = square(Matrix(spectrum.vectors * roots.asDiagonal()));
  return is_wide(y) ? product(smoother, y) : product(y, smoother);
}

}  // namespace coregp

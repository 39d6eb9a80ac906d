#include "solvers/system.h"

#include <algorithm>

namespace coregp {

void Design::add_to(MatrixView total) const {
  for (Index i = 0; i < values.rows(); ++i) {
    const Index p = output[i];
    for (Index a = 0; a < n_coefficients(p); ++a) total(i, first[p] + a) += values(i, a);
  }
}

void Design::add_times(const ConstMatrixView& coefficients, MatrixView total) const {
  for (Index k = 0; k < coefficients.cols(); ++k) {
    for (Index a = 0; a < values.cols(); ++a) {
      for (Index i = 0; i < values.rows(); ++i) {
        const Index p = output[i];
        if (a < n_coefficients(p)) total(i, k) += values(i, a) * coefficients(first[p] + a, k);
      }
    }
  }
}

Matrix System::rows(const Indices& points) const {
  Matrix result = Matrix::Zero(length(points), n_columns());
  for (Index k = 0; k < length(points); ++k) {
    const Index i = points[k];
    const Index p = design.output[i];
    result(k, 0) = response[i];
    for (Index a = 0; a < design.n_coefficients(p); ++a) {
      result(k, 1 + design.first[p] + a) = design.values(i, a);
    }
  }
  return result;
}

Matrix System::times(const ConstMatrixView& mix) const {
  Matrix result(response.size(), mix.cols());
  for (Index k = 0; k < mix.cols(); ++k) result.col(k) = mix(0, k) * response;
  design.add_times(mix.bottomRows(design.n_coefficients()), result);
  return result;
}

Index columns_at_a_time(const Index n) {
  constexpr Index kEntries = 1 << 22;
  constexpr Index kEnoughForFastProducts = 8;
  return std::max(kEnoughForFastProducts, kEntries / n);
}

}  // namespace coregp

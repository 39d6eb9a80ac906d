#include "kernels/layout.h"

#include <algorithm>

namespace coregp {

Matrix layout_of(const Covariance& covariance, const ConstMatrixView& sites, const Groups groups) {
  constexpr double kFarApart = 1e6;
  const Structure& structure = *covariance.structure;
  const Vector rates = metric_of(covariance, sites.cols()).rates;
  Matrix result = Matrix::Zero(1, sites.rows());
  Index size = 0;
  for (const Index d : structure.site_columns) {
    const double low = sites.col(d).minCoeff();
    const double range = sites.col(d).maxCoeff() - low;
    const bool is_group = rates[d] < 0;
    if (d == structure.replicate_column || range == 0) continue;
    if (is_group && groups == Groups::ignored) continue;
    const double rate = rates[d] > 0 ? rates[d] : (is_group ? kFarApart : 1) / range;
    result.conservativeResize(++size, Eigen::NoChange);
    result.row(size - 1) = rate * (sites.col(d).array() - low).transpose();
  }
  return result;
}

}  // namespace coregp

#include "inference/totals.h"

#include <algorithm>

#include "kernels/layout.h"
#include "linalg/products.h"

namespace coregp {
namespace {

// Rows spread evenly over all n.
Indices thinned(const Index n) {
  constexpr Index kAtLeast = 3000;
  constexpr Index kOneIn = 12;
  Indices result(std::clamp(kAtLeast, n / kOneIn, n));
  for (Index k = 0; k < length(result); ++k) result[k] = k * n / length(result);
  return result;
}

// For a block of the solver's covariance. The result is right below the diagonal.
Matrix higher_orders(const Addends& rows, const Indices& items, Matrix covariance) {
  const Vector scale = take_rows(rows.scale, items);
  add_square(1, take_rows(rows.trend, items), covariance);
  Matrix correlation = scale.asDiagonal() * covariance * scale.asDiagonal();
  add_square(1, take_rows(rows.shared, items), correlation);
  return mehler_series(take_rows(rows.higher, items), correlation, 1);
}

}  // namespace

Matrix mehler_series(const ConstMatrixView& c, const ConstMatrixView& correlation,
                     const int skipped) {
  Matrix result = Matrix::Zero(c.rows(), c.rows());
  for (Index j = 0; j < c.rows(); ++j) {
    const Index size = c.rows() - j;
    const auto rho = correlation.col(j).tail(size).array();
    auto sum = result.col(j).tail(size).array();
    for (Index k = c.cols() - 1; k >= 0; --k)
      sum = rho * (sum + c(j, k) * c.col(k).tail(size).array());
    for (int k = 0; k < skipped; ++k) sum *= rho;
  }
  return result;
}

SumEstimate total_variance(Regression& regression, const Addends& rows, PairSum sum) {
  Solver& solver = regression.solver();
  const Structure& structure = *regression.system().covariance.structure;
  // The trend's share of the first order is of low rank, and needs no sample. Nor does the rest, on
  // some solvers.
  const Points all(rows.x, structure);
  const std::optional<double> first_order = solver.sum_variance(all, all.sorted(rows.slopes));
  const Vector own = rows.variance - rows.trend.rowwise().squaredNorm();
  sum.known += product(transposed(rows.trend), rows.slopes).squaredNorm() +
               first_order.value_or(own.dot(rows.slopes.cwiseAbs2()));
  if (first_order && rows.higher.cols() == 0) return {sum.known, 0};
  if (first_order) sum.sizes = rows.higher.rowwise().norm();

  const Points sample(take_rows(rows.x, thinned(rows.x.rows())), structure);
  const Solver::CovarianceSource covariance = solver.covariances_among(sample);
  sum.terms = [&](const Indices& items) {
    const Points at(take_rows(rows.x, items), structure);
    const Matrix sorted = covariance(at);
    Matrix terms(at.size(), at.size());
    for (Index j = 0; j < at.size(); ++j) put_rows(sorted.col(j), at.row, terms.col(at.row[j]));
    Matrix higher = rows.higher.cols() > 0 ? higher_orders(rows, items, terms) : Matrix();
    if (first_order) return higher;
    const Vector slopes = take_rows(rows.slopes, items);
    terms = slopes.asDiagonal() * terms * slopes.asDiagonal();
    if (higher.size() > 0) terms += higher;
    return terms;
  };
  const Matrix layout = layout_of(regression.system().covariance, sample.sites, Groups::far_apart);
  return estimate_sum(sum, layout.rows() == 1);
}

}  // namespace coregp

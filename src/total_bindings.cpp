// Covariances on the data's scale, and the variance of a total over many new rows.
#include <algorithm>
#include <numeric>
#include <utility>

#include "engine.h"
#include "inference/totals.h"
#include "kernels/layout.h"
#include "linalg/kd_tree.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global
using r::Engine, r::engine_of, r::Query, r::regression_of;

namespace {

// The order of a k-d tree with median cuts, which along a line is a plain sort.
Indices median_sweep(Matrix layout) {
  if (layout.rows() > 1) return KdTree(std::move(layout), KdTree::Cut::median).sweep();
  Indices order(layout.cols());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](const Index i, const Index j) { return layout(0, i) < layout(0, j); });
  return order;
}

}  // namespace

// The covariance of functions of normal values, from their Hermite coefficients.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_mehler_series(const Rcpp::NumericMatrix& coefficients,
                                      const Rcpp::NumericMatrix& covariance) {
  const Index n = coefficients.nrow();
  r::require(covariance.nrow() == n && covariance.ncol() == n, "covariance");
  const Vector scale = r::view(covariance).diagonal().cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
  Matrix result =
      mehler_series(r::view(coefficients),
                    Matrix(scale.asDiagonal() * r::view(covariance) * scale.asDiagonal()), 0);
  mirror_lower(result);
  return r::to_matrix(result);
}

// An order of the rows that keeps near ones together, and that does not depend on their own.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_spatial_order(SEXP pointer, const Rcpp::NumericMatrix& x,
                                      const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  r::require(x.nrow() > 0, "inputs");
  const Points points = engine.points_at(x, 0, x.nrow());
  const Covariance& covariance = regression_of(engine).system().covariance;
  const Indices sweep =
      median_sweep(layout_of(covariance, points.sorted(r::view(x)), Groups::ignored));
  Rcpp::IntegerVector order(x.nrow());
  for (Index k = 0; k < points.size(); ++k) {
    order[k] = static_cast<int>(1 + points.row[sweep[k]]);
  }
  return order;
}

// The estimate and its standard error, for rows in that order. `terms` has the fields of Addends
// and PairSum that do not come from the rows.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_total_variance(SEXP pointer, const Rcpp::List& rows,
                                       const Rcpp::List& terms, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  Regression& regression = regression_of(engine);
  const Rcpp::NumericMatrix x = rows["x"];
  const Rcpp::NumericMatrix higher = terms["higher"];
  const Rcpp::NumericMatrix shared = terms["shared"];
  const Index n = x.nrow();
  r::require(n > 0 && higher.nrow() == n && shared.nrow() == n, "terms of the total");
  Addends addends{r::view(x),
                  Matrix(n, engine.problem.design.n_coefficients()),
                  r::vector_from(terms["variance"], n),
                  r::vector_from(terms["slopes"], n),
                  r::view(higher),
                  r::vector_from(terms["scale"], n),
                  r::view(shared)};
  const Index chunk = Query::chunk(engine);
  for (Index start = 0; start < n; start += chunk) {
    check_interrupt();
    const Query query(engine, rows, start, std::min(chunk, n - start));
    if (addends.trend.cols() == 0) continue;
    put_rows(regression.trend_factor(query.points, query.design), query.points.row,
             addends.trend.middleRows(start, query.points.size()));
  }
  const PairSum sum{nullptr, r::vector_from(terms["sizes"], n),
                    r::vector_from(terms["known"], 1)[0], r::vector_from(terms["tolerance"], 1)[0],
                    static_cast<std::uint64_t>(Rcpp::as<int>(terms["seed"]))};
  r::require(sum.sizes.allFinite() && sum.sizes.minCoeff() >= 0, "terms of the total");
  const SumEstimate estimate = total_variance(regression, addends, sum);
  return {estimate.value, estimate.standard_error};
}

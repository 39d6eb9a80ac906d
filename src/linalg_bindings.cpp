// The lowest layer on its own, for the tests.
#include "convert.h"
#include "linalg/kd_tree.h"
#include "linalg/spectrum.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

// The `count` nearest to each query among the first `limit` points. Both have a column per point.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_nearest(const Rcpp::NumericMatrix& points,
                                const Rcpp::NumericMatrix& queries, const int count,
                                const int limit) {
  r::require(points.nrow() > 0 && points.nrow() == queries.nrow(), "coordinates");
  const Session session(Settings{});
  const NearestNeighbours tree(r::view(points));
  std::vector<int> result;
  for (Index j = 0; j < queries.ncol(); ++j) {
    for (const Index i : tree.nearest(r::view(queries).col(j).data(), count, limit)) {
      result.push_back(static_cast<int>(i + 1));
    }
  }
  return {result.begin(), result.end()};
}

// The eigenvalues, increasing, and eigenvectors of the symmetric matrix with this lower triangle.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_spectrum(const Rcpp::NumericMatrix& a, const Rcpp::List& control) {
  r::require(a.nrow() > 0 && a.nrow() == a.ncol(), "matrix");
  const Session session(r::settings_from(control));
  const Spectrum spectrum(r::view(a));
  return Rcpp::List::create(Rcpp::Named("values") = r::to_vector(spectrum.values),
                            Rcpp::Named("vectors") = r::to_matrix(spectrum.vectors));
}

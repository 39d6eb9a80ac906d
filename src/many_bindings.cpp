// What a fit of many outputs needs; R/many-fit.R explains it.
#include "engine.h"
#include "linalg/components.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_components(const Rcpp::NumericMatrix& y, const Rcpp::List& control) {
  r::require(y.size() > 0 && r::view(y).allFinite(), "matrix");
  const Session session(r::settings_from(control));
  const Components components(r::view(y));
  return Rcpp::List::create(Rcpp::Named("scores") = r::to_matrix(components.scores),
                            Rcpp::Named("loadings") = r::to_matrix(components.loadings));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_shrunk_components(const Rcpp::NumericMatrix& y, const double ridge,
                                          const Rcpp::List& control) {
  r::require(y.size() > 0 && r::view(y).allFinite() && ridge > 0, "matrix");
  const Session session(r::settings_from(control));
  return r::to_matrix(shrunk_components(r::view(y), ridge));
}

// A B', as quickly under any BLAS.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_outer_product(const Rcpp::NumericMatrix& a, const Rcpp::NumericMatrix& b,
                                      const Rcpp::List& control) {
  r::require(a.ncol() == b.ncol(), "matrices");
  const Session session(r::settings_from(control));
  return r::to_matrix(product(r::view(a), transposed(r::view(b))));
}

// X' S^-1 X, for the engine's design X.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_design_gram(SEXP pointer, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Regression& regression = r::regression_of(r::engine_of(pointer));
  const Matrix gram = regression.solver().factorize(regression.system()).gram;
  return r::to_matrix(gram.bottomRightCorner(gram.rows() - 1, gram.cols() - 1));
}

// K* S^-1 X at new rows.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_design_means(SEXP pointer, const Rcpp::List& rows,
                                     const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  r::Engine& engine = r::engine_of(pointer);
  const r::Query query(engine, rows);
  const Matrix means = r::regression_of(engine).solver().predict_means(query.points);
  return r::to_matrix(query.points.unsorted(means.rightCols(means.cols() - 1)));
}

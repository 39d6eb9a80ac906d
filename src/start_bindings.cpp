// The parts of a fit's starting values that are linear algebra; see R/fit-starts.R.
#include <cmath>

#include "convert.h"
#include "inference/anchors.h"
#include "inference/start_variances.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

namespace {

struct StartShape {
  Index n_parameters;
  Index n_outputs;
  Vector mean_squares;  // of each column of x
};

double unit_variance(const Rcpp::Function& mean_variance, const Indices& columns,
                     const StartShape& shape) {
  const double size =
      Rcpp::as<double>(mean_variance(r::to_vector(take_rows(shape.mean_squares, columns))));
  return size > 0 ? size : 1;
}

// `node` is from kernel_spec(), and an engine has been made of it.
VarianceTree variance_tree(const Rcpp::List& node, const StartShape& shape) {
  using Kind = VarianceTree::Kind;
  const Rcpp::List declared = node["description"];
  VarianceTree tree;
  tree.offset = Rcpp::as<int>(node["offset"]);
  tree.rank = Rcpp::as<int>(node["rank"]);
  tree.mixes_outputs = Rcpp::as<bool>(node["has_outputs"]);
  tree.decays = Rcpp::as<bool>(declared["decays"]);
  tree.scaling = Rcpp::as<int>(node["scaling"]) - 1;
  for (SEXP part : Rcpp::as<Rcpp::List>(node["parts"])) {
    tree.parts.push_back(variance_tree(part, shape));
    tree.decays = tree.decays || tree.parts.back().decays;
  }
  Index n_values = 0;
  if (!tree.parts.empty()) {
    tree.kind = Rcpp::as<bool>(declared["adds"]) ? Kind::sum : Kind::product;
    r::require(tree.scaling >= 0 && tree.scaling < length(tree.parts), "scaling factor");
  } else if (tree.mixes_outputs) {
    tree.kind = Kind::between_outputs;
    tree.size = std::pow(Rcpp::as<double>(node["relative_sd"]), 2);
    n_values = shape.n_outputs * (tree.rank + 1);
    r::require(tree.rank >= 0 && tree.rank <= shape.n_outputs, "rank");
  } else {
    tree.kind = Kind::input;
    tree.size = unit_variance(declared["mean_variance"],
                              r::indices_from(node["columns"], shape.mean_squares.size()), shape);
    n_values = 1;
  }
  r::require(tree.offset >= 0 && tree.offset + n_values <= shape.n_parameters, "kernel parameters");
  return tree;
}

Matrix correlation_from(const Rcpp::NumericMatrix& x, const Index size) {
  r::require(size > 0 && x.nrow() == size && x.ncol() == size && r::view(x).allFinite(),
             "correlation");
  return r::view(x);
}

// The k-th run of `size` flags.
Flags flags_from(const Rcpp::LogicalVector& x, const Index size, const Index k = 0) {
  r::require(x.size() >= (k + 1) * size, "flags");
  return Eigen::Map<const Eigen::ArrayXi>(x.begin() + k * size, size) != 0;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_nearby_correlation(const Rcpp::NumericMatrix& x,
                                           const Rcpp::IntegerVector& output,
                                           const Rcpp::NumericVector& values, const int n_outputs) {
  r::require(output.size() == x.nrow() && x.nrow() > 0 && x.ncol() > 0 && r::view(x).allFinite() &&
                 r::view(values).allFinite(),
             "inputs");
  return r::to_matrix(nearby_correlation({r::view(x), r::indices_from(output, n_outputs),
                                          r::vector_from(values, x.nrow()), n_outputs}));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_correlation_factors(const Rcpp::NumericMatrix& correlation, const int rank,
                                   const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  r::require(rank >= 0 && rank <= correlation.nrow(), "rank");
  const Factors factors =
      correlation_factors(correlation_from(correlation, correlation.nrow()), rank);
  return Rcpp::List::create(Rcpp::Named("W") = r::to_matrix(factors.loadings),
                            Rcpp::Named("kappa") = r::to_vector(factors.kappa));
}

// The `value` of each start, a column each, and the `unit` of the first, with the variances and
// loadings filled in. propose_starts() makes `starts`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_allot_variances(const Rcpp::List& spec, const Rcpp::List& starts,
                               const Rcpp::List& control) {
  Matrix values = r::view(Rcpp::as<Rcpp::NumericMatrix>(starts["value"]));
  const Index n = values.rows();
  Vector units = r::vector_from(starts["unit"], n);
  const Vector variance = r::view(Rcpp::as<Rcpp::NumericVector>(starts["variance"]));
  const Vector signal_share = r::vector_from(starts["signal_share"], values.cols());
  const Rcpp::List correlations = starts["correlation"];
  const Rcpp::List perturbations = starts["perturbation"];
  r::require(correlations.size() == values.cols() && perturbations.size() == values.cols(),
             "starting values");
  const VarianceTree kernel = variance_tree(
      spec, {n, variance.size(), r::view(Rcpp::as<Rcpp::NumericVector>(starts["mean_square"]))});
  const Session session(r::settings_from(control));
  for (Index k = 0; k < values.cols(); ++k) {
    check_interrupt();
    const bool is_perturbed = Rf_xlength(perturbations[k]) > 0;
    const StartPlan plan{
        variance,
        signal_share[k],
        correlation_from(correlations[k], variance.size()),
        is_perturbed ? r::vector_from(perturbations[k], n + variance.size()) : Vector(),
        flags_from(starts["is_adjustable"], n, k),
        flags_from(starts["is_absent"], n)};
    const Start start = allot_variances(kernel, plan, {values.col(k), units});
    values.col(k) = start.values;
    if (k == 0) units = start.units;
  }
  return Rcpp::List::create(Rcpp::Named("value") = r::to_matrix(values),
                            Rcpp::Named("unit") = r::to_vector(units));
}

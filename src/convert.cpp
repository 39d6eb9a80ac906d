#include "convert.h"

#include <algorithm>
#include <climits>
#include <stdexcept>

namespace coregp::r {
namespace {

constexpr int kDeepestKernel = 200;

KernelSpec node_from(const Rcpp::List& node, const Sizes& sizes, const Vector& held,
                     const int depth) {
  require(depth <= kDeepestKernel, "kernel nesting");
  KernelSpec spec;
  spec.type = Rcpp::as<std::string>(node["type"]);
  spec.columns = indices_from(node["columns"], sizes.n_columns);
  spec.offset = Rcpp::as<int>(node["offset"]);
  spec.n_parameters = Rcpp::as<int>(node["n_parameters"]);
  spec.scale_of_column = indices_from(node["scale_of_column"], spec.n_parameters);
  spec.rank = Rcpp::as<int>(node["rank"]);
  spec.is_noise = Rcpp::as<bool>(node["is_noise"]);
  require(!spec.is_noise || !spec.columns.empty(), "noise term");
  require(spec.offset >= 0 && spec.n_parameters >= 0 && spec.rank >= 0 &&
              spec.offset + spec.n_parameters <= sizes.n_parameters,
          "kernel parameters");
  if (held.size() > 0) {
    const auto own = held.segment(spec.offset, spec.n_parameters);
    spec.held.assign(own.data(), own.data() + own.size());
  }
  for (SEXP part : Rcpp::as<Rcpp::List>(node["parts"])) {
    spec.parts.push_back(node_from(part, sizes, held, depth + 1));
  }
  return spec;
}

// Rcpp::checkUserInterrupt() would turn the error of setTimeLimit() into an interrupt. Here either
// unwinds the C++ stack, and then goes on as what it was.
void poll_r() {
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

}  // namespace

void require(const bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(std::string("Invalid ") + what + ".");
}

Settings settings_from(const Rcpp::List& control) {
  Settings settings;
  settings.threads = Rcpp::as<int>(control["threads"]);
  require(settings.threads >= 1 && settings.threads <= 1024, "number of threads");
  const auto backend = Rcpp::as<std::string>(control["backend"]);
  if (backend != "auto") settings.backend = backend == "lapack" ? Backend::lapack : Backend::eigen;
  settings.widest = static_cast<Instructions>(indices_from(control["instructions"], 3).at(0));
  settings.poll = poll_r;
  return settings;
}

Eigen::Map<const Matrix> view(const Rcpp::NumericMatrix& x) {
  return {x.begin(), x.nrow(), x.ncol()};
}

Eigen::Map<const Vector> view(const Rcpp::NumericVector& x) { return {x.begin(), x.size()}; }

Vector vector_from(SEXP x, const Index size) {
  const Rcpp::NumericVector values(x);
  require(values.size() == size, "length of a vector");
  return view(values);
}

Indices indices_from(SEXP x, const Index count) {
  if (Rf_isNull(x)) return {};
  const Rcpp::IntegerVector values(x);
  Indices result(values.begin(), values.end());
  for (Index& index : result) require(index >= 1 && index-- <= count, "index");
  return result;
}

KernelSpec kernel_from(const Rcpp::List& spec, const Sizes& sizes) {
  const bool has_held = spec.containsElementNamed("held");
  return node_from(spec, sizes, has_held ? vector_from(spec["held"], sizes.n_parameters) : Vector(),
                   0);
}

std::vector<Datum> data_from(const Rcpp::List& data, const Indices& rows) {
  const Index n = length(rows);
  const auto optional = [&](const char* name) -> Vector {
    return Rf_isNull(data[name]) ? Vector() : vector_from(data[name], n);
  };
  const Vector value = vector_from(data["value"], n);
  const Vector censoring = optional("censoring");
  const Vector known_variance = optional("known_variance");
  const Vector trials = optional("trials");
  std::vector<Datum> result(n);
  for (Index i = 0; i < n; ++i) {
    result[i].value = value[rows[i]];
    if (known_variance.size() > 0) result[i].known_variance = known_variance[rows[i]];
    if (trials.size() > 0) result[i].trials = trials[rows[i]];
    if (censoring.size() > 0 && censoring[rows[i]] != 0) {
      result[i].censoring = censoring[rows[i]] < 0 ? Censoring::left : Censoring::right;
    }
  }
  return result;
}

Rcpp::NumericMatrix to_matrix(const ConstMatrixView& x) {
  require(std::max(x.rows(), x.cols()) <= INT_MAX, "size of a matrix");
  // A failed allocation must unwind the C++ frames, and with them the session's threads.
  Rcpp::NumericMatrix result(Rcpp::unwindProtect([&] {
    return Rf_allocMatrix(REALSXP, static_cast<int>(x.rows()), static_cast<int>(x.cols()));
  }));
  Eigen::Map<Matrix>(result.begin(), x.rows(), x.cols()) = x;
  return result;
}

Rcpp::NumericVector to_vector(const ConstMatrixView& x) {
  Rcpp::NumericVector result(static_cast<SEXP>(to_matrix(x)));
  result.attr("dim") = R_NilValue;
  return result;
}

}  // namespace coregp::r

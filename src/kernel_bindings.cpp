// Kernels and likelihoods on their own, apart from a model.
#include <numeric>

#include "convert.h"
#include "inference/anchors.h"
#include "kernels/coregionalization.h"
#include "kernels/tiles.h"
#include "likelihoods/quadrature.h"
#include "linalg/lapack.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

namespace {

// What R's compile_kernel() returns, for inputs with `n_columns` columns.
struct CompiledKernel {
  CompiledKernel(const Rcpp::List& kernel, const Index n_columns)
      : parameters(r::view(Rcpp::as<Rcpp::NumericVector>(kernel["values"]))),
        spec(r::kernel_from(kernel["spec"], {n_columns, parameters.size()})) {}
  Vector parameters;
  KernelSpec spec;
};

// Applies `action` to a likelihood and each of a list of latent means and variances.
template <typename Action>
Matrix for_each_latent(const Rcpp::List& likelihood, const Rcpp::List& latent,
                       const Index n_results, const Action& action) {
  const auto own = make_likelihood({Rcpp::as<std::string>(likelihood["family"]), 0},
                                   r::view(Rcpp::as<Rcpp::NumericVector>(likelihood["values"])));
  const Rcpp::NumericVector mean = latent["mean"];
  const Vector variance = r::vector_from(latent["variance"], mean.size());
  Matrix result(mean.size(), n_results);
  for (Index i = 0; i < result.rows(); ++i) {
    if (i % 256 == 255) Rcpp::checkUserInterrupt();
    if (std::isfinite(mean[i]) && variance[i] >= 0 && std::isfinite(variance[i])) {
      action(*own, Normal{mean[i], variance[i]}, i, result);
    } else {
      result.row(i).setConstant(NA_REAL);
    }
  }
  return result;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_kernel_matrix(const Rcpp::List& kernel, const Rcpp::NumericMatrix& x,
                                      const Rcpp::NumericMatrix& y, const Rcpp::List& control) {
  const CompiledKernel compiled(kernel, std::min(x.ncol(), y.ncol()));
  Rcpp::NumericMatrix result(Rcpp::no_init(x.nrow(), y.nrow()));
  const Session session(r::settings_from(control));
  const Matrix left = r::view(x);
  const Matrix right = r::view(y);
  fill_kernel(compiled.spec, compiled.parameters, {left, right, Part::whole},
              Eigen::Map<Matrix>(result.begin(), x.nrow(), y.nrow()));
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_kernel_diagonal(const Rcpp::List& kernel, const Rcpp::NumericMatrix& x) {
  const CompiledKernel compiled(kernel, x.ncol());
  return r::to_vector(kernel_diagonal(compiled.spec, compiled.parameters, r::view(x)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_kernel_derivatives(const Rcpp::List& kernel, const Rcpp::NumericMatrix& x,
                                  const Rcpp::NumericMatrix& y, const Rcpp::List& control) {
  const CompiledKernel compiled(kernel, std::min(x.ncol(), y.ncol()));
  const Session session(r::settings_from(control));
  const Matrix left = r::view(x);
  const Matrix right = r::view(y);
  std::vector<Matrix> derivatives =
      kernel_derivatives(compiled.spec, compiled.parameters, {left, right, Part::whole});
  Rcpp::List result(length(derivatives));
  for (Index k = 0; k < length(derivatives); ++k) {
    result[k] = r::to_matrix(derivatives[k]);
    derivatives[k].resize(0, 0);
  }
  return result;
}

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

// The mean and variance of a measurement.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_response_moments(const Rcpp::List& likelihood, const Rcpp::List& latent) {
  return r::to_matrix(for_each_latent(
      likelihood, latent, 2, [](const Likelihood& own, const Normal f, const Index i, Matrix& out) {
        const Normal y = own.moments(f);
        out(i, 0) = y.mean;
        out(i, 1) = y.variance;
      }));
}

// One probability for all, or one for each.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_response_quantile(const Rcpp::List& likelihood, const Rcpp::List& latent,
                                          const Rcpp::NumericVector& probability) {
  r::require(probability.size() > 0, "probabilities");
  return r::to_vector(for_each_latent(
      likelihood, latent, 1,
      [&](const Likelihood& own, const Normal f, const Index i, Matrix& out) {
        const double p = probability[i % probability.size()];
        out(i, 0) = f.variance == 0 ? own.quantile(p, f.mean) : own.predictive_quantile(p, f);
      }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_response_cdf(const Rcpp::List& likelihood, const Rcpp::List& latent,
                                     const Rcpp::NumericVector& y) {
  r::require(y.size() > 0, "thresholds");
  return r::to_vector(for_each_latent(
      likelihood, latent, 1,
      [&](const Likelihood& own, const Normal f, const Index i, Matrix& out) {
        const double limit = y[i % y.size()];
        out(i, 0) = own.predictive_cdf(own.is_discrete() ? std::floor(limit) : limit, f);
      }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_response_density(const Rcpp::List& likelihood, const Rcpp::List& latent,
                                         const Rcpp::List& data) {
  Indices rows(Rf_xlength(latent["mean"]));
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<Datum> observed = r::data_from(data, rows);
  return r::to_vector(
      for_each_latent(likelihood, latent, 1,
                      [&](const Likelihood& own, const Normal f, const Index i, Matrix& out) {
                        out(i, 0) = own.log_predictive(observed[i], f);
                      }));
}

// Positions and weights for a standard normal.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_gauss_hermite(const int size) {
  Matrix result(size, 2);
  Index i = 0;
  for (const Node& node : gauss_hermite(size)) result.row(i++) << node.position, node.weight;
  return r::to_matrix(result);
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_backend(const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  return {1 + static_cast<int>(instructions()), static_cast<int>(lapack::is_tuned()),
          static_cast<int>(lapack::is_preferred(1e10))};
}

// [[Rcpp::export(rng = false)]]
int cpp_hardware_threads() { return hardware_threads(); }

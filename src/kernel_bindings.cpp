// Kernels on their own, apart from a model.
#include "convert.h"
#include "kernels/coregionalization.h"
#include "kernels/tiles.h"
#include "linalg/lapack.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

namespace {

// R's list of a `spec` from kernel_spec() and its `values`, for inputs with `n_columns` columns.
struct CompiledKernel {
  CompiledKernel(const Rcpp::List& kernel, const Index n_columns)
      : parameters(r::view(Rcpp::as<Rcpp::NumericVector>(kernel["values"]))),
        spec(r::kernel_from(kernel["spec"], {n_columns, parameters.size()})) {}
  Vector parameters;
  KernelSpec spec;
};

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
Rcpp::IntegerVector cpp_backend(const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  return {1 + static_cast<int>(instructions()), static_cast<int>(lapack::is_tuned()),
          static_cast<int>(lapack::is_preferred(1e10))};
}

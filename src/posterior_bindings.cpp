// Bayesian fits: the posterior's mode, draws from it, and the normal that approximates it.
#include <utility>

#include "engine.h"
#include "kernels/tiles.h"
#include "linalg/cholesky.h"
#include "posterior/normal_draws.h"
#include "posterior/posterior.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

namespace {

// `prior` has the `centre` and `df` of each factor, and its weights as triplets of `factor`,
// `coordinate` and `weight`.
Prior prior_from(const Rcpp::List& prior) {
  const Index size = Rf_xlength(prior["centre"]);
  const Vector centre = r::vector_from(prior["centre"], size);
  const Vector df = r::vector_from(prior["df"], size);
  const Indices factor = r::indices_from(prior["factor"], size);
  const Indices coordinate = r::indices_from(prior["coordinate"], size);
  const Vector weight = r::vector_from(prior["weight"], length(factor));
  r::require(coordinate.size() == factor.size() && weight.allFinite() && centre.allFinite() &&
                 (df.array() > 0).all(),
             "prior");
  std::vector<PriorFactor> factors;
  for (Index k = 0; k < size; ++k) factors.push_back({{}, {}, centre[k], df[k]});
  for (Index i = 0; i < length(factor); ++i) {
    factors[factor[i]].coordinates.push_back(coordinate[i]);
    factors[factor[i]].weights.push_back(weight[i]);
  }
  return Prior(std::move(factors));
}

// From the list that core_prior() makes in R, where a parameter with no pivot names itself.
PriorCoordinates coordinates_from(const r::Engine& engine, const Rcpp::List& list) {
  const Indices index = r::indices_from(list["index"], engine.workload.n_parameters);
  const Index m = length(index);
  const Indices link = r::indices_from(list["link"], 4);
  const Indices pivot = r::indices_from(list["pivot"], m);
  const Vector unit = r::vector_from(list["unit"], m);
  const Vector lower = r::vector_from(list["lower"], m);
  const Vector upper = r::vector_from(list["upper"], m);
  Prior prior = prior_from(list["prior"]);
  r::require(length(link) == m && length(pivot) == m && prior.size() >= m, "prior");
  std::vector<LinkedParameter> free;
  for (Index k = 0; k < m; ++k) {
    free.push_back({index[k], static_cast<Link>(link[k]), unit[k], lower[k], upper[k],
                    pivot[k] == k ? -1 : pivot[k]});
  }
  return {std::move(free), std::move(prior),
          r::vector_from(list["output_scales"], engine.problem.structure.n_outputs)};
}

// A column of parameter values for each column of z.
Rcpp::NumericMatrix values_at(const PriorCoordinates& coordinates, const Matrix& z,
                              const Vector& held) {
  Matrix values(held.size(), z.cols());
  for (Index s = 0; s < z.cols(); ++s) values.col(s) = coordinates.values(z.col(s), held);
  return r::to_matrix(values);
}

}  // namespace

// As cpp_fit(), with the mode's coordinates `z` and its `log_prior`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_posterior_mode(SEXP pointer, const Rcpp::List& prior, const Rcpp::List& search,
                              const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  r::Engine& engine = r::engine_of(pointer);
  const Fit fit = r::run_search(engine, coordinates_from(engine, prior), search);
  Rcpp::List result = r::fit_list(engine, fit);
  result["z"] = r::to_vector(fit.z);
  result["log_prior"] = fit.log_prior;
  return result;
}

// A column of parameter values for each draw. `chain` holds the mode's `z` and `values`, the fields
// of ChainOptions, and a function `report` or NULL. If it has any `rounds`, so many `components`
// are drawn from a normal approximation instead.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_posterior_draws(SEXP pointer, const Rcpp::List& prior,
                                        const Rcpp::List& chain, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  r::Engine& engine = r::engine_of(pointer);
  const PriorCoordinates coordinates = coordinates_from(engine, prior);
  const Vector values = engine.parameters(chain["values"]);
  std::vector<Indices> held;
  for (SEXP own : Rcpp::as<Rcpp::List>(chain["held"])) {
    held.push_back(r::indices_from(own, coordinates.size()));
  }
  r::require(!held.empty(), "chain");
  const ChainOptions options{Rcpp::as<int>(chain["evaluations"]),
                             Rcpp::as<std::uint32_t>(chain["seed"]), std::move(held)};
  std::function<void()> report;
  if (!Rf_isNull(chain["report"])) report = Rcpp::Function(static_cast<SEXP>(chain["report"]));
  engine.is_conditioned = false;
  Posterior posterior(r::model_of(engine), coordinates, values, report);
  const Vector mode = r::vector_from(chain["z"], coordinates.size());
  const int rounds = Rcpp::as<int>(chain["rounds"]);
  if (rounds <= 0) {
    return values_at(coordinates, hamiltonian_draws(posterior, mode, options), values);
  }
  const NormalOptions normal{Rcpp::as<int>(chain["components"]), rounds, options.seed};
  r::require(normal.count >= 2, "chain");
  return values_at(coordinates, normal_draws(posterior, mode, normal), values);
}

// The normal approximation at the `z` and `values` of `mode`, with covariance R R': the parameter
// values a small `step` along each column of R, and the `log_determinant` of the curvature.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_posterior_axes(SEXP pointer, const Rcpp::List& prior, const Rcpp::List& mode,
                              const double step, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  r::Engine& engine = r::engine_of(pointer);
  const PriorCoordinates coordinates = coordinates_from(engine, prior);
  const Vector z = r::vector_from(mode["z"], coordinates.size());
  const Vector values = engine.parameters(mode["values"]);
  Model& model = r::model_of(engine);
  engine.is_conditioned = false;
  model.evaluate(coordinates.values(z, values));
  const Matrix root = curvature_root(coordinates.quadratic(z, model).information);
  const double log_determinant = 2 * root.diagonal().array().log().sum();
  Matrix axes = step * Matrix::Identity(z.size(), z.size());
  solve_left(transposed(root), axes);
  axes.colwise() += z;
  return Rcpp::List::create(Rcpp::Named("values") = values_at(coordinates, axes, values),
                            Rcpp::Named("log_determinant") = log_determinant);
}

// The covariance between outputs at one place: for each term of the form Σ B_q k_q, the `offset` of
// its coregionalization kernel or -1, its `b`, and the mean variance of k_q over the rows of `x`
// (`size`) and of `signal`. `model` holds those two, the `spec`, `output_column` and `n_outputs`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_term_covariances(const Rcpp::List& model, const Rcpp::NumericVector& values) {
  const Matrix x = r::view(Rcpp::as<Rcpp::NumericMatrix>(model["x"]));
  const Matrix signal = r::view(Rcpp::as<Rcpp::NumericMatrix>(model["signal"]));
  const Indices column = r::indices_from(model["output_column"], x.cols());
  const Index n_outputs = Rcpp::as<int>(model["n_outputs"]);
  r::require(signal.cols() == x.cols() && x.rows() > 0 && signal.rows() > 0 && n_outputs > 0,
             "inputs");
  const Structure structure(r::kernel_from(model["spec"], {x.cols(), values.size()}), n_outputs,
                            column.empty() ? -1 : column[0]);
  const Covariance covariance(structure, r::view(values));
  Rcpp::List result(length(structure.terms));
  for (Index q = 0; q < length(structure.terms); ++q) {
    const Term& term = structure.terms[q];
    const auto size = [&](const Matrix& at) {
      return kernel_diagonal(term.input, covariance.parameters, at).mean();
    };
    result[q] = Rcpp::List::create(
        Rcpp::Named("offset") = static_cast<int>(term.outputs ? term.outputs->offset : -1),
        Rcpp::Named("b") = r::to_matrix(covariance.b[q]), Rcpp::Named("size") = size(x),
        Rcpp::Named("signal_size") = size(signal));
  }
  return result;
}

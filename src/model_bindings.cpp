// What R can ask of an engine: its solver, a fit, its objective and its predictions.
#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "engine.h"
#include "inference/information.h"
#include "inference/noise.h"
#include "solvers/catalogue.h"
#include "solvers/legacy_vecchia/legacy_vecchia.h"
#include "solvers/replicates/pooled.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global
using r::Engine, r::engine_of, r::model_of, r::Query, r::regression_of;

namespace {

ParameterMap map_from(const Engine& engine, const Rcpp::List& free) {
  const Indices index = r::indices_from(free["index"], engine.workload.n_parameters);
  const Indices role = r::indices_from(free["role"], 3);
  const Index m = length(index);
  r::require(length(role) == m && std::is_sorted(index.begin(), index.end()), "parameters");
  const Vector unit = r::vector_from(free["unit"], m);
  const Vector lower = r::vector_from(free["lower"], m);
  const Vector upper = r::vector_from(free["upper"], m);
  std::vector<Parameter> parameters;
  for (Index k = 0; k < m; ++k) {
    parameters.push_back({index[k], static_cast<Role>(role[k]), unit[k], lower[k], upper[k]});
  }
  return {engine.problem.structure, parameters};
}

Rcpp::List moments_list(const ConstMatrixView& mean, const ConstMatrixView& variance) {
  return Rcpp::List::create(Rcpp::Named("mean") = r::to_vector(mean),
                            Rcpp::Named("variance") = r::to_vector(variance));
}

Pooling pooling_of(const Engine& engine, const Rcpp::List& control) {
  const Problem& problem = engine.problem;
  Vector known_variance(problem.points.size());
  // Pools depend only on which points have equal noise, which any unrelated effects will show.
  const Vector effects =
      0.01 * Eigen::ArrayXd::LinSpaced(engine.workload.n_parameters, 1, 9).sqrt();
  for (Index i = 0; i < known_variance.size(); ++i) {
    known_variance[i] = problem.data[i].known_variance;
    if (has_varying_noise(problem, problem.points.output[i])) {
      known_variance[i] += noise_ratio(problem, effects, i);
    }
  }
  for (const Index i : problem.approximated)
    known_variance[i] = std::numeric_limits<double>::quiet_NaN();
  return {engine.workload,
          replicates::Pools::find(problem.structure, problem.points, known_variance,
                                  Rcpp::as<double>(control["least_pooled_share"]))};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_engine(const Rcpp::List& problem) { return Rcpp::XPtr<Engine>(new Engine(problem)); }

// [[Rcpp::export(rng = false)]]
bool cpp_engine_is_alive(SEXP pointer) { return R_ExternalPtrAddr(pointer) != nullptr; }

// Frees the memory now, rather than at some later garbage collection.
// [[Rcpp::export(rng = false)]]
void cpp_engine_release(SEXP pointer) { Rcpp::XPtr<Engine>(pointer).release(); }

// The abilities of each solver, by its name.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solvers() {
  Rcpp::List result;
  for (const SolverType& type : solver_types()) {
    const Abilities& own = type.abilities;
    const Rcpp::List abilities = Rcpp::List::create(
        Rcpp::Named("is_exact") = own.is_exact,
        Rcpp::Named("takes_pseudo_observations") = own.takes_pseudo_observations,
        Rcpp::Named("needs_one_term") = own.needs_one_term,
        Rcpp::Named("is_nearly_exact") = own.is_nearly_exact,
        Rcpp::Named("has_exact_curvature") = own.has_exact_curvature,
        Rcpp::Named("largest_cheap_block") = static_cast<int>(own.largest_cheap_block),
        Rcpp::Named("has_consistent_covariance") = own.has_consistent_covariance);
    result.push_back(abilities, type.name);
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solver_costs(SEXP pointer, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  const Pooling pooling = pooling_of(engine_of(pointer), control);
  Rcpp::List result;
  for (const SolverType& type : solver_types()) {
    const Cost cost = pooling.cost(type);
    result.push_back(
        Rcpp::List::create(Rcpp::Named("obstacle") = cost.obstacle,
                           Rcpp::Named("flops") = cost.flops, Rcpp::Named("bytes") = cost.bytes),
        type.name);
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
void cpp_use_solver(SEXP pointer, const std::string& name, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  const Pooling pooling = pooling_of(engine, control);
  for (const SolverType& type : solver_types()) {
    if (name != type.name || !pooling.cost(type).obstacle.empty()) continue;
    engine.is_conditioned = false;
    engine.abilities = type.abilities;
    engine.model = std::make_unique<Model>(engine.problem, pooling.make(type));
  }
  model_of(engine);
}

// `search` holds the `free` parameters, and what run_search() reads.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit(SEXP pointer, const Rcpp::List& search, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  return r::fit_list(engine, r::run_search(engine, map_from(engine, search["free"]), search));
}

// Takes up the `jitter_share`, pseudo-observations, `adapted_at` and `level` that cpp_fit()
// returned. A negative level stands for the Vecchia solver of version 0.1.0.
// [[Rcpp::export(rng = false)]]
void cpp_resume(SEXP pointer, const Rcpp::List& state, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  const double level = r::vector_from(state["level"], 1)[0];
  r::require(level <= kFinestLevel, "level of the approximation");
  if (level < 0) {
    r::require(engine.problem.approximated.empty(), "solver");
    engine.abilities = Abilities();
    engine.model =
        std::make_unique<Model>(engine.problem, make_legacy_vecchia_solver(engine.workload));
  }
  Model& model = model_of(engine);
  model.jitter().share = r::vector_from(state["jitter_share"], 1)[0];
  model.start.precision = r::view(Rcpp::as<Rcpp::NumericVector>(state["site_precision"]));
  model.start.shift = r::vector_from(state["site_shift"], model.start.size());
  if (model.approximate_solver() != nullptr || Rf_xlength(state["adapted_at"]) > 0) {
    model.adapt({engine.parameters(state["adapted_at"]), static_cast<int>(std::max(level, 0.0))});
  }
}

// Conditions on the data with the pseudo-observations as they are.
// [[Rcpp::export(rng = false)]]
void cpp_condition(SEXP pointer, const Rcpp::NumericVector& values, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  engine.is_conditioned = false;
  resume(model_of(engine), engine.parameters(values));
  engine.is_conditioned = true;
}

// The objective, followed if asked by its gradient over all parameters.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_objective(SEXP pointer, const Rcpp::NumericVector& values,
                                  const bool with_gradient, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  Model& model = model_of(engine);
  engine.is_conditioned = false;
  Vector result(with_gradient ? 1 + values.size() : 1);
  result[0] = model.evaluate(engine.parameters(values));
  if (with_gradient) result.tail(values.size()) = model.differentiate({}).gradient;
  return r::to_vector(result);
}

// The observed information in the optimizer's coordinates, and each value's slope in them.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_information(SEXP pointer, const Rcpp::List& at, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  const ParameterMap map = map_from(engine, at["free"]);
  const Vector values = engine.parameters(at["values"]);
  std::function<void()> report;
  if (!Rf_isNull(at["report"])) report = Rcpp::Function(static_cast<SEXP>(at["report"]));
  engine.is_conditioned = false;
  const Information information =
      observed_information(model_of(engine), map, values, engine.abilities, report);
  return Rcpp::List::create(Rcpp::Named("information") = r::to_matrix(information.matrix),
                            Rcpp::Named("slopes") = r::to_vector(information.slopes));
}

// A column for each of the engines, which hold one model at different parameters.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_predict(const Rcpp::List& pointers, const Rcpp::List& rows,
                       const Rcpp::List& control) {
  r::require(pointers.size() > 0, "number of components");
  const Index n = Query::size(rows);
  Rcpp::NumericMatrix mean(static_cast<int>(n), static_cast<int>(pointers.size()));
  Rcpp::NumericMatrix variance(mean.nrow(), mean.ncol());
  const Session session(r::settings_from(control));
  const Engine& first = engine_of(pointers[0]);
  const Index chunk = Query::chunk(first);
  for (Index start = 0; start < n; start += chunk) {
    const Query query(first, rows, start, std::min(chunk, n - start));
    for (Index k = 0; k < pointers.size(); ++k) {
      check_interrupt();
      Engine& engine = engine_of(pointers[k]);
      r::require(engine.problem.design.first == first.problem.design.first &&
                     engine.problem.points.sites.cols() == first.problem.points.sites.cols(),
                 "components");
      const Moments moments = regression_of(engine).predict(query.points, query.design);
      for (Index i = 0; i < query.points.size(); ++i) {
        mean(start + query.points.row[i], k) = moments.mean[i];
        variance(start + query.points.row[i], k) = moments.variance[i];
      }
    }
  }
  return Rcpp::List::create(Rcpp::Named("mean") = mean, Rcpp::Named("variance") = variance);
}

// If the rows have a `label`, only the entries between those with equal labels need be right.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_covariance(SEXP pointer, const Rcpp::List& rows,
                                   const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  const Query query(engine, rows);
  Indices labels;
  if (rows.containsElementNamed("label")) {
    const Vector given = r::vector_from(rows["label"], query.points.size());
    for (const Index i : query.points.row) labels.push_back(static_cast<Index>(given[i]));
  }
  Matrix result =
      query.points.unsorted(regression_of(engine).covariance(query.points, query.design, labels));
  result.transposeInPlace();
  return r::to_matrix(query.points.unsorted(result));
}

// [[Rcpp::export]]
Rcpp::NumericMatrix cpp_draw(SEXP pointer, const Rcpp::List& rows, const int count,
                             const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  const Query query(engine, rows);
  const NormalSource normal = [](MatrixView z) {
    for (Index j = 0; j < z.cols(); ++j) {
      check_interrupt();
      for (Index i = 0; i < z.rows(); ++i) z(i, j) = norm_rand();
    }
  };
  return r::to_matrix(
      query.points.unsorted(regression_of(engine).draw(query.points, query.design, count, normal)));
}

// For each observation, the latent value given the observations with another label, and for each
// label the `dependence` of LeftOut.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_leave_out(SEXP pointer, const Rcpp::IntegerVector& labels,
                         const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  const Points& points = engine.problem.points;
  r::require(labels.size() == points.size(), "folds");
  const Indices label = r::indices_from(labels, points.size());
  std::vector<Indices> groups(1 + *std::max_element(label.begin(), label.end()));
  for (Index i = 0; i < points.size(); ++i) groups[label[points.row[i]]].push_back(i);
  const LeftOut moments = regression_of(engine).leave_out(groups);
  Rcpp::List result = moments_list(points.unsorted(moments.mean + engine.problem.offset),
                                   points.unsorted(moments.variance));
  result["dependence"] = r::to_vector(moments.dependence);
  return result;
}

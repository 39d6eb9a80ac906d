// A model that lives across calls from R, so that its factorization can be reused.
#include <algorithm>
#include <memory>
#include <utility>

#include "convert.h"
#include "inference/fit.h"
#include "inference/information.h"
#include "kernels/kernel.h"
#include "solvers/catalogue.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global

namespace {

// Rows predicted at a time, which bounds the memory beside the result.
constexpr Index kPredictionChunk = 1 << 15;

Design design_from(const Rcpp::NumericMatrix& values, const Indices& first) {
  for (std::size_t p = 1; p < first.size(); ++p) {
    r::require(first[p] >= first[p - 1] && first[p] - first[p - 1] <= values.ncol(), "trend");
  }
  return {r::view(values), first};
}

Problem problem_from(const Rcpp::List& problem) {
  const Rcpp::NumericMatrix x = problem["x"];
  const Vector values = r::view(Rcpp::as<Rcpp::NumericVector>(problem["values"]));
  const KernelSpec kernel = r::kernel_from(problem["spec"], {x.ncol(), values.size()});
  make_kernel(kernel, values);  // checks the shapes
  const auto families = Rcpp::as<std::vector<std::string>>(problem["families"]);
  const Indices column = r::indices_from(problem["output_column"], x.ncol());
  r::require(!families.empty() && x.nrow() > 0 && x.ncol() > 0 && r::view(x).allFinite(), "data");
  Structure structure(kernel, length(families), column.empty() ? -1 : column[0]);
  Points points(r::view(x), structure);

  const Indices offsets = r::indices_from(problem["likelihood_first"], values.size() + 1);
  const Vector prior = r::view(Rcpp::as<Rcpp::NumericVector>(problem["prior_precision"]));
  Design design =
      design_from(problem["design"], r::indices_from(problem["design_first"], prior.size() + 1));
  r::require(offsets.size() == families.size() && design.first.size() == families.size() + 1 &&
                 design.values.rows() == x.nrow() && design.n_coefficients() == prior.size(),
             "model");
  std::vector<LikelihoodSpec> likelihoods;
  for (std::size_t p = 0; p < families.size(); ++p)
    likelihoods.push_back({families[p], offsets[p]});
  std::vector<Datum> data = r::data_from(problem["data"], points.row);
  Vector offset = points.sorted(r::vector_from(problem["offset"], x.nrow()));
  const Method method = Rcpp::as<bool>(problem["reml"]) ? Method::reml : Method::ml;
  return {std::move(structure),   std::move(points),
          std::move(data),        std::move(offset),
          std::move(design),      prior,
          std::move(likelihoods), method};
}

struct Engine {
  explicit Engine(const Rcpp::List& list)
      : problem(problem_from(list)),
        workload{problem.structure,
                 problem.points,
                 1 + problem.design.n_coefficients(),
                 Rf_xlength(list["values"]),
                 false,
                 false,
                 Rcpp::as<int>(list["neighbours"])} {
    r::require(workload.neighbours >= 1, "number of neighbours");
    const Vector values = parameters(list["values"]);
    std::vector<std::unique_ptr<Likelihood>> likelihoods;
    for (const LikelihoodSpec& spec : problem.likelihoods) {
      likelihoods.push_back(make_likelihood(spec, values));
    }
    for (Index i = 0; i < problem.points.size(); ++i) {
      const Datum& datum = problem.data[i];
      if (datum.known_variance != 0) workload.has_known_variance = true;
      if (!likelihoods[problem.points.output[i]]->is_conjugate(datum)) workload.has_sites = true;
    }
  }

  Vector parameters(SEXP values) const {
    Vector result = r::vector_from(values, workload.n_parameters);
    r::require(result.allFinite(), "parameters");
    return result;
  }

  Points points_at(const Rcpp::NumericMatrix& x, const Index start, const Index count) const {
    r::require(x.ncol() == problem.points.sites.cols(), "number of inputs");
    r::require(!r::view(x).middleRows(start, count).hasNaN(), "inputs");
    return {r::view(x).middleRows(start, count), problem.structure};
  }

  const Problem problem;
  Workload workload;
  std::unique_ptr<Model> model;
  bool is_exact = true;
  bool is_conditioned = false;
};

Engine& engine_of(SEXP pointer) { return *Rcpp::XPtr<Engine>(pointer).checked_get(); }

Model& model_of(Engine& engine) {
  r::require(engine.model != nullptr, "solver");
  return *engine.model;
}

Regression& regression_of(Engine& engine) {
  r::require(engine.is_conditioned, "state of the model");
  return engine.model->regression();
}

// New rows, from R's list of `x` and `design`.
struct Query {
  Query(const Engine& engine, const Rcpp::List& rows, const Index start, const Index count)
      : points(engine.points_at(rows["x"], start, count)) {
    const Rcpp::NumericMatrix values = rows["design"];
    const Design& own = engine.problem.design;
    r::require(values.nrow() >= start + count && values.ncol() == own.values.cols(), "trend");
    design = Design{r::view(values).middleRows(start, count), own.first}.expanded(points);
  }
  Query(const Engine& engine, const Rcpp::List& rows) : Query(engine, rows, 0, size(rows)) {}
  static Index size(const Rcpp::List& rows) {
    return Rcpp::as<Rcpp::NumericMatrix>(rows["x"]).nrow();
  }

  Points points;
  Matrix design;
};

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

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_engine(const Rcpp::List& problem) { return Rcpp::XPtr<Engine>(new Engine(problem)); }

// [[Rcpp::export(rng = false)]]
bool cpp_engine_is_alive(SEXP pointer) { return R_ExternalPtrAddr(pointer) != nullptr; }

// Frees the memory now, rather than at some later garbage collection.
// [[Rcpp::export(rng = false)]]
void cpp_engine_release(SEXP pointer) { Rcpp::XPtr<Engine>(pointer).release(); }

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_solver_costs(SEXP pointer, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Rcpp::List result;
  for (const SolverType& type : kSolverTypes) {
    const Cost cost = type.cost(engine_of(pointer).workload);
    result[type.name] = Rcpp::List::create(
        Rcpp::Named("exact") = type.is_exact, Rcpp::Named("obstacle") = cost.obstacle,
        Rcpp::Named("flops") = cost.flops, Rcpp::Named("bytes") = cost.bytes);
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
void cpp_use_solver(SEXP pointer, const std::string& name, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  for (const SolverType& type : kSolverTypes) {
    if (name != type.name || !type.cost(engine.workload).obstacle.empty()) continue;
    engine.is_conditioned = false;
    engine.is_exact = type.is_exact;
    engine.model = std::make_unique<Model>(engine.problem, type.make(engine.workload));
  }
  model_of(engine);
}

// `search` holds the `free` parameters, a list of `candidates`, the options of FitOptions and a
// function `report` or NULL.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit(SEXP pointer, const Rcpp::List& search, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  Model& model = model_of(engine);
  const Rcpp::List given = search["candidates"];
  r::require(given.size() > 0, "starting values");
  std::vector<Vector> candidates;
  for (SEXP candidate : given) candidates.push_back(engine.parameters(candidate));
  FitOptions options{
      {Rcpp::as<int>(search["max_iterations"]), Rcpp::as<double>(search["tolerance"])},
      Rcpp::as<int>(search["starts"]),
      engine.is_exact ? 0 : engine.workload.neighbours,
      nullptr};
  if (!Rf_isNull(search["report"]))
    options.report = Rcpp::Function(static_cast<SEXP>(search["report"]));

  engine.is_conditioned = false;
  const Fit result = fit(model, map_from(engine, search["free"]), candidates, options);
  engine.is_conditioned = true;
  const Optimum& optimum = result.optimum;
  return Rcpp::List::create(
      Rcpp::Named("values") = r::to_vector(optimum.parameters),
      Rcpp::Named("value") = optimum.value,
      Rcpp::Named("outcome") = model.sites_converged() ? 1 + static_cast<int>(optimum.outcome) : 5,
      Rcpp::Named("evaluations") = static_cast<int>(result.evaluations),
      Rcpp::Named("coefficients") = r::to_vector(model.regression().coefficients()),
      Rcpp::Named("coefficient_covariance") =
          r::to_matrix(model.regression().coefficient_covariance()),
      Rcpp::Named("jitter_share") = model.jitter.share,
      Rcpp::Named("jitter") =
          r::to_vector(model.jitter.variances(model.regression().system().covariance)),
      Rcpp::Named("site_precision") = r::to_vector(optimum.sites.precision),
      Rcpp::Named("site_shift") = r::to_vector(optimum.sites.shift),
      Rcpp::Named("adapted_at") = r::to_vector(result.adapted_at));
}

// Takes up the `jitter_share`, sites and `adapted_at` that cpp_fit() returned.
// [[Rcpp::export(rng = false)]]
void cpp_resume(SEXP pointer, const Rcpp::List& state, const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  Model& model = model_of(engine);
  model.jitter.share = r::vector_from(state["jitter_share"], 1)[0];
  model.start.precision = r::view(Rcpp::as<Rcpp::NumericVector>(state["site_precision"]));
  model.start.shift = r::vector_from(state["site_shift"], model.start.size());
  if (Rf_xlength(state["adapted_at"]) > 0) {
    model.adapt(engine.parameters(state["adapted_at"]), engine.workload.neighbours);
  }
}

// Conditions on the data with the sites as they are.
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
  const Information information = observed_information(model_of(engine), map, values, report);
  return Rcpp::List::create(Rcpp::Named("information") = r::to_matrix(information.matrix),
                            Rcpp::Named("slopes") = r::to_vector(information.slopes));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_predict(SEXP pointer, const Rcpp::List& rows, const Rcpp::List& control) {
  const Index n = Query::size(rows);
  Rcpp::NumericVector mean(n);
  Rcpp::NumericVector variance(n);
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  for (Index start = 0; start < n; start += kPredictionChunk) {
    check_interrupt();
    const Query query(engine, rows, start, std::min(kPredictionChunk, n - start));
    const Moments moments = regression_of(engine).predict(query.points, query.design);
    for (Index i = 0; i < query.points.size(); ++i) {
      mean[start + query.points.row[i]] = moments.mean[i];
      variance[start + query.points.row[i]] = moments.variance[i];
    }
  }
  return Rcpp::List::create(Rcpp::Named("mean") = mean, Rcpp::Named("variance") = variance);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_covariance(SEXP pointer, const Rcpp::List& rows,
                                   const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  Engine& engine = engine_of(pointer);
  const Query query(engine, rows);
  Matrix result =
      query.points.unsorted(regression_of(engine).covariance(query.points, query.design));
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

// For each observation, the latent value given the observations with another label.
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
  const Moments moments = regression_of(engine).leave_out(groups);
  return moments_list(points.unsorted(moments.mean + engine.problem.offset),
                      points.unsorted(moments.variance - engine.model->noise()));
}

#include "engine.h"

#include <algorithm>
#include <utility>

#include "kernels/kernel.h"

namespace coregp::r {
namespace {

Design design_from(const Rcpp::NumericMatrix& values, const Indices& first, const Points& points) {
  require(values.nrow() == points.size(), "trend");
  for (std::size_t p = 1; p < first.size(); ++p) {
    require(first[p] >= first[p - 1] && first[p] - first[p - 1] <= values.ncol(), "trend");
  }
  return {points.sorted(view(values)), points.output, first};
}

Problem problem_from(const Rcpp::List& problem) {
  const Rcpp::NumericMatrix x = problem["x"];
  const Vector values = view(Rcpp::as<Rcpp::NumericVector>(problem["values"]));
  const KernelSpec kernel = kernel_from(problem["spec"], {x.ncol(), values.size()});
  make_kernel(kernel, values);  // checks the shapes
  const auto families = Rcpp::as<std::vector<std::string>>(problem["families"]);
  const Indices column = indices_from(problem["output_column"], x.ncol());
  require(!families.empty() && x.nrow() > 0 && x.ncol() > 0 && view(x).allFinite(), "data");
  Structure structure(kernel, length(families), column.empty() ? -1 : column[0]);
  Points points(view(x), structure);

  const Indices offsets = indices_from(problem["likelihood_first"], values.size() + 1);
  const Vector prior = view(Rcpp::as<Rcpp::NumericVector>(problem["prior_precision"]));
  Design design = design_from(problem["design"],
                              indices_from(problem["design_first"], prior.size() + 1), points);
  require(offsets.size() == families.size() && design.first.size() == families.size() + 1 &&
              design.n_coefficients() == prior.size(),
          "model");
  std::vector<LikelihoodSpec> likelihoods;
  for (std::size_t p = 0; p < families.size(); ++p)
    likelihoods.push_back({families[p], offsets[p]});
  std::vector<Datum> data = data_from(problem["data"], points.row);
  Vector offset = points.sorted(vector_from(problem["offset"], x.nrow()));
  Design noise = design_from(problem["noise_design"],
                             indices_from(problem["noise_first"], values.size()), points);
  require(noise.first.size() == design.first.size() && noise.values.allFinite(), "noise");
  for (Index p = 0; p < length(offsets); ++p) {
    const Index count = noise.n_coefficients(p);
    require(count == 0 || offsets[p] + count < values.size(), "noise");
  }
  const Method method = Rcpp::as<bool>(problem["reml"]) ? Method::reml : Method::ml;
  Indices approximated = nonconjugate(make_likelihoods(likelihoods, values), data, points.output);
  return {std::move(structure),   std::move(points),       std::move(data),
          std::move(offset),      std::move(design),       prior,
          std::move(likelihoods), std::move(approximated), method,
          std::move(noise)};
}

bool has_uneven_noise(const Problem& problem) {
  return problem.noise_design.n_coefficients() > 0 ||
         std::any_of(problem.data.begin(), problem.data.end(),
                     [](const Datum& datum) { return datum.known_variance != 0; });
}

bool has_noise_free_output(const Problem& problem, const Rcpp::NumericVector& values) {
  return std::any_of(problem.likelihoods.begin(), problem.likelihoods.end(),
                     [&](const LikelihoodSpec& own) {
                       return own.family == "gaussian" && values[own.offset] == 0;
                     });
}

}  // namespace

Engine::Engine(const Rcpp::List& list)
    : problem(problem_from(list)),
      workload{{1 + problem.design.n_coefficients(), Rf_xlength(list["values"]),
                has_uneven_noise(problem), !problem.approximated.empty(),
                Rcpp::as<int>(list["neighbours"]), Rcpp::as<double>(list["memory_limit"]),
                has_noise_free_output(problem, list["values"])},
               problem.structure,
               problem.points} {
  require(workload.neighbours >= 1, "number of neighbours");
  parameters(list["values"]);
}

Vector Engine::parameters(SEXP values) const {
  Vector result = vector_from(values, workload.n_parameters);
  require(result.allFinite(), "parameters");
  return result;
}

Points Engine::points_at(const Rcpp::NumericMatrix& x, const Index start, const Index count) const {
  require(x.ncol() == problem.points.sites.cols(), "number of inputs");
  require(!view(x).middleRows(start, count).hasNaN(), "inputs");
  return {view(x).middleRows(start, count), problem.structure};
}

Engine& engine_of(SEXP pointer) { return *Rcpp::XPtr<Engine>(pointer).checked_get(); }

Model& model_of(Engine& engine) {
  require(engine.model != nullptr, "solver");
  return *engine.model;
}

Regression& regression_of(Engine& engine) {
  require(engine.is_conditioned, "state of the model");
  return engine.model->regression();
}

Query::Query(const Engine& engine, const Rcpp::List& rows, const Index start, const Index count)
    : points(engine.points_at(rows["x"], start, count)) {
  const Rcpp::NumericMatrix values = rows["design"];
  const Design& own = engine.problem.design;
  require(values.nrow() >= start + count && values.ncol() == own.values.cols(), "trend");
  design = {points.sorted(view(values).middleRows(start, count)), points.output, own.first};
  if (!rows.containsElementNamed("trend_output")) return;
  const Indices outputs = indices_from(rows["trend_output"], length(own.first) - 1);
  require(length(outputs) >= start + count, "trend");
  for (Index i = 0; i < count; ++i) design.output[i] = outputs[start + points.row[i]];
}

Index Query::chunk(const Engine& engine) {
  return std::clamp<Index>(columns_at_a_time(engine.workload.n_columns), 1 << 10, 1 << 15);
}

Fit run_search(Engine& engine, const Coordinates& coordinates, const Rcpp::List& search) {
  const auto candidates_in = [&](const Rcpp::List& list) {
    std::vector<Vector> result;
    for (SEXP one : list) result.push_back(engine.parameters(one));
    return result;
  };
  const std::vector<Vector> candidates = candidates_in(search["candidates"]);
  require(!candidates.empty(), "starting values");
  FitOptions options{
      {Rcpp::as<int>(search["max_iterations"]), Rcpp::as<double>(search["tolerance"])},
      Rcpp::as<int>(search["starts"]),
      nullptr};
  if (!Rf_isNull(search["report"])) {
    options.report = Rcpp::Function(static_cast<SEXP>(search["report"]));
  }
  if (search.containsElementNamed("enough_agreeing")) {
    options.enough_agreeing = Rcpp::as<int>(search["enough_agreeing"]);
  }
  options.earlier = candidates_in(search["earlier"]);
  if (!Rf_isNull(search["probes"])) {
    options.probes_around = [&](const Vector& values) {
      const Rcpp::Function groups_around(static_cast<SEXP>(search["probes"]));
      const Rcpp::List groups = groups_around(to_vector(values));
      std::vector<Probes> result;
      for (SEXP own : groups) {
        const Rcpp::List group(own);
        result.push_back({candidates_in(group["candidates"]), Rcpp::as<int>(group["searches"])});
      }
      return result;
    };
  }
  engine.is_conditioned = false;
  Fit result = fit(model_of(engine), coordinates, candidates, options);
  engine.is_conditioned = true;
  return result;
}

Rcpp::List fit_list(Engine& engine, const Fit& fit) {
  Model& model = model_of(engine);
  const Regression& regression = regression_of(engine);
  const ApproximateSolver* const approximate = model.approximate_solver();
  return Rcpp::List::create(
      Rcpp::Named("values") = to_vector(fit.parameters), Rcpp::Named("value") = fit.value,
      Rcpp::Named("outcome") = model.is_settled() ? 1 + static_cast<int>(fit.outcome) : 5,
      Rcpp::Named("evaluations") = static_cast<int>(fit.evaluations),
      Rcpp::Named("coefficients") = to_vector(regression.coefficients()),
      Rcpp::Named("coefficient_covariance") = to_matrix(regression.coefficient_covariance()),
      Rcpp::Named("jitter_share") = model.jitter().share,
      Rcpp::Named("jitter") = to_vector(model.jitter().variances(regression.system().covariance)),
      Rcpp::Named("site_precision") = to_vector(model.pseudo_observations().precision),
      Rcpp::Named("site_shift") = to_vector(model.pseudo_observations().shift),
      Rcpp::Named("adapted_at") = to_vector(model.adaptation().parameters),
      Rcpp::Named("flops") = approximate == nullptr ? 0 : approximate->flops(),
      Rcpp::Named("level") = model.adaptation().level,
      Rcpp::Named("accuracy") = Rcpp::NumericVector{fit.accuracy.rmse, fit.accuracy.sd});
}

}  // namespace coregp::r

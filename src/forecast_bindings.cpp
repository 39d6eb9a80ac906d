// Forecasts along one input, from an engine's data. The engine needs no solver.
//
// `past` holds the parameters' `values`, each observation's `noise` variance, and the `memory` of
// any earlier data, or NULL.
#include "engine.h"
#include "solvers/state_space/forecaster.h"

using namespace coregp;  // NOLINT(google-build-using-namespace): exports must be global
using r::Engine, r::engine_of, state_space::Forecaster, state_space::Memory;

namespace {

System system_from(const Engine& engine, const Rcpp::List& past) {
  const Problem& problem = engine.problem;
  r::require(Forecaster::applies(problem.structure) && problem.approximated.empty(), "solver");
  const Index n = problem.points.size();
  Vector response(n);
  for (Index i = 0; i < n; ++i) response[i] = problem.data[i].value - problem.offset[i];
  return {Covariance(problem.structure, engine.parameters(past["values"])),
          problem.points.sorted(r::vector_from(past["noise"], n)), response, problem.design};
}

Memory memory_from(const Rcpp::List& past) {
  if (Rf_isNull(past["memory"])) return {};
  const Rcpp::List memory = past["memory"];
  const auto matrix = [&](const char* name) {
    return Matrix(r::view(Rcpp::as<Rcpp::NumericMatrix>(memory[name])));
  };
  return {r::vector_from(memory["time"], 1)[0], matrix("covariance"), matrix("means"),
          matrix("gram")};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
bool cpp_can_filter(SEXP pointer) {
  return Forecaster::applies(engine_of(pointer).problem.structure);
}

// The memory of the data up to and at a time.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_memory(SEXP pointer, const Rcpp::List& past, const double time,
                      const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  const Engine& engine = engine_of(pointer);
  const System system = system_from(engine, past);
  Forecaster forecaster(system, engine.problem.points, memory_from(past));
  forecaster.advance(time);
  const Memory memory = forecaster.memory();
  return Rcpp::List::create(Rcpp::Named("time") = memory.time,
                            Rcpp::Named("covariance") = r::to_matrix(memory.covariance),
                            Rcpp::Named("means") = r::to_matrix(memory.means),
                            Rcpp::Named("gram") = r::to_matrix(memory.gram));
}

// As cpp_predict(), for each row from the data up to its `origin`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_forecast(SEXP pointer, const Rcpp::List& past, const Rcpp::List& rows,
                        const Rcpp::List& control) {
  const Session session(r::settings_from(control));
  const Engine& engine = engine_of(pointer);
  const System system = system_from(engine, past);
  const r::Query query(engine, rows);
  const Points& at = query.points;
  const Vector origins = at.sorted(r::vector_from(rows["origin"], at.size()));
  r::require(!origins.hasNaN(), "origins");
  const auto forecast = Forecaster(system, engine.problem.points, memory_from(past))
                            .forecast(at, query.design, origins);
  return Rcpp::List::create(Rcpp::Named("mean") = r::to_vector(at.unsorted(forecast.mean)),
                            Rcpp::Named("variance") = r::to_vector(at.unsorted(forecast.variance)));
}

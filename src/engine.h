// A model that lives across calls from R, so that its factorization can be reused.
#pragma once

#include <memory>

#include "convert.h"
#include "inference/fit.h"
#include "solvers/solver_type.h"

namespace coregp::r {

struct Engine {
  // From the list that new_engine() makes in R.
  explicit Engine(const Rcpp::List& list);

  // R's values, checked.
  Vector parameters(SEXP values) const;
  Points points_at(const Rcpp::NumericMatrix& x, Index start, Index count) const;

  const Problem problem;
  const Workload workload;
  std::unique_ptr<Model> model;  // once a solver is chosen
  Abilities abilities;           // of that solver
  // Clear this before changing the model's parameters, and set it once that has succeeded.
  bool is_conditioned = false;
};

// Each of these raises an error if the engine is not that far.
Engine& engine_of(SEXP pointer);
Model& model_of(Engine& engine);
Regression& regression_of(Engine& engine);

// New rows, from R's list of `x` and `design`. If it has `trend_output`, each row takes the
// coefficients of that output, and not of its own.
struct Query {
  Query(const Engine& engine, const Rcpp::List& rows, Index start, Index count);
  Query(const Engine& engine, const Rcpp::List& rows) : Query(engine, rows, 0, size(rows)) {}
  static Index size(const Rcpp::List& rows) {
    return Rcpp::as<Rcpp::NumericMatrix>(rows["x"]).nrow();
  }
  // The rows to predict at a time, which bounds the memory beside the result.
  static Index chunk(const Engine& engine);

  Points points;
  Design design;
};

// `search` holds lists of `candidates` and `earlier` values, `max_iterations`, `tolerance`, the
// number of `starts`, and the functions `report` and `probes`, or NULL for either. The engine is
// left conditioned at the result.
Fit run_search(Engine& engine, const Coordinates& coordinates, const Rcpp::List& search);
// That result, as with_result() takes it in R.
Rcpp::List fit_list(Engine& engine, const Fit& fit);

}  // namespace coregp::r

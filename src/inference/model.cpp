#include "inference/model.h"

#include <utility>

namespace coregp {

Model::Model(const Problem& problem, std::unique_ptr<Solver> solver)
    : problem_(problem), conditioning_(problem, std::move(solver)) {}

double Model::evaluate(const Vector& parameters, const double accuracy) {
  current_ = variational_.emplace(problem_, conditioning_, parameters).optimize(start, accuracy);
  return current_.elbo;
}

double Model::restore(const Vector& parameters) {
  if (start.size() != length(problem_.approximated)) return evaluate(parameters);
  current_ = variational_.emplace(problem_, conditioning_, parameters).at(start);
  return current_.elbo;
}

Derivatives Model::differentiate(const Indices& free) {
  start = current_.pseudo;
  const FreeParameters layout = conditioning_.free_parameters(free);
  Derivatives result = conditioning_.differentiate(layout);
  variational_.value().add_derivatives(current_, layout, result);
  return result;
}

}  // namespace coregp

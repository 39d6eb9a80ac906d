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

void Model::adapt(const Adaptation& wanted) {
  const Vector& parameters = wanted.parameters;
  ApproximateSolver* const solver = approximate_solver();
  const bool is_adapted = adaptation_.parameters.size() > 0 &&
                          adaptation_.parameters == parameters && adaptation_.level == wanted.level;
  if (solver == nullptr || is_adapted) return;
  const Likelihoods likelihoods = make_likelihoods(problem_.likelihoods, parameters);
  Vector noise(problem_.points.size());
  for (Index i = 0; i < noise.size(); ++i) {
    noise[i] = likelihoods[problem_.points.output[i]]->locate(problem_.data[i]).variance;
  }
  adaptation_ = {};
  solver->adapt(Covariance(problem_.structure, parameters),
                regression().solver().innermost_noise(noise), wanted.level);
  adaptation_ = wanted;
}

Derivatives Model::differentiate(const Indices& free) {
  start = current_.pseudo;
  const FreeParameters layout = conditioning_.free_parameters(free);
  Derivatives result = conditioning_.differentiate(layout);
  variational_.value().add_derivatives(current_, layout, result);
  return result;
}

}  // namespace coregp

#include "inference/conditioning.h"

#include <utility>

#include "inference/noise.h"

namespace coregp {

Conditioning::Conditioning(const Problem& problem, std::unique_ptr<Solver> solver)
    : regression(std::move(solver), problem.design, problem.prior_precision, problem.method),
      jitter(problem.points, problem.structure.n_outputs),
      problem_(problem) {}

void Conditioning::condition(const Covariance& covariance, const PseudoObservations& pseudo) {
  const Points& points = problem_.points;
  System& system = regression.next_system(covariance);
  Vector& noise = system.noise;
  Vector& response = system.response;
  const Vector added = jitter.variances(covariance);
  for (Index i = 0, k = 0; i < points.size(); ++i) {
    const Index p = points.output[i];
    if (k < pseudo.size() && problem_.approximated[k] == i) {
      noise[i] = 1 / pseudo.precision[k];
      response[i] = pseudo.shift[k++] * noise[i];
    } else {
      noise[i] = covariance.parameters[problem_.likelihoods[p].offset] *
                     noise_ratio(problem_, covariance.parameters, i) +
                 problem_.data[i].known_variance + added[p];
      response[i] = problem_.data[i].value - problem_.offset[i];
    }
  }
  regression.condition();
}

Indices Conditioning::noise_parameters() const {
  Indices result = problem_.points.output;
  for (Index& entry : result) {
    entry = has_varying_noise(problem_, entry) ? -1 : problem_.likelihoods[entry].offset;
  }
  for (const Index i : problem_.approximated) result[i] = -1;
  return result;
}

FreeParameters Conditioning::free_parameters(const Indices& indices) const {
  const Index n_parameters = regression.system().covariance.parameters.size();
  FreeParameters free{length(indices), Indices(n_parameters, -1), {}, {}, {}};
  for (Index k = 0; k < free.count; ++k) free.position[indices[k]] = k;
  if (free.count > 0) {
    free.noise_position = noise_parameters();
    for (Index& index : free.noise_position) index = index < 0 ? -1 : free.position[index];
  }
  return free;
}

Derivatives Conditioning::differentiate(const FreeParameters& free) {
  const Covariance& covariance = regression.system().covariance;
  Gradient gradient = regression.differentiate(free);
  const Indices noise_parameter = noise_parameters();
  Vector by_noise = Vector::Zero(problem_.structure.n_outputs);
  for (Index i = 0; i < length(noise_parameter); ++i) {
    const Index p = problem_.points.output[i];
    const Index own = noise_parameter[i];
    if (own >= 0) gradient.covariance.parameters[own] += gradient.noise[i];
    if (own >= 0 || has_varying_noise(problem_, p)) by_noise[p] += gradient.noise[i];
  }
  NoiseDerivatives{problem_, covariance.parameters, free.position}.add(
      gradient.noise, gradient.covariance.parameters, gradient.curvature.information);
  jitter.add_gradient(covariance, by_noise, gradient.covariance);
  Vector chained = gradient.covariance.chained(covariance);
  return {std::move(chained), std::move(gradient.covariance.b),
          std::move(gradient.curvature.information)};
}

}  // namespace coregp

#include "inference/jitter.h"

#include <algorithm>

#include "kernels/contraction.h"
#include "kernels/tiles.h"

namespace coregp {

Jitter::Jitter(const Points& points, const Index n_outputs) : n_outputs_(n_outputs) {
  const Vector distances = points.sites.rowwise().squaredNorm();
  Indices chosen(n_outputs, -1);
  for (Index i = 0; i < points.size(); ++i) {
    Index& own = chosen[points.output[i]];
    if (own < 0 || distances[points.site[i]] > distances[points.site[own]]) own = i;
  }
  chosen.erase(std::remove(chosen.begin(), chosen.end(), -1), chosen.end());
  farthest_ = points.subset(chosen);
}

Vector Jitter::prior_variances(const Covariance& covariance) const {
  const Vector prior = prior_variance(covariance, farthest_);
  Vector result = Vector::Zero(n_outputs_);
  for (Index k = 0; k < prior.size(); ++k) result[farthest_.output[k]] = prior[k];
  return result;
}

Vector Jitter::variances(const Covariance& covariance) const {
  if (share == 0) return Vector::Zero(n_outputs_);
  return share * prior_variances(covariance);
}

void Jitter::add_gradient(const Covariance& covariance, const Vector& by_noise,
                          CovarianceGradient& total) const {
  if (share == 0) return;
  const Vector weights = -2 * share * take_rows(by_noise, farthest_.output);
  total += contract_covariance(covariance, farthest_, Matrix(weights.size(), 0),
                               Matrix(weights.asDiagonal()));
}

}  // namespace coregp

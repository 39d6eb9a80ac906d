// The distribution of a new measurement: a mixture, in each of whose components the latent value is
// normal and the likelihood has parameters of its own. Known parameters make one component.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "likelihoods/normal_mixture.h"

namespace coregp {

class Predictive {
 public:
  // `parameters` has a column for each component. Parameter j is averaged as its powers[j]-th
  // power.
  Predictive(std::string family, Matrix parameters, Vector powers, double trials = 1);

  Index n_components() const { return parameters_.cols(); }
  const Likelihood& likelihood(const Index k) const { return *likelihoods_[k]; }
  // Whether the measurement is a mixture of normals. Only then may any thread ask for quantiles.
  bool is_normal() const { return likelihood(0).is_conjugate({0}); }

  // `latent` has n_components() components.
  double cdf(double y, const NormalMixture& latent) const;
  double log_density(const Datum& datum, const NormalMixture& latent) const;
  // At the probabilities Φ(z).
  Vector quantiles(const Vector& z, const NormalMixture& latent) const;

 private:
  Vector quantiles_by_quadrature(const Vector& z, const NormalMixture& latent) const;

  const std::string family_;
  const Matrix parameters_;
  const Vector powers_;
  std::vector<std::unique_ptr<Likelihood>> likelihoods_;
};

}  // namespace coregp

// A model's posterior over its parameters, as a density for the sampler.
#pragma once

#include <functional>

#include "posterior/hamiltonian.h"
#include "posterior/prior_coordinates.h"

namespace coregp {

// With pseudo-observations, the ELBO stands in for the log-likelihood.
class Posterior final : public Density {
 public:
  // `held` gives the parameters that the coordinates do not. `report`, if set, is called after each
  // evaluation.
  Posterior(Model& model, const PriorCoordinates& coordinates, Vector held,
            std::function<void()> report);

  Value evaluate(const Vector& z) override;
  double log_density(const Vector& z) override;
  Vector nearest(const Vector& z) const override { return coordinates_.within_bounds(z); }
  Matrix curvature() override { return coordinates_.quadratic(last_, model_).information; }

 private:
  Model& model_;
  const PriorCoordinates& coordinates_;
  const Vector held_;
  const std::function<void()> report_;
  Vector last_;
};

}  // namespace coregp

// The terms of a model that are noise. They add one P x P matrix N to the covariance within each
// sample, and nothing between samples.
#pragma once

#include <optional>
#include <utility>

#include "kernels/points.h"

namespace coregp {

class Nugget {
 public:
  // Empty if the model has no noise terms, or if they are not the same at every site.
  static std::optional<Nugget> of(const Structure& whole, const Points& points);

  // The noise terms alone, which refer to this object, and one sample with every output.
  Covariance covariance(const Vector& parameters) const { return {structure_, parameters}; }
  const Points& sample() const { return sample_; }

  Matrix matrix(const Vector& parameters) const;
  // Adds the gradient of a function whose derivative with respect to N is `by_matrix`.
  void add_gradient(const Vector& parameters, const Matrix& by_matrix,
                    CovarianceGradient& total) const;

 private:
  explicit Nugget(Structure whole) : structure_(std::move(whole)) { structure_.terms.clear(); }
  bool add_noise_of(const Structure& whole, Index term, const KernelSpec& input);

  Structure structure_;
  Indices terms_;  // of the whole, for each of its own
  Points sample_;
};

}  // namespace coregp

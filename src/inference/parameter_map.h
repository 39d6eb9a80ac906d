// Coordinates for maximum likelihood, one for each free parameter. They are free of the data's
// units, so the path to the optimum is too.
#pragma once

#include <vector>

#include "inference/coordinates.h"

namespace coregp {

enum class Role {
  // Such as a length scale: value = exp(z).
  positive,
  // A variance that may vanish: value = lower + unit z². The boundary is then an ordinary
  // stationary point, which Newton steps reach at once; on the log scale it is infinitely far.
  variance,
  // Such as W: value = unit z.
  real
};

struct Parameter {
  Index index;  // in the model's parameter vector
  Role role;
  double unit;
  double lower;
  double upper;
};

class ParameterMap final : public Coordinates {
 public:
  ParameterMap(const Structure& structure, std::vector<Parameter> free);

  Index size() const override { return length(free_); }
  Vector coordinates(const Vector& values) const override;
  Vector values(const Vector& z, Vector values) const override;
  Quadratic quadratic(const Vector& z, Model& model) const override;
  Vector move(const Quadratic& from, const Vector& step) const override;

  bool is_variance(const Index k) const { return free_[k].role == Role::variance; }
  const Indices& indices() const { return indices_; }
  // The derivative of each free value in its coordinate.
  Vector slopes(const Vector& z) const;

 private:
  void add_second_order_of_w(const Derivatives& derivatives, Quadratic& at) const;
  void add_quartic(const Derivatives& derivatives, Index n_observations, Quadratic& at) const;
  // The u for which u'δ is the relative change that a step δ makes in the size of these
  // coordinates as a whole.
  static Vector growth_rate(const Quadratic& at, const Indices& members);

  const Structure& structure_;
  const std::vector<Parameter> free_;
  Indices indices_;
  // The parameters whose information is needed: the free ones, and then any held kappa, for the
  // quartic term of its row of W.
  Indices informed_;
  // For each coordinate, the place in informed_ of the variance that its square adds to, or -1.
  Indices variance_of_;
  Vector lowest_, highest_;  // z at the bounds
  // For each coregionalization kernel, the coordinates of its free W and kappa. Multiplying them by
  // t multiplies B by t².
  std::vector<Indices> b_coordinates_;
};

}  // namespace coregp

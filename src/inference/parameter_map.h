// The coordinates in which the optimizer steps. They are free of the data's units, so the path
// to the optimum is too.
#pragma once

#include <vector>

#include "inference/model.h"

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

// The objective near z. A step δ gains about g'δ - δ'(information + bending)δ / 2, less a quartic
// term (δ' roughness δ)² / 2: variances and B are quadratic in z, so a step also changes them by
// δ², and the data object to that.
struct Quadratic {
  Vector z;
  Vector gradient;
  Matrix information;  // positive semidefinite
  Matrix bending;      // what the curved coordinates add to it
  Matrix roughness;
  Vector reach;    // the size of a step that counts as 1
  Vector weights;  // the diagonal of the roughness, before allowing for amplitudes
  Vector least;    // the steps to the bounds
  Vector most;
};

class ParameterMap {
 public:
  ParameterMap(const Structure& structure, std::vector<Parameter> free);

  bool is_variance(const Index k) const { return free_[k].role == Role::variance; }
  Index size() const { return length(free_); }
  const Indices& indices() const { return indices_; }

  Vector coordinates(const Vector& values) const;
  // `values`, with its free entries set from z.
  Vector values(const Vector& z, Vector values) const;
  // The point that a step leads to, within the bounds.
  Vector move(const Quadratic& from, const Vector& step) const;
  // The derivative of each free value in its coordinate.
  Vector slopes(const Vector& z) const;
  // The model was last evaluated at z.
  Quadratic quadratic(const Vector& z, Model& model) const;

 private:
  void bend_loadings(const Derivatives& derivatives, Quadratic& at) const;
  // The u for which u'δ is the share of a step that scales these coordinates as a whole.
  static Vector growth_rate(const Quadratic& at, const Indices& members);

  const Structure& structure_;
  const std::vector<Parameter> free_;
  Indices indices_;
  // The free parameters, then any held kappa, whose information says how rough its row of W is.
  Indices probed_;
  Indices variance_of_;      // for each coordinate, the place in probed_ of that variance, or -1
  Vector lowest_, highest_;  // z at the bounds
  // For each coregionalization kernel, the coordinates of its free W and kappa.
  std::vector<Indices> amplitudes_;
};

}  // namespace coregp

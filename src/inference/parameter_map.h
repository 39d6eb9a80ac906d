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

// Of the objective, in z.
struct Quadratic {
  Vector gradient;
  Matrix information;  // positive semidefinite
  Matrix bending;      // what the curved coordinates add to it
};

class ParameterMap {
 public:
  ParameterMap(const Structure& structure, std::vector<Parameter> free);

  Index size() const { return length(free_); }
  const Indices& indices() const { return indices_; }

  Vector coordinates(const Vector& values) const;
  // `values`, with its free entries set from z.
  Vector values(const Vector& z, Vector values) const;
  // The point that a step leads to, within the bounds.
  Vector move(const Vector& z, const Vector& step) const;
  // The derivative of each free value in its coordinate.
  Vector slopes(const Vector& z) const;
  Quadratic quadratic(const Vector& z, const Derivatives& derivatives) const;
  // Whether coordinate k is at a bound that the gradient pushes against.
  bool is_blocked(Index k, const Vector& z, const Vector& gradient) const;

 private:
  void bend_loadings(const Derivatives& derivatives, Matrix& bending) const;

  const Structure& structure_;
  const std::vector<Parameter> free_;
  Indices indices_;
  Vector lowest_, highest_;  // z at the bounds
  // For each coregionalization kernel, the coordinates of its free W and kappa.
  std::vector<Indices> amplitudes_;
};

}  // namespace coregp

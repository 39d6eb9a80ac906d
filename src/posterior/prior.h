// A prior on a vector z: independent Student-t densities of linear forms in z.
//
// This holds hierarchies. If u_1 and u_2 share an effect h, then z = (u_1, u_2, h), and the forms
// are (u_1 - h - centre) / scale, the same for u_2, and h / scale. The heavy tails let one u leave
// the others when the data insist, without dragging them along.
#pragma once

#include <vector>

#include "linalg/matrix.h"

namespace coregp {

// The density of Σ weights[i] z[coordinates[i]] - centre.
struct PriorFactor {
  Indices coordinates;
  std::vector<double> weights;
  double centre = 0;
  double df = 0;
};

class Prior {
 public:
  // There is one factor for each coordinate.
  explicit Prior(std::vector<PriorFactor> factors);

  Index size() const { return length(factors_); }

  // Zero where every form is zero.
  double log_density(const Vector& z) const;
  Vector gradient(const Vector& z) const;
  // The precision of the normal that touches the density from below at z. Unlike minus the
  // Hessian, it stays positive definite in the tails.
  Matrix precision(const Vector& z) const;

  // `leading`, followed by the likeliest values of the other coordinates.
  Vector completed(const Vector& leading) const;

 private:
  std::vector<PriorFactor> factors_;
};

}  // namespace coregp

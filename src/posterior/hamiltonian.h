// Hamiltonian Monte Carlo (Neal 2011) within a fixed budget of evaluations.
//
// The chain starts at the mode, and its mass matrix is the density's curvature. A trajectory of a
// few leapfrog steps then gives a nearly independent draw wherever the density is nearly normal. A
// small budget leaves the draws too near the mode, but never where the density is negligible, as
// draws from the normal approximation can be.
#pragma once

#include <cstdint>
#include <vector>

#include "linalg/matrix.h"

namespace coregp {

class Density {
 public:
  virtual ~Density() = default;

  struct Value {
    double log_density;  // up to a constant; -infinity outside the support
    Vector gradient;
  };
  virtual Value evaluate(const Vector& z) = 0;
  // The same without the gradient.
  virtual double log_density(const Vector& z) = 0;
  // The nearest point of the support.
  virtual Vector nearest(const Vector& z) const { return z; }
  // A positive definite estimate of minus the Hessian, at the point last evaluated.
  virtual Matrix curvature() = 0;
};

// A Cholesky factor of a curvature. With next to no noise, rounding can leave one slightly
// indefinite; its eigenvalues then count by their size.
Matrix curvature_root(const Matrix& curvature);

struct ChainOptions {
  Index evaluations;
  std::uint64_t seed;
  // Trajectories take turns among these sets of coordinates to hold, each with a step size of its
  // own. There is at least one, which may be empty.
  std::vector<Indices> held;
};

// A column for each draw, after a warm-up. The same arguments give the same draws.
Matrix hamiltonian_draws(Density& density, const Vector& mode, const ChainOptions& options);

}  // namespace coregp

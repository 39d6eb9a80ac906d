// Starting values for variances and loadings: the outputs' variances, shared out over a kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "linalg/matrix.h"

namespace coregp {

// W W' + diag(kappa).
struct Factors {
  Matrix loadings;  // W, P x rank
  Vector kappa;
};

// Near `correlation`, with a unit diagonal and well away from every boundary.
Factors correlation_factors(const Matrix& correlation, Index rank);

// What a kernel's variance is made of.
struct VarianceTree {
  // A product also stands for a kernel that only wraps another.
  enum class Kind : std::uint8_t { input, between_outputs, sum, product };

  Kind kind = Kind::product;
  // Where its own values lie: an input kernel's variance, or W and then kappa.
  Index offset = 0;
  Index rank = 0;
  // An input kernel's mean variance over the data when its own is 1, or how many times as large as
  // an ordinary one a B is likely to be.
  double size = 1;
  // Whether it, or any kernel inside it, is between outputs, and whether any decays with distance.
  bool mixes_outputs = false;
  bool decays = false;
  // The factor of a product that sets its variance.
  Index scaling = 0;
  std::vector<VarianceTree> parts;
};

using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

struct StartPlan {
  Vector variance;      // of each output
  double signal_share;  // of those variances, for the kernel
  Matrix correlation;   // P x P
  // Numbers that perturb the correlation of a B from its offset on, 2 P for each; or none.
  Vector perturbation;
  // For each parameter: whether its value may change, and whether it is held at zero.
  Flags is_adjustable;
  Flags is_absent;
};

struct Start {
  Vector values;
  // The size that each parameter would have if it explained the data alone.
  Vector units;
};

// Fills in the variances and loadings of `start`.
Start allot_variances(const VarianceTree& kernel, const StartPlan& plan, Start start);

}  // namespace coregp
